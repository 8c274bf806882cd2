"""Find the columns that determine the target.

There is one test: sorting the rows by a formula of the columns also sorts the target. A formula
is a single column, a lookup table of its values, or a sum or product of any number of columns.
"""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import StandardScaler

from pipeline.data.columns import NUMERIC_KINDS
from pipeline.data.dataset import Dataset
from pipeline.data.features import Floats
from pipeline.data.ids import are_whole, are_years
from pipeline.data.leaks.shared import shuffle_distinct_rows

MAX_ROWS = 10_000
MAX_TERMS = 100
MAX_WEIGHT = 3  # as in points = free throws + 2 × baskets + 3 × long shots
MIN_DEFINED_SHARE = 0.5
MAX_CODE_SHARE = 0.2  # distinct values per row
MIN_EVIDENCE = 10  # rows that a random order misplaces, for each of up to three terms
EXACT_TOLERANCE = 0.01  # allows for rounding
MAX_MISTYPED = 0.02  # for numbers; no class may be wrong
NEAR_TOLERANCE = 0.1
MAX_NEAR_DISORDER = 0.15
MAX_FIT_DISORDER = 0.5  # of a least-squares fit, above which its terms are not worth testing
# A class's first decile of the distance to the threshold, over the median. For a normal
# distribution it is 0.2 if the threshold cuts it, and over 0.4 if the threshold lies beyond it.
MAX_BOUNDARY_RATIO = 0.3


@dataclass(frozen=True)
class Formula:
    """A value for each row, NaN where it is undefined, computed from `columns`."""

    columns: list[str]
    values: Floats
    can_prove: bool = True  # False if an ordinary predictor could fit as exactly


def find_target_leakage(data: Dataset) -> tuple[list[list[str]], set[str]]:
    """Return each set of columns that determines the target, and the merely suspect columns."""
    rows = shuffle_distinct_rows(data)
    # A group's rows with one target are one observation, or any attribute would determine it.
    rows = rows[~pd.DataFrame({"group": data.groups[rows], "y": data.y[rows]}).duplicated()]
    data = data.only(rows[:MAX_ROWS])
    targets = [pd.Series(data.y, dtype="category" if data.classes else float)]
    targets += [] if data.grades is None else [pd.Series(data.grades, dtype=float)]

    proven = []
    suspects: set[str] = set()
    for y in targets:
        near = [f for f in _iter_single_columns(data, y) if _sorts_target(f, y, is_exact=False)]
        close = [formula for formula in near if _sorts_target(formula, y, is_exact=True)]
        exact = [formula for formula in close if _rules_out_noise(formula, y, close)]
        terms = data.features[[c.name for c in data.columns if c.kind in NUMERIC_KINDS]]
        while True:
            used = [name for formula in exact for name in formula.columns]
            unused = terms.drop(columns=used, errors="ignore")
            # A blank term is either unknown or zero.
            variants = [unused, unused.fillna(0)] if unused.isna().any(axis=None) else [unused]
            sums = (f for X in variants for f in _iter_sums(X, y) if _sorts_target(f, y, True))
            formula = next((f for f in sums if _rules_out_noise(f, y, close)), None)
            if formula is None:
                break
            exact.append(formula)
        proven += [formula.columns for formula in exact if formula.can_prove]
        suspects.update(*(formula.columns for formula in near + exact))
    return proven, suspects.difference(*proven)


def _iter_single_columns(data: Dataset, y: pd.Series) -> Iterator[Formula]:
    """Yield each column as it is, and the lookup tables of its values and its missing cells."""
    rows = pd.DataFrame({"y": y.astype(float), "group": data.groups})
    for column in (column for column in data.columns if column.kind != "text"):
        cells = data.features[column.name]
        keys = [cells] if cells.nunique() <= MAX_CODE_SHARE * len(y) else []
        is_code = column.kind == "category"
        if column.kind in NUMERIC_KINDS:
            keys += [cells.isna()] if cells.hasnans else []
            is_time = column.kind == "date" or are_years(cells)  # a trend along it is no leak
            can_prove = _is_categorical(y) or not is_time
            formula = Formula([column.name], cells.to_numpy(float), can_prove)
            yield formula
            # Equal measurements or times may be of one subject, whose label they then determine.
            is_code = bool(keys) and are_whole(cells) and not is_time
            is_code = is_code and not _sorts_target(formula, y, is_exact=False)
        for key in keys:
            # Each row looks up the previous one with its value, unless that is of its own group.
            previous = rows.groupby(key, dropna=False, sort=False).shift()
            values = previous.y.where(previous.group != rows.group).to_numpy()
            yield Formula([column.name], values, is_code or key.nunique() <= data.n_classes)


def _iter_sums(terms: pd.DataFrame, y: pd.Series) -> Iterator[Formula]:
    """Yield sums and products with small whole weights, shortest first, then with any weights."""
    target = pd.get_dummies(y, dtype=float) if _is_categorical(y) else y.to_frame()
    log_target = target if _is_categorical(y) else np.log(target.where(target > 0))
    log_terms = np.log(terms.where(terms > 0).loc[:, (terms > 0).mean() > 0.5])
    fits = [(terms, weights) for weights in _iter_linear_fits(terms, target)]
    fits += [(log_terms, weights) for weights in _iter_linear_fits(log_terms, log_target)]
    fits.sort(key=lambda fit: len(fit[1]))

    for X, weights in fits:
        rounded = (weights / weights.abs().min()).round().clip(-MAX_WEIGHT, MAX_WEIGHT)
        for whole_weights in np.unique([np.sign(weights), rounded], axis=0):
            yield Formula(list(weights.index), X[weights.index].to_numpy() @ whole_weights)
    for X, weights in [] if _is_categorical(y) else fits:
        yield Formula(list(weights.index), (X[weights.index] @ weights).to_numpy(), can_prove=False)


