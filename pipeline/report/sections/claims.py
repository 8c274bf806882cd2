"""The claims: in a few lines for the answer, and as tables."""

from dataclasses import replace

import pandas as pd

from pipeline.analysis.audit import (
    estimate_differences_by_duplicate,
    leaky_protocol,
    twins_per_split,
)
from pipeline.analysis.claims import FAILS, HOLDS, UNDECIDED
from pipeline.analysis.stored import metric_of
from pipeline.config.claims import Claim
from pipeline.report.content import (
    Block,
    Section,
    Table,
    counted,
    in_words,
    interval,
    number,
    with_minus_signs,
)
from pipeline.report.terms import under
from pipeline.runs.folder import ComparisonRun, Run, StudyRun

CLAIMS = "Claims"


def judged(run: Run) -> pd.DataFrame:
    """The verdicts, each under the protocols that its claim is for."""
    own = run.claims.claim.map({name: claim.protocol for name, claim in run.info.claims.items()})
    return run.claims[own.isna() | (own == run.claims.protocol)]


def claim_lines(run: Run) -> list[str]:
    rows = judged(run)
    published = rows[rows.published.notna()]
    stated = rows[rows.published.isna()]
    lines = [_reproduced(name, part) for name, part in published.groupby("protocol", sort=False)]

    if len(stated):
        first = stated[stated.claim == stated.claim.iloc[0]].set_index("protocol")
        lines.append(_first_claim(run, first))
        lines += _describe_duplicates(run, first)
        stated = stated[stated.claim != first.claim.iloc[0]]

    others = stated[stated.protocol == run.main_protocol]
    if len(others):
        counts = others.verdict.value_counts()
        actions = {HOLDS: "uphold {}", FAILS: "reject {}", UNDECIDED: "cannot tell for {}"}
        tally = [text.format(counts[key]) for key, text in actions.items() if key in counts]
        claims = counted(len(others), "other claim")
        lines.append(f"Of {claims}, {_evidence(run, run.main_protocol)} {in_words(tally)}.")
    return lines


def _reproduced(protocol: str, rows: pd.DataFrame) -> str:
    held = (rows.verdict == HOLDS).sum()
    if len(rows) == 1:
        verdict = rows.verdict.item()
        return f"“{rows.says.item()}”, under its own {protocol} split: {verdict}."

    own = f"under their own {protocol} split"
    if held == len(rows):
        return f"The {held} published numbers are reproduced {own}."
    missed = (rows.verdict == FAILS).sum()
    return (
        f"Of the {len(rows)} published numbers, {held} are reproduced {own}, and {missed} are not."
    )


def _first_claim(run: Run, rows: pd.DataFrame) -> str:
    """`rows` are one claim's verdicts, by protocol."""
    claim = run.info.claims.get(rows.claim.iloc[0])
    sign = "+" if claim and _is_lead(claim) else ""
    verdicts = []
    for protocol, row in rows.iterrows():
        estimate = ", ".join(_format_estimate(row.ours, row.ci_low, row.ci_high, sign))
        verdicts.append(f"{_verdict(run, row.verdict, str(protocol))} ({estimate})")

    line = f"“{rows.says.iloc[0]}”: {', and '.join(verdicts)}."
    if claim and _is_lead(claim) and isinstance(run, StudyRun):
        loser = run.select("summary", protocol=run.main_protocol, model=claim.models[1])
        if rows.verdict.get(run.main_protocol) == HOLDS and loser.could_be_best.any():
            line += " That tests this one pair; ruling a model out allows for all the models."
    if claim and _is_lead(claim) and claim.measure != "share_best" and "suite" in run.tables:
        line += " That is about the mean over the data sets, and not about the ranking."
    return line


def _evidence(run: Run, protocol: str) -> str:
    return "these rows" if isinstance(run, ComparisonRun) else f"{protocol} splits"


def _verdict(run: Run, verdict: str, protocol: str) -> str:
    evidence = _evidence(run, protocol)
    return f"{evidence} {verdict}" if verdict == UNDECIDED else f"it {verdict} on {evidence}"


