"""The drawings. Each takes plain tables, so that workers can render it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.markers import TICKLEFT
from matplotlib.ticker import MaxNLocator

from pipeline.metrics import Metric
from pipeline.report.content import SYMBOLS, number
from pipeline.report.style import COLORS, MARKERS, PROTOCOL_COLORS, log_x_axis, short_labels


def intervals(
    canvas: Canvas,
    rows: pd.DataFrame,
    xlabel: str,
    reference: float | None = None,
    log: bool = False,
    max_label_length: int = 32,
) -> None:
    """A dot and whiskers for each `label`, from `value`, `low` and `high`, by `series`."""
    axes = canvas.subplots()
    _whiskers(axes, rows, pd.Index(rows.label.unique()), xlabel, max_label_length)
    if reference is not None:
        axes.axvline(reference, color="0.4", linewidth=0.8)
    if log:
        log_x_axis(axes, 2)


def scores_and_gaps(
    canvas: Canvas, scores: pd.DataFrame, gaps: pd.DataFrame, metric: Metric
) -> None:
    """Each model's score, and beside it its difference from the best of the others."""
    labels = pd.Index(scores.label.unique())
    left, right = canvas.subplots(1, 2, sharey=True)
    _whiskers(left, scores, labels, f"Test {metric.label}")

    by_series = pd.Index(scores.series.unique()).get_indexer
    gaps = gaps.sort_values("series", key=by_series, kind="stable")  # the same markers in both
    worse = "above" if metric.is_error else "below"
    _whiskers(right, gaps, labels, f"Minus the best of the others\n({worse} 0 is worse)")
    right.axvline(0, color="0.4", linewidth=0.8)
    right.tick_params(left=False)

    handles, names = left.get_legend_handles_labels()
    if len(names) == 1:  # a lone protocol needs no key
        handles.clear()
        names.clear()
    if not scores.could_be_best.all():
        hollow = Line2D([], [], linestyle="", marker="o", color="0.3", markerfacecolor="white")
        handles.append(hollow)
        names.append("ruled out as the best")
    if names:
        canvas.legend(handles, names, loc="outside upper right", ncols=len(names))


def _whiskers(
    axes: Axes, rows: pd.DataFrame, labels: pd.Index, xlabel: str, max_label_length: int = 32
) -> None:
    series = list(rows.series.unique())
    spacing = 0.56 / len(series)  # the series of one label sit side by side, around its tick
    middle = (len(series) - 1) / 2
    for k, (name, label) in enumerate(zip(series, short_labels(series), strict=True)):
        part = rows[rows.series == name]
        y = labels.get_indexer(part.label) + (k - middle) * spacing
        color = PROTOCOL_COLORS.get(name, COLORS[k % len(COLORS)])
        marker = MARKERS[k % len(MARKERS)]
        axes.hlines(y, part.low, part.high, color=color)
        axes.plot(part.value, y, marker, color=color, label=label)
        if "could_be_best" in part:
            out = ~part.could_be_best.to_numpy(bool)
            axes.plot(part.value[out], y[out], marker, color=color, markerfacecolor="white")

    axes.set_yticks(range(len(labels)), short_labels(labels, max_label_length))
    axes.set(xlabel=xlabel, ylim=(len(labels) - 0.5, -0.5))
    axes.grid(axis="x", color="0.9")
    axes.set_axisbelow(True)


def lines(
    canvas: Canvas,
    series: dict[str, pd.Series],
    xlabel: str,
    ylabel: str,
    log_x: int | None = None,
    reference: float | None = None,
) -> None:
    """A line for each series, against its index. `log_x` is a log axis's base."""
    axes = canvas.subplots()
    for k, (name, values) in enumerate(series.items()):
        marker = MARKERS[k % len(MARKERS)] if len(values) <= 25 else None
        axes.plot(values.index, values, marker=marker, linestyle=_line_style(k), label=name)
    if reference is not None:
        axes.axhline(reference, color="0.4", linewidth=0.8, zorder=0)
    if log_x:
        log_x_axis(axes, log_x)
    axes.set(xlabel=xlabel, ylabel=ylabel)
    axes.grid(color="0.92")
    if len(series) > 1:
        canvas.legend(axes.lines[: len(series)], short_labels(series), loc="outside right upper")


