"""The figures' common look, and rendering one as PNG and PDF."""

import io
import warnings
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.rcsetup import cycler
from matplotlib.text import Text
from matplotlib.ticker import NullFormatter

from pipeline.escaping import escape_control_characters, escape_single_line
from pipeline.report.content import Figure, shortened
from pipeline.report.fonts import families

# Okabe and Ito's colours, which colour-blind readers can tell apart, and three more.
COLORS = [
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999",
    "#882255", "#332288",
]  # fmt: skip
MARKERS = "osD^vP<>Xh"
PROTOCOL_COLORS = {
    "grouped": COLORS[0],
    "random": COLORS[1],
    "blocked": COLORS[2],
    "time": COLORS[3],
    "fixed": COLORS[8],
}


@cache
def _settings() -> dict[Any, Any]:
    return {
        "font.family": families(),
        "font.size": 9,
        "axes.titlesize": 9.5,
        "legend.fontsize": 8,
        "legend.frameon": False,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=COLORS),
        "lines.markersize": 4,
        "lines.linewidth": 1.4,
        "text.parse_math": False,  # a label such as $x$ is text
        "text.usetex": False,
        "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    }


def look() -> str:
    """All that a figure's files depend on, beside the figure and our code."""
    keys = sorted(set(matplotlib.rcParams) - {"backend"})  # asking for that one would choose it
    with matplotlib.rc_context(_settings()):
        return repr([matplotlib.__version__, [(key, matplotlib.rcParams[key]) for key in keys]])


def render(figure: Figure) -> dict[str, bytes]:
    """The figure's files, by extension."""
    png = io.BytesIO()
    pdf = io.BytesIO()
    layout = ConstrainedLayoutEngine()
    with matplotlib.rc_context(_settings()), warnings.catch_warnings(action="ignore"):
        canvas = Canvas(figsize=figure.size, layout=layout)
        FigureCanvasAgg(canvas)
        figure.draw(canvas)
        # Tick labels are regenerated at each draw, so `short_labels` escapes those.
        for text in canvas.findobj(Text):
            text.set_text(escape_control_characters(text.get_text()))
        # Laid out once, and not again for each format.
        layout.execute(canvas)
        canvas.set_layout_engine(None)
        canvas.savefig(png, format="png", dpi=200, pil_kwargs={"compress_level": 3})
        canvas.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return {"png": png.getvalue(), "pdf": pdf.getvalue()}


def log_x_axis(axes: Axes, base: int) -> None:
    """A log axis with plain numbers, since mathematical text is switched off."""
    axes.set_xscale("log", base=base)
    axes.xaxis.set_major_formatter(lambda x, _: f"{x:,.0f}" if x >= 1 else f"{x:.3g}")
    axes.xaxis.set_minor_formatter(NullFormatter())


def _shared_start(one: str, other: str) -> int:
    differences = (k for k, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def short_labels(texts: Iterable[str], most: int = 32) -> list[str]:
    """Shorter texts that still differ. Where the starts are alike, the part that differs stays."""
    whole = [" ".join(escape_single_line(text).split()) for text in texts]
    labels = []
    for k, text in enumerate(whole):
        others = whole[:k] + whole[k + 1 :]
        shared = max((_shared_start(text, other) for other in others), default=0)
        if len(text) <= most or shared < most - 1:
            labels.append(shortened(text, most))
            continue

        head = most // 3
        room = most - head - 1
        start = min(shared - room // 3, len(text) - room)
        labels.append(f"{text[:head]}…{shortened(text[start:], room)}")

    counts = Counter(labels)
    return [label if counts[label] == 1 else f"{label} #{k}" for k, label in enumerate(labels, 1)]