def _is_lead(claim: Claim) -> bool:
    return len(claim.models) == 2 and claim.above == 0


def _format_estimate(value: float, low: float, high: float, sign: str = "+") -> list[str]:
    """Format `value` and, if it is defined, its confidence interval."""
    parts = [number(value, sign) or "undefined"]
    if pd.notna(low):
        parts.append(f"95 % interval {number(low, sign)} to {number(high, sign)}")
    return list(map(with_minus_signs, parts))


def _describe_duplicates(run: Run, verdicts: pd.DataFrame) -> list[str]:
    """Report a claimed score difference on the test rows with and without a duplicate in training.

    `verdicts` holds one claim's rows, indexed by protocol. No share of the difference is attributed
    to duplicates: the protocols also differ in their training sets and in sampling noise.
    """
    claim = run.info.claims.get(verdicts.claim.iloc[0])
    if not (isinstance(run, StudyRun) and claim and _is_lead(claim)):
        return []
    protocol = leaky_protocol(run)
    is_test_score = claim.table == "results" and claim.column.startswith("test_")
    is_difference = is_test_score and claim.measure != "ratio" and not claim.where
    if protocol is None or protocol not in verdicts.index or not is_difference:
        return []

    metric = metric_of(run, claim.column)
    differences = estimate_differences_by_duplicate(run, protocol, claim.models, metric)
    if not differences:
        return []

    subset_names = {True: "those rows", False: "the other rows"}
    clauses = []
    for has_duplicate in sorted(differences, reverse=True):
        difference = differences[has_duplicate]
        if claim.column != "test_score":  # columns such as test_rmse hold errors unnegated
            difference = replace(difference, mean=metric.shown(difference.mean))
        value, *bounds = _format_estimate(difference.mean, *difference.interval)
        clause = f"{value} on {subset_names[has_duplicate]}"
        clauses.append(f"{clause} ({bounds[0]})" if bounds else clause)

    duplicate_count, test_row_count = twins_per_split(run, protocol)
    line = (
        f"Under {protocol} splits, {round(duplicate_count, 1):,g} of {test_row_count:,.0f} test "
        f"rows have a duplicate in training, on average. The difference is {in_words(clauses)}."
    )
    if run.main_protocol != protocol and run.main_protocol in verdicts.index:
        line += f" The {run.main_protocol} result is the estimate for new rows."
    return [line]


def claims(run: Run) -> Section:
    by_protocol = judged(run).groupby("protocol", sort=False)
    blocks: list[Block] = [_table(run, protocol, rows) for protocol, rows in by_protocol]
    if blocks:
        blocks.append(Section("How a claim is judged", [_method(run)]))
    return Section(CLAIMS, blocks, is_open=True)


def _table(run: Run, protocol: str, rows: pd.DataFrame) -> Table:
    columns = {
        "Claim": rows.says,
        "Verdict": rows.verdict,
        "Published": rows.published.astype(float).map(number),
        "Ours": rows.ours.map(number),
        "95 % interval": map(interval, rows.ci_low, rows.ci_high),
        "Holds if": rows.needs,
    }
    if rows.published.isna().all():
        del columns["Published"]

    return Table(
        f"claims_{protocol}",
        f"Claims{under(run, protocol)}.",
        list(columns),
        [list(row) for row in zip(*columns.values(), strict=True)],
        bold={(r, 1) for r, verdict in enumerate(rows.verdict) if verdict != UNDECIDED},
        in_terminal=protocol == run.main_protocol,
    )


def _method(run: Run) -> str:
    text = (
        "A claim holds if its whole interval meets the condition, and does not hold if none of "
        "it does. “Beats” is a difference in test score. The claims were fixed before the run, "
        "so each has its own interval, not adjusted for the others. Half of its width is the "
        "smallest difference from the bound that this run can show."
    )
    if run.metric.is_error:
        text += " A model that beats another by some amount has an error lower by that much."
    if run.claims.published.notna().any():
        text += (
            " A published number is held against the range in which one more split of its own "
            "kind would fall."
        )
    return text
