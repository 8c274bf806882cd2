"""The one pair of models that the answer looks at closely."""

import math

import numpy as np
import pandas as pd
from scipy import special

from pipeline.analysis.best import Contrasts
from pipeline.analysis.estimates import LEVEL
from pipeline.analysis.evidence import Evidence
from pipeline.analysis.gate import challenger
from pipeline.comparing.sheet import Sheet
from pipeline.facts.compared import Duel, Lead, Reversal
from pipeline.runs.folder import ComparisonRun
from pipeline.runs.tables import SCHEMAS

POWER = 0.8  # the chance that so many rows decide it


def duel(run: ComparisonRun, sheet: Sheet, evidence: Evidence) -> Duel:
    """Its interval allows for the two having been picked."""
    if run.info.baseline:
        a = sheet.models.index(challenger(run) or run.winner)
        b = sheet.models.index(run.info.baseline)
        low, high = run.baseline.loc[a - (a > b), ["ci_low", "ci_high"]]
    else:
        a = sheet.models.index(run.winner)
        b = int(run.summary.test_score.drop(a).fillna(-np.inf).idxmax())
        contrasts = Contrasts.against(evidence, b, run.info.seed)
        lows, highs = contrasts.compute_intervals(two_sided=False)
        low = lows[a - (a > b)]
        high = highs[a - (a > b)]
    value = evidence.difference(a, b).mean

    firsts = np.unique(sheet.layout.rows, return_index=True)[1]
    ahead = _merits(sheet, a)[firsts] - _merits(sheet, b)[firsts]
    is_open = low <= 0 <= high and max(-low, high) > run.info.margin
    reach = value - low if value >= 0 else high - value
    has_rows = sheet.compared.rows_are != "folds"
    return Duel(
        model=sheet.models[a],
        rival=sheet.models[b],
        lead=_lead(value, low, high),
        wins=int((ahead > 0).sum()) if sheet.has_labels else None,
        losses=int((ahead < 0).sum()) if sheet.has_labels else None,
        rows_needed=_rows_needed(len(firsts), value, reach, run) if is_open and has_rows else None,
    )


def _lead(value: float, low: float, high: float) -> Lead:
    if not np.isfinite([low, high]).all():
        return Lead(value=value, low=None, high=None)
    return Lead(value=value, low=low, high=high)


def _merits(sheet: Sheet, model: int) -> np.ndarray:
    said = sheet.predictions.predicted[model]
    if sheet.compared.classes:
        return (said == sheet.truth).astype(float)
    if sheet.compared.target is None:
        return sheet.metric.shown(said)
    return -np.abs(said - sheet.truth)


def _rows_needed(rows: int, lead: float, reach: float, run: ComparisonRun) -> int | None:
    """To show a lead of this size, or of the margin if that is larger."""
    size = max(abs(lead), run.info.margin)
    widened = reach * (1 + special.ndtri(POWER) / special.ndtri((1 + LEVEL) / 2))
    return math.ceil(float(f"{rows * (widened / size) ** 2:.2g}")) if size else None


def within_groups(
    run: ComparisonRun, sheet: Sheet, pair: Duel | None
) -> tuple[pd.DataFrame, list[Reversal]]:
    """Each model's scores, and where the duel is reversed, allowing for all groups (Bonferroni)."""
    confidence = 1 - (1 - LEVEL) / 2 / sheet.layout.by.nunique().sum()
    rows = []
    reversals = []
    for column, cells in sheet.layout.by.items():
        for value, lines in cells.groupby(cells).indices.items():
            evidence = sheet.only(lines).evidence(run.info.seed)
            count = len(np.unique(sheet.layout.rows[lines]))
            for k, model in enumerate(sheet.models):
                rows.append(
                    (column, value, model, count, evidence.of(k).mean, *evidence.interval_of(k))
                )

            if pair is None:
                continue
            own = evidence.difference(
                sheet.models.index(pair.model), sheet.models.index(pair.rival)
            )
            low, high = own.compute_bounds(confidence)
            is_reversed = low > 0 if pair.lead.value < 0 else high < 0
            if is_reversed:
                lead = _lead(own.mean, low, high)
                reversals.append(Reversal(column=column, value=value, lead=lead))
    return pd.DataFrame(rows, columns=SCHEMAS["subgroups"].columns), reversals
