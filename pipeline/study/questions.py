"""Which new rows the estimate is for: any row, later rows, or rows of new groups."""

from dataclasses import replace

import numpy as np

from pipeline.config.settings import Settings
from pipeline.data.dataset import Dataset
from pipeline.data.leaks import LeakageResult, get_training_data, group_by
from pipeline.data.leaks.forest import is_later_harder
from pipeline.data.leaks.times import is_panel, list_time_axes
from pipeline.facts.findings import GroupsInTestSet, NewRows
from pipeline.protocols.time import Time


def choose_question(
    leakage: LeakageResult, settings: Settings, declared: set[str]
) -> LeakageResult:
    """Apply the inferred group and time to the data, and list the data for other new rows.

    A panel allows all three questions. The estimate answers the one that a given test set poses,
    or else the one that `settings` request, or else the hardest.
    """
    group = leakage.group_column
    time = leakage.data.time or leakage.time_column
    axis = list_time_axes(leakage.data).get(time) if time else None
    times = leakage.data.times if axis is None else axis.values

    any_row = replace(leakage.data, series=group or leakage.data.series)
    later = replace(any_row, times=times, time=time)
    new_groups = group_by(any_row, group, declared)
    question = _get_requested_question(settings)
    if any_row.is_test is not None:
        groups = new_groups.groups
        is_known = np.isin(groups[any_row.is_test], groups[~any_row.is_test])
        later = _report_known_groups(later, is_known)
        new_groups = _report_known_groups(new_groups, is_known)
        if group and is_known.mean() >= 0.5:
            return replace(leakage, data=later)
        question = "new_units"

    if times is None or not is_panel(new_groups.groups, times):
        data = replace(new_groups, times=times, time=time)
        return replace(leakage, data=data, alternatives={"any": any_row})

    alternatives: dict[NewRows, Dataset] = {"any": any_row}
    if group is not None:  # the user's own data.group asks for new groups
        alternatives["later"] = later
        if question is None and is_later_harder(get_training_data(later), group, new_groups.groups):
            question = "later"
        if question == "later":
            alternatives = {"any": any_row, "new_units": new_groups}
            return replace(leakage, data=later, alternatives=alternatives)
    return replace(leakage, data=new_groups, time_column=None, alternatives=alternatives)


def _get_requested_question(settings: Settings) -> NewRows | None:
    protocols = settings.split.protocols or []
    is_user_specified = bool(protocols) and protocols != settings.split.default_protocols
    if protocols[:1] == [Time.name] or (settings.data.time and not is_user_specified):
        return "later"
    return "new_units" if protocols else None


def _report_known_groups(data: Dataset, is_known: np.ndarray) -> Dataset:
    """Add a finding if any given test row has a group that occurs in training."""
    finding = GroupsInTestSet(shared_rows=int(is_known.sum()), test_rows=len(is_known))
    return replace(data, findings=[*data.findings, finding]) if is_known.any() else data
