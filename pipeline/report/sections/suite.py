"""The models compared over many data sets."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pandas as pd

from pipeline.analysis.ranks import ALPHA, Ranking, get_data_set_scores, rank_run, wins_ties_losses
from pipeline.report import plots
from pipeline.report.content import (
    Block,
    Figure,
    Section,
    Table,
    count_extra_digits,
    counted,
    format_p_equation,
    in_words,
    number,
    p_value,
)
from pipeline.report.sections.claims import claim_lines
from pipeline.report.selection import (
    MAX_LISTED_MODELS,
    describe_selection,
    is_abridged,
    join_model_names,
    select_listed_models,
)
from pipeline.report.terms import under
from pipeline.report.wording.gate import gate_lines
from pipeline.runs.folder import ComparisonRun, Run, StudyRun, SuiteRun


def ranked_scores(run: Run) -> pd.DataFrame:
    """Data sets by the models that have a result on each."""
    return get_data_set_scores(run, run.main_protocol).dropna(axis=1)


def answer(run: Run) -> Section:
    if ranked_scores(run).empty:
        return Section("The answer", [["No model has a result on every data set."]], is_open=True)

    ranking = rank_run(run, run.main_protocol)
    lines = [_describe_best_rank(run, ranking)]
    figures: list[Block] = []
    if not math.isnan(ranking.friedman_p):
        lines += _describe_verdict(run, ranking)
        figures.append(_critical_difference(run, ranking))
    if len(ranking.mean_ranks) > 1:
        lines += _describe_main_pair(run, ranking)

    lines += _unranked(run)
    lines += claim_lines(run)
    lines += gate_lines(run)
    return Section("The answer", [lines, *figures], is_open=True)


def _describe_best_rank(run: Run, ranking: Ranking) -> str:
    ranks = ranking.mean_ranks
    leaders = ranks.index[ranks == ranks.iloc[0]]
    splits = f" with {run.main_protocol} splits" * isinstance(run, SuiteRun)
    verb = "has" if len(leaders) == 1 else "share"
    return (
        f"Over {counted(len(ranking.scores), 'data set')}{splits}, "
        f"{join_model_names(run, leaders)} {verb} the best mean rank by test {run.metric.label}, "
        f"{ranks.iloc[0]:.2f} among {counted(len(ranks), 'model')}."
    )


def _describe_verdict(run: Run, ranking: Ranking) -> Iterator[str]:
    """Yield Friedman's result, and the verdict on each pair of the best-ranked model."""
    test = f"The Friedman test ({format_p_equation(ranking.friedman_p)})"
    if ranking.friedman_p >= ALPHA:
        yield f"{test} finds no clear difference between the models, so none is ruled out."
        return
    if not ranking.beats.any(axis=None):
        yield f"{test} finds that the models differ, but no single pair clearly does."
        return

    best = ranking.mean_ranks.index[0]
    is_behind = ranking.beats.loc[best].drop(best)
    is_ahead = ranking.beats[best].drop(best)
    is_tied = ~(is_behind | is_ahead)
    relations = {
        "is clearly ahead of": is_behind,
        "is clearly behind": is_ahead,
        "cannot be told from": is_tied,
    }
    clauses = [
        f"{relation} {join_model_names(run, mask.index[mask])}"
        for relation, mask in relations.items()
        if mask.any()
    ]
    yield f"{test} finds that the models differ. {run.label(best)} {'; it '.join(clauses)}."
    is_ruled_out = is_tied & ~ranking.could_be_best.drop(best)
    if is_ruled_out.any():
        names = join_model_names(run, is_ruled_out.index[is_ruled_out])
        yield f"Clearly behind another model, and so also ruled out as the best: {names}."


def _describe_main_pair(run: Run, ranking: Ranking) -> Iterator[str]:
    """Yield the test of the best-ranked challenger and the baseline, or of the best two models."""
    models = ranking.mean_ranks.index
    baseline = run.info.gate.baseline if run.info.gate else None
    if isinstance(run, ComparisonRun):
        baseline = run.info.baseline
    other = baseline if baseline is not None and baseline in models else models[1]
    model = models.drop(other)[0]

    verdict = "no clear difference"
    for better, worse in ((model, other), (other, model)):
        if ranking.beats.loc[better, worse]:
            verdict = f"{run.label(better)} clearly better"
    adjusted = ", adjusted for all pairs" if len(models) > 2 else ""
    yield (
        f"{run.label(model)} is ahead of {run.label(other)} on {ranking.count_wins(model, other)} "
        f"and behind on {ranking.count_wins(other, model)}; Wilcoxon’s test finds {verdict} "
        f"({format_p_equation(ranking.p_adjusted.loc[model, other])}{adjusted})."
    )
    if not ranking.has_enough_data_sets:
        remedy = "more data sets, or fewer models" if len(models) > 2 else "more data sets"
        yield (
            f"With {len(models):,} models and {counted(len(ranking.scores), 'data set')}, even a "
            f"win on every one would not be clear; that takes {remedy}."
        )


