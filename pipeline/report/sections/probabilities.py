"""How far the winner's probabilities can be taken at their word."""

from functools import partial

import numpy as np
import pandas as pd

from pipeline.data.dataset import are_unbalanced
from pipeline.report import plots
from pipeline.report.content import About, Block, Figure, Section, number
from pipeline.report.sections.curves import build_precision_recall_figures
from pipeline.runs.folder import StudyRun

MOST_BINS = 10
BIN_ROWS = 30


def probabilities(run: StudyRun) -> Section:
    title = "The winner’s probabilities"
    rows = run.select("probabilities")
    source = (
        "It has none of its own, so its scores are calibrated into probabilities; each fold is "
        "shown as the other folds calibrate it."
    )
    if rows.empty:
        rows = run.select("predictions", protocol=run.main_protocol, model=run.winner)
        source = "These are its probabilities for the test rows of all splits."
    if not run.classes or run.info.models[run.winner].is_blind:
        return Section(title, [])
    chances = rows[[f"score_{k}" for k in range(len(run.classes))]].to_numpy(float)
    if chances.min() < 0 or not np.allclose(chances.sum(axis=1), 1, atol=1e-4):
        return Section(title, [])  # decision values, from a run that made no probabilities of them
    truth = pd.Index(run.classes).get_indexer(rows.truth)
    blocks: list[Block] = [source, _calibration(run, truth, chances, rows.row.nunique())]
    counts = np.array([count for _, count in run.info.data.classes])
    if are_unbalanced(counts):
        blocks += build_precision_recall_figures(run, counts.argsort(kind="stable")[:-1].tolist())
    return Section(title, blocks)


def _calibration(run: StudyRun, truth: np.ndarray, chances: np.ndarray, distinct: int) -> Figure:
    if len(run.classes) == 2:
        said = chances[:, 1]
        happened = truth == 1
        subject = f"of “{run.classes[1]}”"
    else:
        said = chances.max(axis=1)
        happened = truth == chances.argmax(axis=1)
        subject = "of its likeliest class"
    count = int(np.clip(distinct // BIN_ROWS, 2, MOST_BINS))
    edges = np.unique(np.quantile(said, np.arange(1, count) / count))
    pairs = pd.DataFrame({"said": said, "happened": happened}).groupby(edges.searchsorted(said))
    bins = pairs.mean().assign(share=pairs.size() / len(said))
    gap = ((bins.said - bins.happened).abs() * bins.share).sum()
    caption = (
        f"Calibration of {run.label(run.winner)}: its probability {subject} against how often that "
        f"came true, in {len(bins)} groups of rows. On the diagonal, it means what it says; the "
        f"mean gap is {number(gap)}."
    )
    points = ", ".join(f"{row.said:.2f} and {row.happened:.2f}" for row in bins.itertuples())
    alt = f"Probabilities given, and the shares that came true: {points}."
    draw = partial(plots.calibration, bins=bins)
    about = About(run.winner, run.main_protocol, "calibration")
    return Figure("calibration", caption, draw, (5.2, 3.6), about, alt)
