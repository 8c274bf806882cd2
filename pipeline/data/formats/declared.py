"""The types and targets that a source declares beside its cells."""

import pandas as pd

from pipeline.data.formats.values import MISSING, has_merged_integers
from pipeline.data.table import RawTable


def numbers(text: pd.Series) -> pd.Series:
    """Where the cells contradict their declared type, they stay text and decide for themselves."""
    if has_merged_integers(text.str.strip()):
        return text
    is_missing = text.str.strip().str.lower().isin(["", *MISSING])
    try:
        return text.mask(is_missing).astype(float)
    except ValueError:
        return text


def set_targets(table: RawTable, targets: list[str]) -> None:
    """No target is a feature for another. Of several, the user picks one."""
    table.not_features += [name for name in targets if name not in table.not_features]
    if len(targets) == 1:
        table.target = targets[0]