def _unranked(run: Run) -> Iterator[str]:
    scores = get_data_set_scores(run, run.main_protocol).reindex(columns=list(run.info.models))
    members = run.info.sets if isinstance(run, SuiteRun) else []
    if unscored := [entry.name for entry in members if entry.name not in scores.index]:
        yield f"The ranking leaves out {in_words(unscored)}, where no model has a test score."
    for model, is_missing in scores.isna().items():
        if is_missing.any():
            where = "any data set" if is_missing.all() else in_words(list(scores.index[is_missing]))
            yield f"{run.label(model)} is not ranked, as it has no result on {where}."


def _critical_difference(run: Run, ranking: Ranking) -> Figure:
    ranks = ranking.mean_ranks.head(MAX_LISTED_MODELS)
    p_adjusted = ranking.p_adjusted.loc[ranks.index, ranks.index]
    labels = list(map(run.label, ranks.index))
    ranks = ranks.set_axis(labels)
    p_adjusted = p_adjusted.set_axis(labels).set_axis(labels, axis=1)

    scope = f" of the best {len(ranks)} models" if len(ranks) < len(ranking.mean_ranks) else ""
    caption = (
        f"Mean ranks{scope} by test {run.metric.label}{under(run, run.main_protocol)}. Models with "
        "a dot on the same bar do not clearly differ (Friedman’s test, then Wilcoxon’s with "
        "Holm’s adjustment, at 5 %)."
    )
    listed = ", ".join(f"{label} {rank:.2f}" for label, rank in ranks.items())
    alt = f"Mean ranks: {listed}."
    draw = partial(plots.critical_difference, ranks=ranks, p_adjusted=p_adjusted)
    return Figure("critical_difference", caption, draw, (7.2, 1.8 + 0.14 * len(ranks)), alt=alt)


def scores(run: SuiteRun, studies: dict[str, StudyRun]) -> Section:
    def blocks_of(protocol: str) -> list[Block]:
        means = _means(run, protocol)
        return [_with_spread(run, studies, protocol, means), means, *_tabulate_pairs(run, protocol)]

    others = [
        Section(f"On {p} splits", blocks_of(p)) for p in run.protocols if p != run.main_protocol
    ]
    return Section("Scores", [*blocks_of(run.main_protocol), *others], is_open=True)


def given_scores(run: ComparisonRun) -> Section:
    protocol = run.main_protocol
    if is_abridged(run):
        return Section("The best models", [_tabulate_best_models(run)], is_open=True)
    means = replace(_means(run, protocol), on_page=True)
    return Section("Scores", [means, *_tabulate_pairs(run, protocol)], is_open=True)


def _tabulate_best_models(run: ComparisonRun) -> Table:
    """Return a row for each listed model, with its test against the best-ranked one."""
    ranking = rank_run(run, run.main_protocol)
    best = ranking.mean_ranks.index[0]
    could_be_best = ranking.could_be_best
    rows = []
    for model in select_listed_models(run):
        counts = f"{ranking.count_wins(model, best)}/{ranking.count_wins(best, model)}"
        test = ["", ""] if model == best else [counts, p_value(ranking.p_adjusted.loc[model, best])]
        verdict = "yes" if could_be_best[model] else "no"
        rows.append([model, f"{ranking.mean_ranks[model]:.2f}", *test, verdict])

    caption = (
        f"Mean ranks by test {run.metric.label}, and Wilcoxon’s test against {best}."
        f"{describe_selection(run)} Their scores are in suite.csv."
    )
    header = ["Model", "Mean rank", "Sets ahead/behind", "Adjusted p", "Could be the best"]
    return Table(f"suite_{run.main_protocol}", caption, header, rows, in_terminal=True)