def _line_style(k: int) -> str:
    """Dashed, once the colours repeat."""
    return "-" if k < len(COLORS) else "--"


def confusion(canvas: Canvas, counts: pd.DataFrame, title: str) -> None:
    """Counts, shaded by their share of the true class.

    scikit-learn's `ConfusionMatrixDisplay` shades by the number that it prints, which leaves a rare
    class blank however it is classified.
    """
    axes = canvas.subplots()
    values = counts.to_numpy()
    class_sizes = values.sum(axis=1, keepdims=True)
    shares = values / class_sizes.clip(min=1)
    axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)

    few_classes = len(counts) <= 10
    size = 10 if few_classes else 8
    place: dict[str, Any] = {"ha": "center", "va": "center", "in_layout": False}
    for (row, column), count in np.ndenumerate(values):
        if count or few_classes:
            color = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, str(count), color=color, size=size, **place)

    labels = short_labels(counts.index, 16)
    middles = np.arange(len(counts)) + 0.5
    if sum(map(len, labels)) > 20:  # too crowded to lie flat
        axes.set_xticks(middles, labels, rotation=45, ha="right")
    else:
        axes.set_xticks(middles, labels, rotation=0, ha="center")
    axes.set_yticks(middles, labels)
    axes.set(xlabel="Predicted", ylabel="True", title=title, ylim=(len(counts), 0))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def contours(canvas: Canvas, panels: dict[str, pd.DataFrame], axis: str, metric: Metric) -> None:
    """CV score over C and `axis`, one panel for each table. The column `best` marks the star."""
    panels = {
        name: rows.assign(cv_mean=metric.shown(rows.cv_mean)) for name, rows in panels.items()
    }
    everything = pd.concat(panels.values())
    colors = "Blues_r" if metric.is_error else "Blues"
    low = everything.cv_mean.min()
    high = everything.cv_mean.max()
    levels = MaxNLocator(14).tick_values(low, max(high, low + 0.01))

    all_axes = canvas.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (title, points) in zip(all_axes, panels.items(), strict=True):
        filled = _contour_panel(axes, points, axis, levels, colors)
        best = points[points.best]
        axes.set_title(f"{title}\nbest {number(best.cv_mean.max())}" if len(best) else title)

    name = SYMBOLS.get(axis, axis)
    all_axes[0].set_ylabel(f"log₂ {name}" if _is_wide(everything[axis]) else name)
    canvas.colorbar(filled, ax=all_axes, label=f"CV {metric.label}", aspect=30, pad=0.02)

    keys = {"best": Line2D([], [], linestyle="", **_STAR)}
    for label, (column, flagged, style) in _MARKS.items():
        if (everything[column] == flagged).any():
            keys[label] = Line2D([], [], linestyle="", **style)
    canvas.legend(keys.values(), keys, loc="outside lower center", ncols=3)


_STAR: dict = {"marker": "*", "markersize": 12, "color": "white", "markeredgecolor": "black"}
_MARKS: dict[str, tuple[str, bool, dict]] = {
    "indefinite": ("indefinite", True, {"marker": ".", "markersize": 3, "color": COLORS[4]}),
    "not converged": ("converged", False, {"marker": "x", "color": COLORS[1]}),
}


def _is_wide(values: pd.Series) -> bool:
    """Whether the values are positive and span a factor of ten, and so suit a log axis."""
    return bool(0 < 10 * values.min() <= values.max())


def _contour_panel(
    axes: Axes, points: pd.DataFrame, axis: str, levels: Sequence[float], colors: str
) -> ContourSet:
    y = np.log2(points[axis]) if _is_wide(points[axis]) else points[axis]
    points = points.assign(x=np.log2(points.C), y=y)
    surface = points.pivot(index="y", columns="x", values="cv_mean")
    filled = axes.contourf(surface.columns, surface.index, surface, levels, cmap=colors)

    for column, flagged, style in _MARKS.values():
        marked = points[points[column] == flagged]
        axes.plot(marked.x, marked.y, linestyle="", clip_on=False, in_layout=False, **style)
    best = points[points.best]
    axes.plot(best.x, best.y, linestyle="", clip_on=False, in_layout=False, zorder=5, **_STAR)

    # Small ticks on the right show which values were tried, for a random search above all.
    right_edge = np.full(len(surface), points.x.max())
    axes.plot(right_edge, surface.index, "k", marker=TICKLEFT, linestyle="")

    axes.set_xlabel("log₂ C")
    for ticked in (axes.xaxis, axes.yaxis):
        ticked.set_major_locator(MaxNLocator(6, integer=True))
    axes.spines[:].set_visible(True)
    return filled


