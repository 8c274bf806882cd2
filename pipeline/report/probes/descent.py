"""The path of gradient descent."""

from pipeline.probes.descent import TABLE
from pipeline.report.content import Block, Section, Table, number
from pipeline.report.figures import line_figure
from pipeline.runs.folder import StudyRun


def section(run: StudyRun) -> Section:
    path = run.select(TABLE, protocol=run.main_protocol, repeat=0)
    if path.empty:
        return Section("Gradient descent", [])

    rate = path.rate.iloc[0]
    path = path.set_index("epoch")
    loss = "penalised log loss (C = 1)" if run.classes else "mean squared error"
    blocks: list[Block] = []
    if path.diverged.any():
        blocks.append(
            f"Gradient descent diverged by epoch {path.diverged.idxmax():,} at rate {rate:g}."
        )
    if not path.diverged.all():
        series = {"Gradient descent": path.loss, "Direct solver": path.solver_loss}
        caption = (
            f"Training {loss} of full-batch gradient descent at rate {rate:.3g}, and the "
            f"optimum (first {run.main_protocol} split)."
        )
        blocks.append(line_figure("descent", caption, series, "Epoch", "Loss", log_x=10))

    names = {"loss_gap": "Loss above the optimum", "distance": "Distance to the optimum"}
    if not run.classes:
        names |= {"r2": "Test R²", "solver_r2": "Least squares’ R²"}
    rows = []
    for epoch, row in path[path.listed].iterrows():
        cells = ["diverged" if row.diverged else number(row[name]) for name in names]
        rows.append([f"{epoch:,}", *cells])
    caption = "The same path. The distance is relative to the length of the optimum’s weights."
    blocks.append(Table("descent", caption, ["Epoch", *names.values()], rows))
    return Section("Gradient descent", blocks)
