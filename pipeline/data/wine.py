"""Wine Quality's colour, which UCI gives as a column of one table."""

from dataclasses import replace

from pipeline.config.settings import DataSettings
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, listing

UCI_ID = 186
COLOUR = "color"


def by_colour(table: RawTable, settings: DataSettings) -> RawTable:
    """UCI's wines of `data.color`, or all with their colour as a feature."""
    # UCI gives the colour the role Other, yet it is a fair feature.
    column = table.column(COLOUR, "data.color")
    table = replace(table, not_features=[name for name in table.not_features if name != column])
    if settings.color is None:
        return table
    chosen = table.cells[column] == settings.color.lower()
    if not chosen.any():
        raise StudyError(f"data.color must be one of {listing(table.cells[column].unique())}")
    return replace(table, cells=table.cells[chosen].drop(columns=column))
