"""A comparison: what was taken from the input, the answer, and the scores."""

from collections.abc import Iterator

import numpy as np

from pipeline.errors import listing
from pipeline.facts.compared import Duel, Lead
from pipeline.report.content import (
    Block,
    Section,
    Table,
    counted,
    format_margin,
    in_words,
    interval,
    number,
    shortened,
    with_minus_signs,
)
from pipeline.report.sections.advice import against_baseline, headline_row
from pipeline.report.sections.claims import claim_lines
from pipeline.report.sections.compared_input import UNITS, describe_roles
from pipeline.report.sections.models import differences, other_metrics
from pipeline.report.selection import (
    describe_selection,
    is_abridged,
    join_model_names,
    select_listed_models,
)
from pipeline.report.wording.gate import gate_lines
from pipeline.runs.folder import ComparisonRun

MOST_SETTINGS = 8


def answer(run: ComparisonRun) -> Section:
    compared = run.info.compared
    lines = list(_the_best(run))
    if duel := compared.duel:
        lines += [_lead(run, duel), *_rows(run, duel), *_reversals(run, duel)]
    else:
        lines += _describe_subgroup_ranges(run)
    lines += [
        *(against_baseline(run) if len(run.info.models) > 2 else []),
        *_cautions(run),
        *claim_lines(run),
        *gate_lines(run),
    ]
    return Section("The answer", [list(map(with_minus_signs, lines))], is_open=True)


def _the_best(run: ComparisonRun) -> Iterator[str]:
    (best,) = headline_row(run).itertuples()
    rows = counted(run.info.rows, UNITS.get(run.info.compared.rows_are, "row"))
    bounds = ""
    if not np.isnan(best.low):
        bounds = f" (95 % interval {number(best.low)} to {number(best.high)})"
    if len(run.info.models) == 1:
        score = f"{run.metric.label} {number(best.value)}{bounds}"
        model = "the model" if run.winner == run.metric.label else run.winner
        yield f"On {rows} of {run.info.compared.name}, {model} has {score}."
        return
    expected = f"Expect {run.metric.label} {number(best.value)}{bounds}"
    among = f" of {len(run.info.models):,} models" if is_abridged(run) else ""
    yield f"On {rows} of {run.info.compared.name}, {run.winner} scores best{among}. {expected}."

    others = run.summary.sort_values("test_score", ascending=False, kind="stable")
    others = others[others.model != run.winner]
    if not others.could_be_best.any():
        yield "It is a clear win: every other model is ruled out as the best."
        return
    alive = join_model_names(run, others.model[others.could_be_best])
    yield f"It is a tie: this test cannot tell it from {alive}."
    if not others.could_be_best.all():
        ruled_out = join_model_names(run, others.model[~others.could_be_best])
        yield f"Ruled out as the best: {ruled_out}."


def _by(lead: Lead, sign: int = 1) -> str:
    size = number(sign * lead.value)
    if lead.low is None or lead.high is None:
        return size
    low, high = sorted([sign * lead.low, sign * lead.high])
    return f"{size} (95 % interval {number(low)} to {number(high)})"


def _lead(run: ComparisonRun, duel: Duel) -> str:
    lead = duel.lead
    verb, sign = ("leads", 1) if lead.value >= 0 else ("trails", -1)
    line = f"{duel.model} {verb} {duel.rival} by {_by(lead, sign)}."
    if lead.low is None or lead.high is None:
        return line

    margin = f"the margin of {format_margin(run.info.margin)}"
    if max(-lead.low, lead.high) <= run.info.margin:
        return f"{line} The two are equal within {margin}."
    if max(lead.low, -lead.high) > run.info.margin:
        return f"{line} That is more than {margin}."
    if max(lead.low, -lead.high) > 0:
        return f"{line} That may be less than {margin}."
    return f"{line} This test cannot tell whether they are equal within {margin}."


def _rows(run: ComparisonRun, duel: Duel) -> Iterator[str]:
    if duel.wins is not None and duel.losses is not None:
        rows = counted(duel.wins, UNITS.get(run.info.compared.rows_are, "row"))
        feat = f"is right and {duel.rival} wrong" if run.classes else f"beats {duel.rival}"
        yield f"{duel.model} {feat} on {rows}, and the reverse on {duel.losses:,}."
    if duel.rows_needed:
        size = number(max(abs(duel.lead.value), run.info.margin))
        rows = counted(duel.rows_needed, "test row")
        yield f"About {rows} would show a difference of {size}, four times in five."


