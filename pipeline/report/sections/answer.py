"""The answer in a few plain lines with its figure, and what to check."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from pipeline.facts.findings import Diagnostic
from pipeline.report import plots
from pipeline.report.content import (
    Block,
    Code,
    Figure,
    Section,
    counted,
    in_words,
    number,
    shown_with_interval,
    with_minus_signs,
)
from pipeline.report.figures import leading_values
from pipeline.report.sections.advice import (
    against_baseline,
    against_last_value,
    expectation,
    headline_row,
    in_counts,
    recommendation,
    win_or_tie,
)
from pipeline.report.sections.claims import claim_lines
from pipeline.report.selection import describe_selection, select_listed_models
from pipeline.report.wording.findings import word_finding
from pipeline.report.wording.gate import gate_lines
from pipeline.runs.folder import JudgedRun, StudyRun
from pipeline.shell import command_line

HEADLINE = "Score to expect"


def answer(run: StudyRun, in_suite: bool = False) -> Section:
    summary = run.select("summary", protocol=run.main_protocol).set_index("model")
    summary = summary.sort_values("test_score", ascending=False, kind="stable")
    rivals = summary[[run.info.models[model].is_rival for model in summary.index]]
    lines = [
        f"{recommendation(run, rivals)} {expectation(run)}",
        *win_or_tie(run, rivals),
        *in_counts(run),
        *against_last_value(run, summary),
        *_on_the_data(run, in_suite),
        *against_baseline(run),
        *_worth_of_columns(run),
        *_what_would_decide(run, rivals),
        *claim_lines(run),
        *gate_lines(run),
    ]
    return Section("The answer", [lines], is_open=True)


def how_to_predict(run: StudyRun) -> Section:
    if run.info.final and run.info.final.problem:
        return Section("The answer", [])
    text = "To score new rows, put their file beside this report’s folder, and there type:"
    command = command_line(
        "kernel-study", "predict", run.folder.name, "new.csv", "-o", "predicted.csv"
    )
    return Section("The answer", [text, Code(command)])


def diagnostics(run: StudyRun) -> Section:
    messages = [
        word_finding(each, run) for each in run.info.findings if isinstance(each, Diagnostic)
    ]
    blocks: list[Block] = [messages] if messages else []
    return Section("Things to check", blocks, in_terminal=True, is_open=True)


def _on_the_data(run: StudyRun, in_suite: bool) -> list[str]:
    findings = [each for each in run.info.findings if not isinstance(each, Diagnostic)]
    return [word_finding(finding, run, in_suite) for finding in findings]


def _worth_of_columns(run: StudyRun) -> Iterator[str]:
    """For each model that is another without some columns, the paired difference."""
    pairs = run.select("comparisons", protocol=run.main_protocol)
    for model, entry in run.info.models.items():
        both = [model, entry.original]
        for pair in pairs[pairs.model_a.isin(both) & pairs.model_b.isin(both)].itertuples():
            assert entry.original is not None
            sign = 1 if pair.model_a == entry.original else -1
            gain = sign * np.array([pair.difference, pair.ci_low, pair.ci_high])
            columns = [c for c in entry.drop if c not in run.info.models[entry.original].drop]
            yield _worth(run, entry.original, columns, gain[0], gain[1:])


def _worth(run: StudyRun, model: str, columns: list[str], gain: float, ends: np.ndarray) -> str:
    is_one = len(columns) == 1
    if ends.min() > 0:
        verb = "helps" if is_one else "help"
    elif ends.max() < 0:
        verb = "harms" if is_one else "harm"
    else:
        verb = f"{'makes' if is_one else 'make'} no clear difference to"

    low, high = np.sort(run.metric.shown(ends))
    bounds = f"95 % interval {number(low, '+')} to {number(high, '+')}"
    size = f"{number(run.metric.shown(gain), '+')} with {'it' if is_one else 'them'} ({bounds})"
    names = in_words(list(map(repr, columns)))
    return f"{names} {verb} {run.label(model)}: {run.metric.label} {with_minus_signs(size)}."


def _what_would_decide(run: StudyRun, summary: pd.DataFrame) -> Iterator[str]:
    smallest = summary.smallest_difference[summary.could_be_best].dropna()
    if run.info.repeats == 1 and run.metric.hinges_on_one_row:
        yield "split.repeats=10 would compare the models."
    if smallest.empty or not summary.could_be_best[run.winner]:
        return
    sizes = " to ".join(dict.fromkeys([number(smallest.min()), number(smallest.max())]))
    advice = "More repeats would add little; four times the rows should about halve that."
    if run.metric.hinges_on_one_row:
        advice = "A metric such as RMSE, which uses every row, may show more."
    elif more := run.info.more_repeats:
        advice = (
            f"split.repeats={more.repeats} would cut that by about {round(1 - more.width, 1):.0%}."
        )
    elif run.info.protocols[run.main_protocol].pair_interval == "splits":
        advice = "Running the study again would test every row, and sharpen that."
    winner = run.label(run.winner)
    yield f"The smallest difference from {winner} that this run can show is {sizes}. {advice}"


def scores_figure(run: JudgedRun) -> Figure:
    main = run.select("summary", protocol=run.main_protocol)
    order = pd.Index(main.sort_values("test_score", ascending=False, kind="stable").model)
    metric = run.metric
    name = run.metric.label
    rows = run.summary.sort_values("model", key=order.get_indexer, kind="stable")
    rows = rows[rows.model.isin(select_listed_models(run))]
    rows = rows.assign(label=rows.model.map(run.label), series=rows.protocol)
    headline = headline_row(run).assign(
        label=HEADLINE, series=run.main_protocol, could_be_best=True
    )
    scores = pd.concat([headline, shown_with_interval(rows, "test_score", "ci", metric)])
    gaps = shown_with_interval(rows, "lead", "lead", metric)
    counts = rows.groupby("protocol", sort=False).splits.max()
    splits = in_words([counted(count, f"{protocol} split") for protocol, count in counts.items()])
    over = f" over {splits}" * isinstance(run, StudyRun)
    caption = (
        f"Test {name}{over}, with 95 % intervals. The score to expect allows for the luck "
        "that picks a winner. Models are compared on the same rows, so their differences are "
        "sharper than their scores: a model is ruled out if its whole interval on the right is on "
        f"the worse side of 0.{describe_selection(run)}"
    )
    alt = (
        f"Test {name}, best first: "
        f"{leading_values(scores[scores.series == run.main_protocol][1:])}."
    )
    draw = partial(plots.scores_and_gaps, scores=scores, gaps=gaps, metric=metric)
    return Figure("scores", caption, draw, (7.0, 1.0 + 0.26 * scores.label.nunique()), alt=alt)