def roc(canvas: Canvas, curves: dict[str, tuple[np.ndarray, np.ndarray]]) -> None:
    axes = canvas.subplots()
    for k, (name, (false_rate, true_rate)) in enumerate(curves.items()):
        axes.plot(false_rate, true_rate, _line_style(k), linewidth=1.1, label=name)
    canvas.legend(axes.lines, list(curves), loc="outside right upper")
    axes.plot([0, 1], [0, 1], ":", color="0.6", linewidth=0.8)
    axes.set(xlabel="False positive rate", xlim=(-0.01, 1))
    axes.set(ylabel="True positive rate", ylim=(0, 1.01))


def calibration(canvas: Canvas, bins: pd.DataFrame) -> None:
    axes = canvas.subplots()
    axes.plot([0, 1], [0, 1], ":", color="0.6", linewidth=0.8)
    axes.plot(bins.said, bins.happened, marker="o", clip_on=False)
    axes.set(xlabel="Probability given", ylabel="Share that came true", xlim=(0, 1), ylim=(0, 1))


def precision_recall(
    canvas: Canvas, curves: dict[str, tuple[np.ndarray, np.ndarray, float]]
) -> None:
    """Each curve's recall and precision, and the class's share of the rows."""
    axes = canvas.subplots()
    drawn = []
    for recall, precision, share in curves.values():
        drawn += axes.plot(recall, precision, linewidth=1.1, drawstyle="steps-post")
        axes.axhline(share, linestyle=":", color=drawn[-1].get_color(), linewidth=0.8)
    canvas.legend(drawn, list(curves), loc="outside right upper")
    axes.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1.01), ylim=(0, 1.01))


def residuals(canvas: Canvas, truth: np.ndarray, predicted: np.ndarray, title: str) -> None:
    left, right = canvas.subplots(1, 2)
    dots: dict = {"s": 9, "alpha": 0.45, "linewidths": 0, "rasterized": len(truth) > 3000}
    left.scatter(truth, predicted, **dots)
    ends = [truth.min(), truth.max()]
    left.plot(ends, ends, color="0.4", linewidth=0.8)
    left.set(xlabel="True", ylabel="Predicted")

    right.scatter(predicted, truth - predicted, **dots)
    right.axhline(0, color="0.4", linewidth=0.8)
    right.set(xlabel="Predicted", ylabel="True − predicted")
    canvas.suptitle(title, size=9.5)


def critical_difference(canvas: Canvas, ranks: pd.Series, p_adjusted: pd.DataFrame) -> None:
    """Demšar's diagram of mean `ranks`. A bar joins models with no `p_adjusted` below 0.05."""
    # Only a suite draws this, so other runs are spared the import of seaborn and pyplot.
    from scikit_posthocs import critical_difference_diagram

    axes = canvas.subplots()
    labels = short_labels(ranks.index)
    values = ranks.to_numpy()
    p_values = p_adjusted.loc[ranks.index, ranks.index].set_axis(labels).set_axis(labels, axis=1)

    # The best of many models may all rank far from 1.
    first_rank = math.floor(values.min()) if values.max() > len(ranks) else 1
    last_rank = max(len(ranks), math.ceil(values.max()))
    label_format = " {label} ({rank:.2f}) "
    critical_difference_diagram(
        pd.Series(values, index=labels),
        p_values,
        ax=axes,
        label_fmt_left=label_format,
        label_fmt_right=label_format,
        elbow_props={"color": "0.2", "linewidth": 0.8},
        marker_props={"s": 10},
        crossbar_props={"color": COLORS[0], "linewidth": 2, "marker": "o", "markersize": 5},
        text_h_margin=0.05 * (last_rank - first_rank),
    )
    step = math.ceil((last_rank - first_rank + 1) / 20)
    axes.set_xticks(range(first_rank, last_rank + 1, step))
    axes.set_title("Mean rank (1 is best)")
    axes.spines["top"].set_visible(True)
