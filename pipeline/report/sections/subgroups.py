"""Each model's scores within the values of the columns that `by` lists."""

from pipeline.report.content import Block, Section, Table, interval, number, shown_with_interval
from pipeline.report.figures import interval_figure
from pipeline.report.selection import describe_selection, select_listed_models
from pipeline.runs.folder import JudgedRun


def subgroups(run: JudgedRun) -> Section:
    blocks: list[Block] = []
    scores = run.select("subgroups")
    by_column = scores[scores.model.isin(select_listed_models(run))].groupby("column", sort=False)
    for place, (column, lines) in enumerate(by_column, 1):
        lines = shown_with_interval(
            lines.rename(columns={"value": "label"}), "test_score", "ci", run.metric
        )
        scope = f"within each value of {column}, with 95 % intervals, over all test rows"
        own = lines[lines.model == run.winner].dropna(subset="value")
        if len(own):
            caption = f"Test {run.metric.label} of {run.label(run.winner)} {scope}."
            own = own.sort_values("value", ascending=False, kind="stable")
            axis = f"{run.metric.label} by {column}"
            blocks.append(interval_figure(f"subgroups_{place}", caption, own, axis))

        header = [column, "Model", "Rows", f"Test {run.metric.label}", "95 % interval"]
        rows = [
            [
                row.label,
                run.label(row.model),
                f"{row.rows:,}",
                number(row.value),
                interval(row.low, row.high),
            ]
            for row in lines.itertuples()
        ]
        caption = f"Test {run.metric.label} {scope}.{describe_selection(run, 'subgroups.csv')}"
        table = Table(f"subgroups_{place}", caption, header, rows)
        is_one_model = len(run.info.models) == 1
        blocks.append(table if is_one_model else Section(f"All models by {column}", [table]))
    return Section("Scores by group", blocks, is_open=True)
