"""All models side by side, their differences, and the audit of repeated rows."""

import pandas as pd

from pipeline.analysis.audit import leak_audit, leaky_protocol, twins_per_split
from pipeline.analysis.comparisons import uses_bonferroni
from pipeline.metrics import Metric, reported_metrics
from pipeline.metrics.known import KNOWN
from pipeline.report.content import (
    Block,
    Section,
    Table,
    format_margin,
    in_words,
    interval,
    number,
    p_value,
    point_text,
    shown_with_interval,
)
from pipeline.report.selection import describe_selection, is_abridged, select_listed_models
from pipeline.report.terms import under
from pipeline.runs.folder import JudgedRun, StudyRun


def all_models(run: StudyRun) -> Section:
    others = [protocol for protocol in run.protocols if protocol != run.main_protocol]
    blocks: list[Block] = [scores_table(run, run.main_protocol)]
    blocks += [Section(f"On {name} splits", [scores_table(run, name)]) for name in others]
    blocks += differences(run, [_method(run)])
    blocks.append(
        Section("Best parameters, and the saved model", [_best_points(run), *_final(run)])
    )
    return Section("All models", blocks, is_open=True)


def differences(run: JudgedRun, method: list[Block]) -> list[Block]:
    if run.select("comparisons", protocol=run.main_protocol).empty:
        return []
    title = "Differences between models"
    if len(run.info.models) == 2:
        tables = [_tabulate_only_pair(run, protocol) for protocol in run.protocols]
        return [*tables, *method]

    protocols = [] if is_abridged(run) else run.protocols
    pairs = [_all_pairs(run, p, run.select("comparisons", protocol=p)) for p in protocols]
    return [*_against_baseline(run), Section(title, [_standings(run), *method, *pairs])]


def other_metrics(run: JudgedRun) -> dict[str, str]:
    """The titles of the reported ones, but for the run's own."""
    reported = reported_metrics(len(run.classes))
    others = (name for name, metric in reported.items() if metric.name != run.metric.name)
    titles = {name: _column_title(name, reported) for name in others}
    return {name: title[0].upper() + title[1:] for name, title in titles.items()}


def _final(run: StudyRun) -> list[str]:
    if (final := run.info.final) is None or final.problem:
        return []
    point = point_text(pd.Series(final.point), list(final.point))
    rows = f"all {final.rows:,} rows"
    if final.rows < run.info.rows:
        rows = f"a sample of {final.rows:,} from all rows"
    line = f"The saved model is {run.label(run.winner)}, tuned and fitted once more on {rows}"
    if run.info.models[run.winner].is_blend:
        weights = [f"{weight} for {run.label(member)}" for member, weight in final.point.items()]
        point = f"its weights are {in_words(weights)}"
    line += f": {point}." if point else "."
    return [line if final.converged else f"{line} That fit did not converge."]


def _method(run: StudyRun) -> str:
    if run.info.repeats == 1:
        return (
            "With one split, the intervals come from its test rows. They leave out how much the "
            "models would change with other training rows; raise split.repeats to include that."
        )
    if run.info.protocols[run.main_protocol].rotates:
        return (
            "The test set rotates through the rows. A difference takes its variance from the "
            "models’ results on the same rows, with no credit for testing a row again."
        )
    return "The intervals allow for the rows that splits share (Nadeau and Bengio’s correction)."


def scores_table(run: StudyRun, protocol: str) -> Table:
    summary = run.select("summary", protocol=protocol)
    metric = run.metric
    reported = reported_metrics(len(run.classes))
    # The search's metric leads.
    lead = next((name for name, each in reported.items() if each.name == metric.name), None)
    others = other_metrics(run)
    title = _column_title(lead, reported) if lead else metric.label
    header = ["Model", f"CV {title}", f"Test {title}", *others.values()]
    rows = [
        [run.label(row.model), *map(number, metric.shown(row[["cv_mean", "test_score"]]))]
        + [number(row[f"test_{name}"]) for name in others]
        for _, row in summary.iterrows()
    ]
    lowest = [metric.is_error] * 2 + [reported[name].is_error for name in others]
    if run.info.show_times:
        header += ["Fit (ms)", "Predict (ms)"]
        times = run.select("timings", protocol=protocol).groupby("model")
        seconds = times[["fit_seconds", "predict_seconds"]].median()
        for cells, model in zip(rows, summary.model, strict=True):
            cells += [f"{1000 * value:.2f}" for value in seconds.loc[model]]
    splits = run.select("splits", protocol=protocol)["repeat"].nunique()
    basis = "on one split" if splits == 1 else f"mean of {splits:,} splits"
    caption = f"All models under the {protocol} protocol, {basis}."
    if (summary.splits < summary.splits.max()).any():
        caption += " A model without a result on some splits has the mean of the others."
    if len(run.classes) == 2:
        caption += f" The positive class is “{run.classes[1]}”."
    elif run.classes:
        caption += " Precision, recall, F1 and ROC AUC are means over classes."
    table = Table(f"models_{protocol}", caption, header, rows)
    table.in_terminal = protocol == run.main_protocol
    for column, is_lowest in enumerate(lowest, 1):
        table.embolden_best(column, is_lowest)
    return table


def _column_title(column: str, reported: dict[str, Metric]) -> str:
    """Without a word on averaging over classes, which the caption has."""
    return Metric(column).label if column in KNOWN else reported[column].label