def _reversals(run: ComparisonRun, duel: Duel) -> Iterator[str]:
    reversals = run.info.compared.reversals
    for each in reversals:
        leader, sign = (duel.model, 1) if each.lead.value > 0 else (duel.rival, -1)
        where = f"where {each.column!r} is {each.value}"
        yield f"The order reverses {where}: {leader} leads by {_by(each.lead, sign)}."
    columns = list(map(repr, run.select("subgroups").column.unique()))
    if columns and not reversals:
        yield f"For no value of {in_words(columns)} is the order clearly reversed."


def _describe_subgroup_ranges(run: ComparisonRun) -> Iterator[str]:
    """Yield the winner's lowest and highest score within the values of each column of `by`."""
    rows = run.select("subgroups", model=run.winner).dropna(subset="test_score")
    for column, subgroups in rows.groupby("column", sort=False):
        scores = run.metric.shown(subgroups.set_index("value").test_score).sort_values()
        if len(scores) > 1:
            lowest, highest = (f"{number(scores.iloc[i])} ({scores.index[i]})" for i in (0, -1))
            yield f"By {column!r}, {run.metric.label} ranges from {lowest} to {highest}."


def _cautions(run: ComparisonRun) -> Iterator[str]:
    compared = run.info.compared
    if compared.backwards:
        yield (
            f"The numbers of {in_words(compared.backwards)} are lower for “{run.classes[1]}”; "
            "check that they are not about the other class."
        )
    if compared.rows_are == "folds":
        share = run.info.protocols[run.main_protocol].test_share
        yield f"Each fold is taken to test {share:.0%} of the rows; compare.test_share sets that."
    if compared.rows_are == "runs":
        changes = (
            f"{key} ({' against '.join(map(shortened, values))})"
            for key, values in compared.differences
        )
        yield f"The runs differ in {listing(changes, MOST_SETTINGS) or 'no setting or version'}."


def all_models(run: ComparisonRun) -> Section:
    summary = run.summary.set_index("model", drop=False).loc[select_listed_models(run)]
    others = {
        title: name for name, title in other_metrics(run).items() if f"test_{name}" in summary
    }
    rows = [
        [
            row.model,
            number(run.metric.shown(row.test_score)),
            interval(*np.sort(run.metric.shown(np.array([row.ci_low, row.ci_high])))),
            *(number(row[f"test_{name}"]) for name in others.values()),
        ]
        for _, row in summary.iterrows()
    ]
    label = run.metric.label
    header = ["Model", run.metric.measure or label[0].upper() + label[1:], "95 % interval", *others]
    title = "All models"
    caption = f"All models in {run.info.compared.name}."
    if len(summary) == 1:
        title = "Scores"
        caption = f"The model in {run.info.compared.name}."
    elif is_abridged(run):
        title = "The best models"
        caption = f"{title} in {run.info.compared.name}.{describe_selection(run)}"
        header.append("Could be the best")
        for row, could_be_best in zip(rows, summary.could_be_best, strict=True):
            row.append("yes" if could_be_best else "no")

    table = Table(f"models_{run.main_protocol}", caption, header, rows, in_terminal=True)
    if len(summary) > 1:
        table.embolden_best(1, run.metric.is_error)
    blocks: list[Block] = [table, *differences(run, [])]
    return Section(title, blocks, is_open=True)


def the_input(run: ComparisonRun) -> Section:
    compared = run.info.compared
    runs = list(dict.fromkeys(source.file for source in compared.sources))
    rows = [[key, *values] for key, values in compared.differences]
    table = Table("differences", "What differs between the runs.", ["Setting", *runs], rows)
    return Section("The input", [describe_roles(compared, run.metric), table])


def first_screen(run: ComparisonRun) -> list[Section]:
    """The answer and the scores. For rows, these need no drawing, which is slow to import."""
    if run.info.compared.rows_are != "datasets":
        return [answer(run), all_models(run)]
    from pipeline.report.sections import suite

    return [suite.answer(run), suite.given_scores(run)]
