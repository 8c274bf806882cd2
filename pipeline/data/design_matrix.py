"""The design matrix of a coefficient table, with each term's unit and reference level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.linalg import qr

from pipeline.data.columns import NUMERIC_KINDS, Column
from pipeline.data.dataset import Dataset
from pipeline.data.subgroups import MISSING

INTERCEPT = "(intercept)"
MAX_STANDARD_DEVIATION = 100  # beyond it, the odds ratio for a step of 1 rounds to 1


@dataclass(frozen=True)
class Contrast:
    """The change in a term that its odds ratio is reported for.

    Attributes
    ----------
    step : float
        The size of the change, in the column's own units.
    unit : str or None
        The change as text: "per 1 kg", or "from 1 to 2" for a column with two values.
    reference : str or None
        The level that the term is compared with, for a category or a column with two values.
    """

    step: float = 1.0
    unit: str | None = None
    reference: str | None = None


def build_design_matrix(data: Dataset, max_terms: int) -> tuple[pd.DataFrame, dict[str, Contrast]]:
    """Encode the columns in their own units, and return the matrix and each term's contrast.

    Text is omitted, and a category's first level in sorted order is its reference. Collinear terms
    are dropped, unless the matrix has over `max_terms` terms or too few rows to be fitted.
    """
    parts = [pd.DataFrame({INTERCEPT: np.ones(len(data.y))})]
    contrasts = {INTERCEPT: Contrast()}
    levels_by_column = {}
    for column in data.columns:
        values = data.features[column.name]
        if column.kind in NUMERIC_KINDS:
            parts.append(values.fillna(values.median()).to_frame())
            contrasts[column.name] = _choose_numeric_contrast(column, values.dropna())
        elif column.kind == "category":
            # Missing values are the empty string, which sorts first but is a poor reference.
            levels = sorted(values.unique(), key=lambda level: (level == "", level))
            labels = [level or MISSING for level in levels]
            terms = [f"{column.name} = {label}" for label in labels]
            indicators = pd.get_dummies(values, dtype=float)[levels].set_axis(terms, axis=1)
            parts.append(indicators.iloc[:, 1:])
            levels_by_column[column.name] = dict(zip(terms, labels, strict=True))

    design = pd.concat(parts, axis=1)
    if design.shape[1] <= min(max_terms, len(design) - 2):
        design = _drop_collinear_terms(design)

    for labels_by_term in levels_by_column.values():
        # A level whose term was dropped has the coefficient 0, so it joins the reference.
        omitted = [label for term, label in labels_by_term.items() if term not in design]
        contrasts |= dict.fromkeys(labels_by_term, Contrast(reference=" or ".join(omitted)))
    return design, contrasts


def _choose_numeric_contrast(column: Column, values: pd.Series) -> Contrast:
    """Compare the two values of a binary column. Otherwise step by 1, or by a power of ten where
    1 exceeds the column's range or is negligible against its standard deviation."""
    if column.kind == "boolean":
        return Contrast(unit="from no to yes", reference="no")
    low = values.min()
    high = values.max()
    if values.nunique() == 2 and column.kind == "number":
        return Contrast(high - low, f"from {low:.15g} to {high:.15g}", f"{low:.15g}")

    step = 1.0
    if values.std() >= MAX_STANDARD_DEVIATION or 0 < high - low < 1:
        step = 10.0 ** np.floor(np.log10(values.std()))
    unit = column.unit
    if column.kind == "date":
        unit = "day" if step == 1 else "days"
    return Contrast(step, f"per {step:,.15g} {unit}".strip())


def _drop_collinear_terms(design: pd.DataFrame) -> pd.DataFrame:
    """Drop each term that earlier terms determine, since it has no coefficient of its own."""
    normalised = design.to_numpy() / np.linalg.norm(design, axis=0).clip(1e-300)
    _, triangle = qr(normalised, mode="economic")
    return design.loc[:, np.abs(triangle.diagonal()) > 1e-10]
