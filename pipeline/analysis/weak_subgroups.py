"""Find a subgroup in which the selected model makes more errors than it predicts for itself.

A raw error rate is no evidence of a fault: a correct model misses most positives among low-risk
rows. So each error count is tested against the count that the model's own probabilities, or its
prediction intervals, lead one to expect on the same rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betainc

from pipeline.analysis.estimates import LEVEL
from pipeline.data.features import Floats
from pipeline.facts.findings import ErrorType, ExcessErrors
from pipeline.fitted.calibration import Temperature
from pipeline.fitted.ranges import COVERAGE, Ranges
from pipeline.runs.folder import StudyRun

MIN_SUBGROUP_SHARE = 0.05  # of the table's rows
MIN_ROW_COUNT = 20  # distinct test rows, inside a subgroup and outside it
MIN_ERROR_RATIO = 1.5  # observed errors over expected errors
MIN_EXCESS_RATE = 0.1  # excess errors over the rows on which that type of error can occur


@dataclass(frozen=True)
class RowErrors:
    """One type of error. Each array has an entry for each distinct test row, which is the mean over
    the splits that tested it."""

    error_type: ErrorType
    observed: Floats
    expected: Floats  # the probability that the model gives to that error
    at_risk: Floats  # 1 if the row's true class allows that error, else 0
    cluster_ids: np.ndarray


def find_weak_subgroup(
    run: StudyRun, subgroups: pd.DataFrame, intervals: Ranges | None
) -> list[ExcessErrors]:
    """Return the finding for the winner's most significant subgroup, if there is one.

    `subgroups` has a column for each partition of the rows, and is indexed by row number.
    `intervals` are the saved model's prediction intervals, which a regression is tested against.
    """
    predictions = run.select("predictions", protocol=run.main_protocol, model=run.winner)
    if run.info.models[run.winner].is_blind:
        return []
    if run.classes:
        errors = list(compute_label_errors(predictions, run.classes))
    else:
        errors = [compute_interval_errors(predictions, intervals)] if intervals else []
    return select_weak_subgroup(errors, subgroups, np.unique(predictions.row))


def compute_label_errors(predictions: pd.DataFrame, classes: list[str]) -> Iterator[RowErrors]:
    """Yield the misclassifications and, for a binary target, each of their two types."""
    y_true = pd.Index(classes).get_indexer(predictions.truth)
    y_pred = pd.Index(classes).get_indexer(predictions.predicted)
    probabilities = _get_probabilities(predictions, y_true, len(classes))
    if probabilities is None:
        return
    is_error = y_true != y_pred
    error_probability = 1 - probabilities[np.arange(len(y_pred)), y_pred]
    yield _average_by_row(predictions, "misclassified", is_error, error_probability)
    if len(classes) != 2:
        return

    binary_types: tuple[ErrorType, ...] = ("false_positive", "false_negative")
    for true_class, error_type in enumerate(binary_types):
        is_other_label = y_pred != true_class
        at_risk = y_true == true_class
        observed = at_risk & is_other_label
        expected = error_probability * is_other_label
        yield _average_by_row(predictions, error_type, observed, expected, at_risk)


def compute_interval_errors(predictions: pd.DataFrame, intervals: Ranges) -> RowErrors:
    """Count a target outside its prediction interval as an error."""
    y_true = predictions.truth.to_numpy(float)
    low, high = intervals(predictions.predicted.to_numpy(float))
    is_outside = (y_true < low) | (y_true > high)
    expected = np.full(len(y_true), 1 - COVERAGE)
    return _average_by_row(predictions, "outside_interval", is_outside, expected)


def select_weak_subgroup(
    errors: list[RowErrors], subgroups: pd.DataFrame, test_rows: np.ndarray
) -> list[ExcessErrors]:
    """Test every subgroup for every type of error, with a Bonferroni correction over them all.

    `test_rows` are the sorted row numbers that the arrays of `errors` refer to.
    """
    test_count = 0
    candidates = []
    for column, value, is_inside in _iterate_subgroups(subgroups, test_rows):
        for row_errors in errors:
            test_count += 1
            observed = row_errors.observed[is_inside].sum()
            expected = row_errors.expected[is_inside].sum()
            min_excess = MIN_EXCESS_RATE * row_errors.at_risk[is_inside].sum()
            if observed <= max(MIN_ERROR_RATIO * expected, expected + min_excess):
                continue
            finding = ExcessErrors(
                columns=[column],
                value=value,
                error_type=row_errors.error_type,
                row_count=is_inside.sum(),
                observed=observed,
                expected=expected,
            )
            candidates.append((_compute_p_value(row_errors, is_inside), finding))

    if not candidates:
        return []
    p_value, finding = min(candidates, key=lambda candidate: candidate[0])
    return [finding] if p_value * test_count < 1 - LEVEL else []


def _iterate_subgroups(
    subgroups: pd.DataFrame, test_rows: np.ndarray
) -> Iterator[tuple[str, str, np.ndarray]]:
    """Yield the column, the value and the mask over `test_rows` of each subgroup that is large
    enough."""
    for column, values in subgroups.items():
        shares = values.value_counts(normalize=True)
        test_values = values.loc[test_rows].to_numpy()
        for value in shares.index[shares >= MIN_SUBGROUP_SHARE]:
            is_inside = test_values == value
            if min(is_inside.sum(), (~is_inside).sum()) >= MIN_ROW_COUNT:
                yield column, value, is_inside


def _compute_p_value(errors: RowErrors, is_inside: np.ndarray) -> float:
    """Return the larger of two one-sided p-values: that the subgroup has more errors than
    expected, and more than its share of all errors.

    The second keeps a model that is overconfident everywhere from being blamed on one subgroup.
    Counts are divided by the design effect of the clusters (Rao and Scott).
    """
    residuals = (errors.observed - errors.expected)[is_inside]
    cluster_sums = np.bincount(errors.cluster_ids[is_inside], residuals)
    design_effect = max((cluster_sums**2).sum() / (residuals**2).sum(), 1)
    observed = errors.observed[is_inside].sum() / design_effect
    expected = errors.expected[is_inside].sum()

    # Unequal probabilities give a smaller variance than the binomial's, so this is conservative.
    row_count = is_inside.sum()
    against_expected = _compute_binomial_tail(
        observed, row_count / design_effect, expected / row_count
    )
    # If no error of this type is expected anywhere, the shares are those of the rows.
    total_expected = errors.expected.sum()
    expected_share = expected / total_expected if total_expected else is_inside.mean()
    against_other_rows = _compute_binomial_tail(
        observed, errors.observed.sum() / design_effect, expected_share
    )
    return max(against_expected, against_other_rows)


def _compute_binomial_tail(successes: float, trials: float, probability: float) -> float:
    """Return P(X >= successes) for a binomial X, extended to counts that are not integers."""
    return float(betainc(successes, trials - successes + 1, np.clip(probability, 0, 1)))


def _get_probabilities(
    predictions: pd.DataFrame, y_true: np.ndarray, class_count: int
) -> Floats | None:
    """Return the class probabilities, or None for a model that outputs only labels.

    Decision values get a temperature, as in the saved model. Each split's model has its own scale.
    """
    scores = predictions[[f"score_{index}" for index in range(class_count)]].to_numpy(float)
    if np.isin(scores, (0, 1)).all():
        return None
    if scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=1e-4):
        return scores

    probabilities = np.empty_like(scores)
    for rows in predictions.groupby("repeat").indices.values():
        probabilities[rows] = Temperature.fit(scores[rows], y_true[rows])(scores[rows])
    return probabilities


def _average_by_row(
    predictions: pd.DataFrame,
    error_type: ErrorType,
    observed: np.ndarray,
    expected: Floats,
    at_risk: np.ndarray | bool = True,
) -> RowErrors:
    """Average over the splits, so that a row that was tested repeatedly counts once."""
    values = pd.DataFrame({"observed": observed, "expected": expected, "at_risk": at_risk})
    means = values.groupby(predictions.row.to_numpy()).mean()
    return RowErrors(
        error_type,
        means.observed.to_numpy(),
        means.expected.to_numpy(),
        means.at_risk.to_numpy(),
        pd.factorize(predictions.groupby("row").family.first())[0],
    )
