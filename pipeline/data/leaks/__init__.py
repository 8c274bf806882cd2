"""The leakage checks: synthetic samples, groups, target leakage, time and serial dependence.

Rows and columns are removed only on proof. Any other result makes the splits stricter, or is
reported. The checks see the training rows alone, with the columns in the order of their names.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from pipeline.data.dataset import Dataset
from pipeline.data.leaks.groups import find_group_column
from pipeline.data.leaks.serial_dependence import has_serial_dependence
from pipeline.data.leaks.synthetic import find_synthetic_rows
from pipeline.data.leaks.target_leakage import find_target_leakage
from pipeline.data.leaks.times import find_time_column, list_time_axes
from pipeline.data.preparing import group_numbers
from pipeline.facts.findings import Giveaway, GroupFound, MadeRows, NewRows
from pipeline.facts.reasons import Reason


@dataclass(frozen=True)
class LeakageResult:
    """The data to study, and what the checks inferred."""

    data: Dataset
    original: Dataset
    is_checked: bool = False
    suspects: list[str] = field(default_factory=list)  # (nearly) determine the target, and stay
    are_suspects_exact: bool = False
    group_column: str | None = None
    time_column: str | None = None
    is_serially_dependent: bool = False
    alternatives: dict[NewRows, Dataset] = field(default_factory=dict)  # for other new rows


def run_leakage_checks(
    original: Dataset, kept: set[str], declared: set[str], fold_count: int
) -> LeakageResult:
    """Run all checks. A `kept` column is exempt, and one of a `declared` kind stays a feature."""
    data = _remove_synthetic_rows(original)
    training = get_training_data(data)
    group = None
    if data.group is None:
        times = [axis.values for axis in list_time_axes(training).values() if axis.kind != "number"]
        times += [] if training.times is None else [training.times]
        group = find_group_column(training, times, fold_count)
    training = group_by(training, group, declared=set())
    group = None if group in kept else group

    formulas, suspects = find_target_leakage(training)
    exempt = kept | ({data.time} if data.time else set())
    reasons = _explain_removals(training, formulas, exempt | declared)
    is_formula_only = len(reasons) == len(data.columns) and not data.grams
    if is_formula_only:  # nothing would be left to study
        reasons = {}
    suspects = suspects.union(*formulas) - exempt - set(reasons)
    findings = [Giveaway(columns=[name], reason=reason) for name, reason in reasons.items()]
    data = replace(data.leaving_out(reasons), findings=[*data.findings, *findings])

    # A number may follow the time, but a date that separates the classes follows the outcome.
    training = training.without([*reasons, *(suspects if data.classes else [])])
    time = data.time or find_time_column(training)
    is_ordered = time is not None or data.is_test is not None
    return LeakageResult(
        data,
        original,
        is_checked=True,
        suspects=sorted(suspects - {time}),
        are_suspects_exact=is_formula_only,
        group_column=group,
        time_column=None if data.time else time,
        is_serially_dependent=not is_ordered and has_serial_dependence(training),
    )


def get_training_data(data: Dataset) -> Dataset:
    """Return the data without a given test set, and with the columns sorted by name."""
    columns = sorted(data.columns, key=lambda column: column.name)
    data = replace(data, columns=columns, features=data.features.sort_index(axis=1))
    return data if data.is_test is None else data.only(np.flatnonzero(~data.is_test))


def _remove_synthetic_rows(data: Dataset) -> Dataset:
    training = get_training_data(data)
    is_synthetic = np.isin(data.rows, training.rows[find_synthetic_rows(training)])
    if not is_synthetic.any():
        return data
    finding = MadeRows(rows=is_synthetic.sum(), labels=sorted(set(data.labels_at(is_synthetic))))
    return replace(data.only(np.flatnonzero(~is_synthetic)), findings=[*data.findings, finding])


def _explain_removals(
    data: Dataset, formulas: list[list[str]], exempt: set[str]
) -> dict[str, Reason]:
    """Return why each term is removed. The earliest of several dates precedes the outcome."""
    all_dates = [column.name for column in data.columns if column.kind == "date"]
    reasons = {}
    for terms in formulas:
        dates = data.features[[name for name in terms if name in all_dates]]
        earliest = dates.mean().idxmin() if dates.shape[1] > 1 else None
        for name in sorted(set(terms) - exempt - {earliest}):
            others = [term for term in terms if term != name]
            reasons[name] = Reason(why="in_formula" if others else "decides_target", others=others)
    return reasons


def group_by(data: Dataset, group: str | None, declared: set[str]) -> Dataset:
    """Apply an inferred group. Its column stays a feature if `declared`, or if no other is left."""
    if group is None:
        return data
    groups = group_numbers((data.features if group in data.features else data.spare)[group])
    if group in data.features and group not in declared and len(data.columns) > 1:
        data = data.leaving_out({group: Reason(why="links_rows")})
    finding = GroupFound(columns=[group], in_folds_only=data.is_test is not None)
    return replace(data, groups=groups, group=group, findings=[*data.findings, finding])
