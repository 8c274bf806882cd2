"""The figures' fonts."""

import hashlib
import io
from dataclasses import replace
from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager

from pipeline.files import write_whole

FONT = "DejaVu Sans"
SLIM = "DejaVu Sans Slim"
# Latin, Greek, dashes, quotes, subscripts and − √ ∞ ≈ ≤ ≥. None of these needs shaping.
COMMON = [
    *range(0x20, 0x7F), *range(0xA0, 0x100), *range(0x391, 0x3CA), *range(0x2010, 0x2027),
    *range(0x2080, 0x208A), 0x2212, 0x221A, 0x221E, 0x2248, 0x2264, 0x2265,
]  # fmt: skip
WIDE_FONTS = [
    "Noto Sans CJK JP", "Noto Sans CJK SC", "Noto Sans CJK TC", "WenQuanYi Zen Hei",
    "Arial Unicode MS", "Hiragino Sans", "Microsoft YaHei", "Malgun Gothic", "Noto Sans",
]  # fmt: skip


@cache
def families() -> list[str]:
    """Each letter comes from the first of these that has it."""
    installed = set(font_manager.get_font_names())
    wide = [font for font in WIDE_FONTS if font in installed]

    slim = font_manager.FontEntry(fname=str(_slim_font()), name=SLIM, size="scalable", weight=400)
    fonts = font_manager.fontManager.ttflist
    styled = [f for f in fonts if f.name == FONT and (f.weight, f.style) != (400, "normal")]
    fonts += [slim, *(replace(font, name=SLIM) for font in styled)]  # bold and italic stay whole
    return [SLIM, FONT, *wide[:1]]


def _slim_font() -> Path:
    """The common letters alone. A PDF embeds the letters that it uses, and cutting them out of the
    whole font takes as long as the rest of a figure."""
    whole = Path(matplotlib.get_data_path()) / "fonts" / "ttf" / "DejaVuSans.ttf"
    version = hashlib.sha256(whole.read_bytes() + repr(COMMON).encode()).hexdigest()[:16]
    path = Path(matplotlib.get_cachedir()) / f"kernel-study-{version}.ttf"
    if not path.is_file():
        from fontTools import subset

        options = subset.Options(legacy_kern=True, glyph_names=True, notdef_outline=True)
        options.drop_tables += ["GSUB", "GPOS", "GDEF", "MATH", "FFTM"]
        font = subset.load_font(str(whole), options)
        subsetter = subset.Subsetter(options)
        subsetter.populate(unicodes=COMMON)
        subsetter.subset(font)

        for record in font["name"].names:
            if record.nameID == 6:  # its PostScript name, which tells a PDF's fonts apart
                record.string = SLIM.replace(" ", "")

        content = io.BytesIO()
        font.save(content)
        write_whole(path, content.getvalue())
    return path