def _tabulate_pairs(run: Run, protocol: str) -> list[Block]:
    ranking = rank_run(run, protocol)
    if len(ranking.mean_ranks) <= 2:
        return [_wilcoxon(run, protocol, ranking)]
    return [Section("Pairs of models", [_wilcoxon(run, protocol, ranking), _wins(run, protocol)])]


def _format_scores(run: Run, protocol: str) -> pd.DataFrame:
    """Format each data set's scores with the digits that its ranks need."""

    def format_row(row: pd.Series) -> pd.Series:
        return row.map(partial(number, extra_digits=count_extra_digits(row)))

    return run.metric.shown(get_data_set_scores(run, protocol)).apply(format_row, axis=1)


def _means(run: Run, protocol: str) -> Table:
    means = get_data_set_scores(run, protocol)
    ranks = rank_run(run, protocol).mean_ranks.reindex(means.columns)
    rows = [[name, *row] for name, row in _format_scores(run, protocol).iterrows()]
    rows.append(["Mean rank", *("" if math.isnan(rank) else f"{rank:.2f}" for rank in ranks)])

    is_best = means.eq(means.max(axis=1), axis=0)
    return Table(
        f"suite_{protocol}",
        f"Mean test {run.metric.label}{under(run, protocol)}.",
        ["Data set", *map(run.label, means.columns)],
        rows,
        bold={(int(r), int(c) + 1) for r, c in np.argwhere(is_best.to_numpy())},
        bold_means="The best of each row is in bold.",
        on_page=False,
        in_terminal=protocol == run.main_protocol,
    )


def _with_spread(run: SuiteRun, studies: dict[str, StudyRun], protocol: str, means: Table) -> Table:
    rows = [
        [name, *(_spread_cell(studies[name], protocol, *cell) for cell in texts.items())]
        for name, texts in _format_scores(run, protocol).iterrows()
    ]
    caption = f"Mean test {run.metric.label} under the {protocol} protocol"
    if (run.select("suite", protocol=protocol).splits > 1).any():
        caption += ", ± its standard deviation where there are several splits"
    caption += (
        ". A † marks a model that is clearly worse than the best on that data set (Hsu, at 5 %)."
    )
    rows.append(means.rows[-1])  # the mean ranks
    name = f"suite_spread_{protocol}"
    return replace(means, name=name, caption=caption, rows=rows, on_page=True, in_terminal=False)


def _spread_cell(study: StudyRun, protocol: str, model: str, text: str) -> str:
    own = protocol if protocol in study.protocols else study.main_protocol
    summary = study.select("summary", protocol=own, model=model)
    if summary.test_score.isna().all():
        return ""
    if spread := number(study.select("results", protocol=own, model=model).test_score.std()):
        text += f" ± {spread}"
    return text if summary.could_be_best.item() else f"{text}†"


def _wilcoxon(run: Run, protocol: str, ranking: Ranking) -> Table:
    models = ranking.mean_ranks.index
    columns = {"p": ranking.p_values}
    caption = f"Wilcoxon’s signed-rank test over the data sets{under(run, protocol)}."
    if len(models) > 2:
        columns["Adjusted p"] = ranking.p_adjusted
        caption += (
            " A pair clearly differs if its adjusted p is below 0.05. That is Holm’s over all "
            "pairs, and at least Friedman’s p."
        )
    rows = [
        [
            run.label(a),
            run.label(b),
            f"{ranking.count_wins(a, b)}/{ranking.count_wins(b, a)}",
            *(p_value(p_values.loc[a, b]) for p_values in columns.values()),
        ]
        for a, b in combinations(models, 2)
    ]
    header = ["Model", "Against", "Sets ahead/behind", *columns]
    return Table(f"wilcoxon_{protocol}", caption, header, rows)


def _wins(run: Run, protocol: str) -> Table:
    complete = get_data_set_scores(run, protocol).dropna(axis=1)
    margins = run.select("suite", protocol=protocol).groupby("dataset").margin.first()

    def tally(a: str, b: str) -> str:
        if a == b:
            return ""
        wins, ties, losses = wins_ties_losses(complete, margins[complete.index], a, b)
        return f"{wins}/{ties}/{losses}"

    rows = [[run.label(a), *(tally(a, b) for b in complete)] for a in complete]
    caption = (
        f"Wins/ties/losses of each row’s model against each column’s{under(run, protocol)}. "
        "A difference within the practical margin is a tie."
    )
    return Table(f"wins_{protocol}", caption, ["Model", *map(run.label, complete)], rows)
