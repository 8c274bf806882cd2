"""Two studies are comparable only if their splits estimate the same generalization score.

Otherwise the study with the easier splits wins, whatever its models are.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from pipeline.errors import StudyError, listing
from pipeline.facts.findings import NearGiveaway
from pipeline.facts.reasons import Reason
from pipeline.runs.folder import StudyRun
from pipeline.runs.manifest import ProtocolEntry
from pipeline.shell import command_line

LEAK_REASONS = ("decides_target", "in_formula", "adds_up")
# With fewer columns, more rows are equal by chance. A study links those only while under a quarter
# of the rows repeat, so that less than half have a duplicate.
MAX_CHANCE_DUPLICATE_SHARE = 0.5


@dataclass
class NamedRun:
    """A study and the splits of its main protocol."""

    name: str
    run: StudyRun

    @property
    def protocol(self) -> ProtocolEntry:
        return self.run.info.protocols[self.run.main_protocol]

    @cached_property
    def test_masks(self) -> dict[int, pd.Series]:
        """For each repeat, whether each of the rows that it uses is a test row."""
        splits = self.run.select("splits", protocol=self.run.main_protocol)
        return {
            repeat: rows.set_index("row").fold.eq("test").sort_index()
            for repeat, rows in splits.groupby("repeat")
        }

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self.run.select(
            "predictions", protocol=self.run.main_protocol, model=self.run.winner
        )

    @cached_property
    def cluster_ids(self) -> pd.Series:
        """For each tested row, a number that it shares with the rows that are linked to it."""
        return self.predictions.drop_duplicates("row").set_index("row").family

    def get_setting(self, key: str) -> Any:
        group, name = key.split(".")
        return self.run.config.get(group, {}).get(name)

    def format_split_settings(self, other: "NamedRun") -> str:
        """Return the overrides that give the other study these splits."""
        data = self.run.info.data
        other_data = other.run.info.data
        settings = {"split.protocols": f"[{self.run.main_protocol}]"}
        for key, column, other_column in (
            ("data.group", data.group, other_data.group),
            ("data.time", data.time, other_data.time),
        ):
            if column:
                settings[key] = column
            elif other_column:
                settings[key] = "null"
        for key in ("data.test_path", "split.test_size", "split.repeats"):
            value = self.get_setting(key)
            if value != other.get_setting(key):
                settings[key] = "null" if value is None else value
        return command_line(*(f"{key}={value}" for key, value in settings.items()))


def check_same_question(runs: dict[str, StudyRun]) -> None:
    """Raise an error that says how to make the studies comparable, unless they are."""
    studies = [NamedRun(name, run) for name, run in runs.items()]
    for check in (_describe_kept_leak, _describe_other_splits):
        # The stricter study comes first, so that the error gives its settings.
        for strict, other in permutations(sorted(studies, key=_rank_strictness, reverse=True), 2):
            if problem := check(strict, other):
                raise StudyError(f"{strict.name} and {other.name} cannot be paired: {problem}")


def _rank_strictness(study: NamedRun) -> tuple[bool, ...]:
    protocol = study.protocol
    return (
        protocol.design == "given",
        protocol.design == "forward",
        study.run.info.data.group is not None,
        not protocol.rotates,
        not protocol.optimistic,
    )


def _describe_kept_leak(strict: NamedRun, other: NamedRun) -> str | None:
    """A column that either study proved to determine the target must be in both or in neither."""
    leaks = {
        column
        for column, reason in strict.run.info.data.left_out
        if isinstance(reason, Reason) and reason.why in LEAK_REASONS
    }
    for finding in other.run.info.findings:
        if isinstance(finding, NearGiveaway) and finding.is_exact:
            leaks.update(finding.columns)
    strict_columns, other_columns = (dict(study.run.info.data.columns) for study in (strict, other))
    kept = sorted(leaks & set(other_columns) - set(strict_columns))
    if not kept:
        return None
    dropped = other.get_setting("data.drop") or []
    setting = command_line(f"data.drop=[{','.join([*dropped, *kept])}]")
    return (
        f"only {other.name} uses {listing(map(repr, kept))}, which leaks the target; run "
        f"{other.name} again with {setting}, and without it in data.keep"
    )


def _describe_other_splits(strict: NamedRun, other: NamedRun) -> str | None:
    repeats = strict.test_masks.keys() & other.test_masks.keys()
    if repeats and all(strict.test_masks[k].equals(other.test_masks[k]) for k in repeats):
        return None
    if difference := next(_iter_design_differences(strict, other), None):
        return (
            f"{difference}, so their scores answer different questions; run {other.name} again "
            f"with {strict.format_split_settings(other)}"
        )
    leaked_share = _compute_leaked_share(strict, other)
    if leaked_share > MAX_CHANCE_DUPLICATE_SHARE and strict.protocol.rotates:
        return (
            f"{leaked_share:.0%} of the test rows of {other.name} have a training row that is a "
            f"duplicate in the columns of {strict.name}; run both with one data.group that links "
            "such rows, or if they are independent, with split.protocols=[random]"
        )
    return None


def _iter_design_differences(strict: NamedRun, other: NamedRun) -> Iterator[str]:
    """Yield how two studies' splits differ, other than by their seed."""
    design = strict.protocol.design
    protocols = strict.run.main_protocol, other.run.main_protocol
    strict_data = strict.run.info.data
    other_data = other.run.info.data
    # Without duplicate rows, random and grouped are one design.
    if protocols[0] != protocols[1] and set(protocols) != {"random", "grouped"}:
        yield f"they use the protocols {protocols[0]} and {protocols[1]}"
    if design == "given":
        yield "they were given different test rows"
    if strict_data.group != other_data.group and not _have_same_clusters(strict, other):
        groups = [repr(data.group) if data.group else "none" for data in (strict_data, other_data)]
        yield f"their group columns are {groups[0]} and {groups[1]}"
    if design == "forward":
        yield "they test different windows of time"
    if protocols == ("grouped", "random") and other.predictions.has_twin.any():
        yield f"only {other.name} tests rows that have a duplicate in training"
    test_sizes = [study.get_setting("split.test_size") for study in (strict, other)]
    if all(test_sizes) and test_sizes[0] != test_sizes[1]:  # more training rows score better
        yield f"split.test_size is {test_sizes[0]} and {test_sizes[1]}"


def _have_same_clusters(first: NamedRun, second: NamedRun) -> bool:
    """Test whether both link the same rows, as when the group column was only renamed."""
    if not (first.protocol.rotates and second.protocol.rotates):
        return False  # their clusters are blocks, which do not show the groups
    ids = pd.concat([first.cluster_ids, second.cluster_ids], axis=1, join="inner")
    codes = [pd.factorize(column)[0] for _, column in ids.items()]
    return np.array_equal(*codes) and codes[0].max(initial=0) + 1 < len(ids)


def _compute_leaked_share(strict: NamedRun, other: NamedRun) -> float:
    """Return the share of the other's test rows with a training row that `strict` links to them."""
    if strict.protocol.optimistic:
        return 0.0
    leaked_count = 0
    test_count = 0
    for is_test in other.test_masks.values():
        ids, is_test = strict.cluster_ids.align(is_test, join="inner")
        leaked_count += ids[is_test].isin(ids[~is_test]).sum()
        test_count += is_test.sum()
    return leaked_count / max(test_count, 1)