def _iter_linear_fits(X: pd.DataFrame, Y: pd.DataFrame) -> Iterator[pd.Series]:
    """Yield the least-squares weights, by column name, at each step of a backward elimination."""
    X = X.loc[:, X.std() > 0]
    scales = X.std()
    extremes = ((X - X.mean()) / scales).abs().max(axis=1)  # a mistyped number would tilt the fit
    missing_counts = X.isna().sum(axis=1)
    is_usable = Y.notna().all(axis=1) & (missing_counts <= missing_counts.median())
    is_usable &= extremes <= extremes.quantile(1 - MAX_MISTYPED)
    term_count = min(X.shape[1], is_usable.sum() // 3, MAX_TERMS)
    if term_count < 2:
        return
    Z = ((X - X[is_usable].mean()) / scales)[is_usable].fillna(0).to_numpy()
    targets = StandardScaler().fit_transform(Y[is_usable])
    # Several classes become the one numeric target that the columns explain best.
    target = targets @ np.linalg.svd(Z.T @ targets, full_matrices=False)[2][0]

    with warnings.catch_warnings(action="ignore"):  # it warns if it ends early on an exact fit
        active = np.flatnonzero(orthogonal_mp(Z, target, n_nonzero_coefs=term_count))
    while len(active) > 1:
        inverse = np.linalg.pinv(Z[:, active].T @ Z[:, active], hermitian=True)
        weights = inverse @ (target @ Z[:, active])
        if _measure_disorder(Z[:, active] @ weights, target, NEAR_TOLERANCE) > MAX_FIT_DISORDER:
            return
        yield weights / scales.iloc[active]
        active = np.delete(active, np.argmin(weights**2 / inverse.diagonal()))


def _sorts_target(formula: Formula, y: pd.Series, is_exact: bool) -> bool:
    """Test whether the formula sorts the target, exactly or nearly, where it is defined."""
    is_defined = np.isfinite(formula.values)
    if is_defined.mean() < MIN_DEFINED_SHARE:
        return False
    values = formula.values[is_defined]
    target = y.to_numpy(float)[is_defined]
    min_evidence = MIN_EVIDENCE * min(len(formula.columns), 3)
    if not _is_categorical(y):
        tolerance = EXACT_TOLERANCE if is_exact else NEAR_TOLERANCE
        disorder = _measure_disorder(values, target, tolerance, min_evidence, MAX_MISTYPED)
        return disorder <= (MAX_MISTYPED if is_exact else MAX_NEAR_DISORDER)

    codes = np.unique(target, return_inverse=True)[1]  # classes have no order but the formula's
    target = rankdata(np.bincount(codes, rankdata(values)) / np.bincount(codes), "ordinal")[codes]
    disorder = _measure_disorder(values, target, 0.0, min_evidence)
    if not is_exact:
        return disorder <= MAX_NEAR_DISORDER
    classes = (values[target == label] for label in np.unique(target))
    return disorder == 0 and all(_is_cut(lower, upper) for lower, upper in pairwise(classes))


def _measure_disorder(
    values: Floats, target: Floats, tolerance: float, min_evidence: int = 1, trim: float = 0.0
) -> float:
    """Count the rows that sorting by `values` misplaces, relative to a random order.

    A row is misplaced if its target's rank, from 0 to 1, is off by more than `tolerance`. The
    worst, up to `trim` times the random order's count, are removed first. If that count is below
    `min_evidence`, the result is 1.
    """
    ranks = rankdata(target)[np.argsort(values, kind="stable")] / len(target)
    expected = np.sort(ranks)
    by_chance = (np.abs(np.random.default_rng(0).permutation(ranks) - expected) > tolerance).sum()
    if by_chance < min_evidence:
        return 1.0
    ranks = min(ranks, ranks[::-1], key=lambda order: np.abs(order - expected).sum())
    ranks = np.delete(ranks, np.argsort(-np.abs(ranks - expected))[: int(trim * by_chance)])
    return float((np.abs(ranks - np.sort(ranks)) > tolerance).sum() / by_chance)


def _rules_out_noise(formula: Formula, y: pd.Series, close: list[Formula]) -> bool:
    """Require a monotonic target if a term is `close` alone, as a precise predictor may be."""
    if _is_categorical(y) or not any(each.columns[0] in formula.columns for each in close):
        return True
    rows = pd.DataFrame({"value": formula.values, "y": y}).dropna()
    steps = (np.diff(rows.y.iloc[np.lexsort([rows.y, sign * rows.value])]) for sign in (1, -1))
    return any((each < 0).mean() <= 2 * MAX_MISTYPED for each in steps)


def _is_cut(lower: Floats, upper: Floats) -> bool:
    """Test whether a threshold made two classes. Natural ones, such as species, thin out first."""
    if np.ptp(lower) == 0 or np.ptp(upper) == 0:
        return True
    resolution = np.diff(np.unique(np.concatenate([lower, upper]).round(9))).min()
    threshold = (lower.max() + upper.min()) / 2
    distances = [np.abs(values - threshold) - resolution / 2 for values in (lower, upper)]
    ratios = [np.quantile(each, 0.1) / max(np.median(each), resolution) for each in distances]
    return bool(np.mean(ratios) <= MAX_BOUNDARY_RATIO)


def _is_categorical(y: pd.Series) -> bool:
    return isinstance(y.dtype, pd.CategoricalDtype)
