"""The answer gives the clause of the selection rule that applied, with this run's numbers."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from pipeline.analysis.advice import Choice
from pipeline.report.sections.advice import win_or_tie
from pipeline.runs.folder import StudyRun
from pipeline.runs.manifest import ModelEntry, Winner

MARGIN = 0.01
MODELS = {
    "blend": ModelEntry(label="Blend", is_blend=True),
    "forest": ModelEntry(label="Forest"),
    "svm": ModelEntry(label="SVM"),
    "linear": ModelEntry(label="Linear", is_simple=True),
}
HALF_WIDTHS = np.array([0, 0.025, 0.005, 0.02])  # of each model's difference from the blend


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        (
            [0.80, 0.815, 0.79, 0.7],
            "Forest scores 0.015 better (95 % interval −0.010 to 0.040); a single model replaces "
            "Blend only if it is clearly better, or better by more than 0.03.",
        ),
        (
            [0.80, 0.815, 0.812, 0.7],
            "Forest scores 0.003 better, but SVM beats Blend more surely: the 95 % interval of "
            "that difference starts at +0.007, against −0.010.",
        ),
        (
            [0.80, 0.79, 0.79, 0.796],
            "Blend scores 0.004 better, which is within the margin of 0.01, and Linear is simpler.",
        ),
        ([0.80, 0.79, 0.79, 0.7], "Blend has the best mean test score."),
    ],
)
def test_the_reason_matches_the_selection_rule(scores, expected):
    scores = np.array(scores)
    names = list(MODELS)
    simplicity = np.array([int(entry.is_simple) for entry in MODELS.values()])
    choice = Choice(simplicity, np.full(len(names), True), MARGIN, HALF_WIDTHS)
    winner = Winner(protocol="grouped", model=names[choice.pick(scores)], by="test")
    differences = scores[0] - scores
    comparisons = pd.DataFrame(
        {
            "protocol": "grouped",
            "model_a": "blend",
            "model_b": names,
            "ci_low": differences - HALF_WIDTHS,
            "ci_high": differences + HALF_WIDTHS,
        }
    )
    manifest = SimpleNamespace(models=MODELS, winner=winner, margin=MARGIN)
    run = StudyRun(Path(), manifest, {"comparisons": comparisons[1:]})
    summary = pd.DataFrame({"test_score": scores, "splits": 10, "could_be_best": True}, names)

    (line,) = win_or_tie(run, summary.sort_values("test_score", ascending=False))
    assert line.endswith(expected)
