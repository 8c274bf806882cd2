from functools import partial

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure as Canvas

from pipeline.report import plots
from pipeline.report.content import Figure
from pipeline.report.style import COLORS, render

RANKS = pd.Series({"a": 1.25, "{b}": 2.0, "$c$": 2.75, "d": 4.0})


def make_p_values(distance):
    """Return p-values that separate the models whose ranks are over `distance` apart."""
    is_close = np.abs(np.subtract.outer(RANKS.to_numpy(), RANKS.to_numpy())) <= distance
    return pd.DataFrame(np.where(is_close, 0.06, 0.04), RANKS.index, RANKS.index)


@pytest.mark.parametrize(
    ("distance", "spans"),
    [(0.5, []), (0.75, [(1.25, 2.0), (2.0, 2.75)]), (1.6, [(1.25, 2.75), (2.75, 4.0)])],
)
def test_bars_join_the_models_that_do_not_differ(distance, spans):
    canvas = Canvas()
    plots.critical_difference(canvas, RANKS, make_p_values(distance))
    axes = canvas.axes[0]
    bars = [line.get_xdata() for line in axes.lines if line.get_color() == COLORS[0]]
    assert sorted((min(bar), max(bar)) for bar in bars) == spans
    labels = {text.get_text().strip() for text in axes.texts}
    assert labels == {"a (1.25)", "{b} (2.00)", "$c$ (2.75)", "d (4.00)"}


def test_the_diagram_leaves_no_window_and_no_setting_behind():
    before = pyplot.get_fignums(), matplotlib.rcParams.copy()
    draw = partial(plots.critical_difference, ranks=RANKS, p_adjusted=make_p_values(1.0))
    assert render(Figure("ranks", "", draw, (7.2, 2.4)))["png"].startswith(b"\x89PNG")
    assert pyplot.get_fignums() == before[0]
    assert matplotlib.rcParams.copy() == before[1]


def test_a_confusion_matrix_prints_counts_and_shades_shares():
    classes = ["common", "rare", "absent"]
    counts = pd.DataFrame([[900, 100, 0], [1, 3, 0], [0, 0, 0]], classes, classes)
    canvas = Canvas()
    plots.confusion(canvas, counts, "")
    axes = canvas.axes[0]
    shares = [[0.9, 0.1, 0], [0.25, 0.75, 0], [0, 0, 0]]
    np.testing.assert_allclose(axes.collections[0].get_array(), shares)
    assert [int(text.get_text()) for text in axes.texts] == counts.to_numpy().ravel().tolist()
