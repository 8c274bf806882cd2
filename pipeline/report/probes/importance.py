"""The columns that the winner relies on, and which way each pushes it."""

import numpy as np
import pandas as pd

from pipeline.probes.importance import LEADING, PARTIAL_DEPENDENCE, TABLE
from pipeline.report.content import Section, Table, counted, number
from pipeline.report.figures import interval_figure
from pipeline.runs.folder import StudyRun

TITLE = "What the winner relies on"
MOST_COLUMNS = 15  # in the figure
ONE_WAY = 0.3  # a weaker trend is no direction
MAX_REVERSAL = 0.1  # of a curve's range; a smaller move against its direction is ignored
MONOTONIC_SHAPES = ("rises", "falls")


def section(run: StudyRun) -> Section:
    lines = run.select(TABLE).reindex(columns=TABLE.columns).dropna(subset="fall")
    if lines.empty:
        return Section(TITLE, [])

    splits = lines["repeat"].nunique()
    by_column = lines.groupby("column", sort=False)
    falls = pd.DataFrame({"value": by_column.fall.mean()})
    falls["spread"] = by_column.fall.std() if splits > 1 else by_column.fall_std.first()
    falls["direction"] = [_direction(run, column, own) for column, own in by_column]
    falls = falls.sort_values("value", ascending=False, kind="stable")

    change = "rise" if run.metric.is_error else "fall"
    caption = (
        f"Permutation importance for {run.label(run.winner)}: the {change} in test "
        f"{run.metric.label} when one column is shuffled, with its standard deviation "
        f"({counted(splits, f'{run.main_protocol} split')})."
    )
    if falls.spread.isna().any() and splits == 1:
        caption += f" Only the {LEADING} columns that led after one shuffle were shuffled again."

    top = falls.dropna(subset="spread").head(MOST_COLUMNS)
    rows = top.assign(label=top.index, low=top.value - top.spread, high=top.value + top.spread)
    xlabel = f"{change.title()} in {run.metric.label}"
    figure = interval_figure("importance", caption, rows, xlabel, reference=0)
    leading = top[(top.value > top.spread / splits**0.5) & (top.direction != "")]
    points = [f"{column}: {row.direction}." for column, row in leading.iterrows()]

    cells = [
        [column, number(row.value), number(row.spread), row.direction]
        for column, row in falls.iterrows()
    ]
    header = ["Column", change.title(), "s.d.", "Direction"]
    table = Table("importance", caption, header, cells, on_page=False)
    return Section(TITLE, [figure, *([points] if points else []), table])


def _direction(run: StudyRun, column: str, lines: pd.DataFrame) -> str:
    output = f"the predicted {run.info.data.target}"
    raises = f"raises {output}"
    lowers = f"lowers {output}"
    if run.classes and lines.toward.notna().any():
        toward = lines.toward.mode()[0]
        lines = lines[lines.toward == toward]
        output = f"the prediction of “{toward}”"
        raises = f"makes “{toward}” more likely"
        lowers = f"makes “{toward}” less likely"

    if lines.highest.notna().any():
        return f"“{lines.highest.mode()[0]}” {raises}"
    trend = lines.trend.astype(float).mean()
    if pd.isna(trend):
        return ""

    curves = lines[list(PARTIAL_DEPENDENCE)].astype(float).dropna()
    curve = curves.mean().to_numpy()
    has_curve = np.ptp(curve) > 0  # not measured in formats up to 4, or for most of a wide table
    shape = classify_curve(curve) if has_curve else None
    if shape not in (None, *MONOTONIC_SHAPES):
        # Monotonic curves of opposite sign can average to one that is not.
        is_monotonic = [classify_curve(values) in MONOTONIC_SHAPES for values in curves.to_numpy()]
        if np.mean(is_monotonic) > 0.5:
            return "no consistent direction"
        return f"not monotonic: as it increases, {output} {shape}"
    # The mean curve hides effects of opposite sign on different rows, which weaken the trend.
    if abs(trend) < ONE_WAY or shape == ("falls" if trend > 0 else "rises"):
        return "no consistent direction"
    if shape is None:
        return f"it correlates {'positively' if trend > 0 else 'negatively'} with {output}"
    kind = dict(run.info.data.columns)[column]
    more = {"boolean": "yes", "date": "a later one"}.get(kind, "a higher value")
    return f"{more} {raises if trend > 0 else lowers}"


def classify_curve(curve: np.ndarray) -> str:
    """Describe the shape of `curve`, ignoring reversals of up to MAX_REVERSAL of its range."""
    tolerance = MAX_REVERSAL * np.ptp(curve)

    def is_increasing(values: np.ndarray) -> bool:
        return bool((np.maximum.accumulate(values) - values).max() <= tolerance)

    def has_single_peak(values: np.ndarray) -> bool:
        peak = values.argmax()
        return is_increasing(values[: peak + 1]) and is_increasing(-values[peak:])

    if is_increasing(curve):
        return "rises"
    if is_increasing(-curve):
        return "falls"
    if has_single_peak(curve):
        return "rises, then falls"
    if has_single_peak(-curve):
        return "falls, then rises"
    return "changes direction more than once"