def _all_pairs(run: JudgedRun, protocol: str, pairs: pd.DataFrame) -> Table:
    header = ["Model", "Minus", "Difference", "95 % interval", "Adjusted p"]
    header.append(f"P(within ±{format_margin(run.info.margin)})")
    rows = [
        [
            *(run.label(pair.model_a), run.label(pair.model_b)),
            *(number(pair.value, "+"), interval(pair.low, pair.high)),
            *(p_value(pair.p_adjusted), p_value(pair.p_within_margin)),
        ]
        for pair in shown_with_interval(pairs, "difference", "ci", run.metric).itertuples()
    ]
    caption = (
        f"Differences in test {run.metric.label}{under(run, protocol)}. The p-values "
        "are adjusted for all pairs of models (Holm); the intervals are not."
    )
    return Table(f"comparisons_{protocol}", caption, header, rows)


def _tabulate_only_pair(run: JudgedRun, protocol: str) -> Table:
    """Return the difference of two models, which needs no adjustment. A baseline is subtracted."""
    pair = run.select("comparisons", protocol=protocol)
    if (pair.model_a == run.info.baseline).any():
        pair = pair.assign(
            model_a=pair.model_b,
            model_b=pair.model_a,
            difference=-pair.difference,
            ci_low=-pair.ci_high,
            ci_high=-pair.ci_low,
        )
    table = _all_pairs(run, protocol, pair)
    table.caption = f"The difference in test {run.metric.label}{under(run, protocol)}."
    table.header[table.header.index("Adjusted p")] = "p"
    table.in_terminal = run.info.baseline is not None and protocol == run.main_protocol
    return table


def _standings(run: JudgedRun) -> Table:
    summary = run.select("summary", protocol=run.main_protocol)
    summary = summary[summary.model.isin(select_listed_models(run))]
    summary = summary.sort_values("lead", ascending=False, kind="stable")
    rows = [
        [
            *(run.label(row.model), number(row.value, "+"), interval(row.low, row.high)),
            "yes" if row.could_be_best else "no",
        ]
        for row in shown_with_interval(summary, "lead", "lead", run.metric).itertuples()
    ]
    caption = (
        f"Each model’s test {run.metric.label} minus that of the best of the others"
        f"{under(run, run.main_protocol)}. The intervals allow for all its rivals "
        f"({_name_adjustment(run, 'Hsu')}).{describe_selection(run)}"
    )
    return Table(
        "winner", caption, ["Model", "Difference", "95 % interval", "Could be the best"], rows
    )


def _against_baseline(run: JudgedRun) -> list[Block]:
    leads = run.select("baseline", protocol=run.main_protocol)
    if run.info.baseline is None or leads.empty:
        return []
    leads = leads[leads.model.isin(select_listed_models(run))]
    if is_abridged(run):
        leads = leads.sort_values("difference", ascending=False, kind="stable")
    rows = [
        [
            run.label(row.model),
            number(row.value, "+"),
            interval(row.low, row.high),
            p_value(row.p_adjusted),
        ]
        for row in shown_with_interval(leads, "difference", "ci", run.metric).itertuples()
    ]
    caption = (
        f"Each model’s test {run.metric.label} minus that of the baseline, "
        f"{run.label(run.info.baseline)}{under(run, run.main_protocol)}. The intervals and "
        f"p-values allow for all these comparisons ({_name_adjustment(run, 'Dunnett')})."
        f"{describe_selection(run, 'baseline.csv')}"
    )
    header = ["Model", "Difference", "95 % interval", "Adjusted p"]
    return [Table("baseline", caption, header, rows, in_terminal=True)]


def _name_adjustment(run: JudgedRun, simulated: str) -> str:
    return "Bonferroni" if uses_bonferroni(run) else simulated


def _best_points(run: StudyRun) -> Table:
    first = run.select("results", repeat=0)
    texts = {
        (row.model, row.protocol): point_text(row, run.axes(row.model))
        for _, row in first.iterrows()
    }
    rows = [
        [run.label(model), *(texts.get((model, protocol), "") for protocol in run.protocols)]
        for model in first.model.unique()
        if run.axes(model)
    ]
    caption = "Each model’s best grid point on the first split, by protocol."
    return Table("best_points", caption, ["Model", *run.protocols], rows)


def audit(run: StudyRun) -> Section:
    data = run.info.data
    title = "Repeated rows"
    if not data.repeated_rows:
        return Section(title, ["No row has the same features as another."])
    text = (
        f"Of {data.rows:,} rows, {data.repeated_rows:,} repeat the features of an earlier "
        f"row; {data.conflicting_rows:,} of those belong to sets of equal rows whose targets "
        "disagree. "
    )
    leaky = leaky_protocol(run)
    if leaky is None:
        text += "Equal rows stayed on one side of every split. To measure their effect on "
        return Section(title, [text + "the scores, run with split.protocols=[random,grouped]."])
    with_twin, tested = twins_per_split(run, leaky)
    text += (
        f"Under the {leaky} protocol, {with_twin:.0f} of {tested:.0f} test rows have a twin in "
        "training on average."
    )
    scores = leak_audit(run, leaky)
    merit = "Accuracy" if run.classes else "MAE"
    protocols = scores.columns.intersection(run.protocols)
    scores[protocols] = run.metric.shown(scores[protocols])
    names = {"with_twin": f"{merit} with a twin", "without_twin": f"{merit} without"}
    header = ["Model", *(names.get(column, column) for column in scores.columns)]
    rows = [[run.label(model), *map(number, row)] for model, row in scores.iterrows()]
    caption = (
        f"Test {run.metric.label} under each protocol, and under {leaky}, test "
        "rows with a twin in training against the rest."
    )
    return Section(title, [text, Table("audit", caption, header, rows)])
