"""Where tables come from: the project, scikit-learn, UCI or the user's file."""

import hashlib

import pandas as pd

from pipeline.config.settings import DataSettings, FileFormat
from pipeline.data import wine
from pipeline.data.formats import stata
from pipeline.data.formats.reading import Wanted, read_table
from pipeline.data.table import RawTable
from pipeline.data.uci import load_uci
from pipeline.errors import StudyError
from pipeline.files import BUNDLED, path_of


def load_table(settings: DataSettings) -> RawTable:
    if settings.path is not None and settings.source != "file":
        raise StudyError("data.path needs data=file")
    if settings.source == "frame":
        raise StudyError("this study ran on a DataFrame; pass that to pipeline.run again")
    loaders = {"shipped": _shipped, "sklearn": _from_sklearn, "uci": _uci, "file": _file}
    return loaders[settings.source](settings)


def _uci(settings: DataSettings) -> RawTable:
    table = load_uci(settings)
    has_colours = settings.id == wine.UCI_ID or settings.color is not None
    return wine.by_colour(table, settings) if has_colours else table


def _file(settings: DataSettings) -> RawTable:
    if settings.path is None:
        raise StudyError("data=file needs data.path and data.target")
    expected = [settings.target] if settings.target else []
    return stata.with_labels(read_table(path_of(settings.path), settings, Wanted(expected)))


def _shipped(settings: DataSettings) -> RawTable:
    """The named files, stacked. With several, their keys are the wines' colours."""
    folder = BUNDLED / "data"
    checksums = (folder / "SHA256SUMS").read_text(encoding="utf-8")
    frames = []
    for key, name in settings.files.items():
        if f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}" not in checksums:
            raise StudyError(f"{folder / name} does not match its hash; restore the original file")
        cells = read_table(folder / name, FileFormat(), Wanted()).cells
        frames.append(cells.assign(**{wine.COLOUR: key}) if len(settings.files) > 1 else cells)
    return RawTable.of_frame(pd.concat(frames), settings.name or "the data")


def _from_sklearn(settings: DataSettings) -> RawTable:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{settings.loader}")(as_frame=True)
    return RawTable.of_frame(bunch.data.assign(target=bunch.target_names[bunch.target]), "the data")
