"""A gate's challenger must be declared, or be the only column that could be one."""

import re
from collections import Counter

from pipeline.comparing.ambiguity import MAX_LISTED_READINGS, AmbiguityError, Reading
from pipeline.comparing.choosing import Models
from pipeline.comparing.columns import Cells, ModelColumns
from pipeline.config.settings import Settings
from pipeline.errors import StudyError, listing

MODEL_WORDS = {"old", "new", "baseline", "champion", "challenger", "candidate"}
WORD = re.compile(r"[^\W\d_]+")


def check_challenger(
    models: Models, others: Models, all_cells: list[Cells], has_classes: bool, settings: Settings
) -> None:
    """Raise an error if `require` could be met by a column that is not the intended challenger.

    `others` are further columns that could be a model, although they do not look like one.
    """
    if settings.require not in ("better", "not_worse") or settings.compare.models:
        return
    challengers = others | models
    baseline_name = settings.baseline
    if baseline_name not in challengers:
        return
    baseline = challengers.pop(baseline_name)
    if len(all_cells) == 1:
        _check_all_readable(baseline.cells)
    if not challengers:
        return

    problem = f"{listing(challengers)} could meet require={settings.require}, but may be no model"
    if len(all_cells) > 1:
        for model in challengers.values():
            if model.columns != baseline.columns:
                _check_all_readable(model.cells)
        # Each block is one model's, unless it has several candidates or another form than the rest.
        counts = Counter(model.cells for model in [baseline, *challengers.values()])
        column_sets = {tuple(model.columns) for model in challengers.values()}
        is_proved = len(column_sets) == 1 and all(counts[cells] == 1 for cells in all_cells)
    else:
        first, *rest = challengers.values()
        kinds = {model.describe_values(has_classes)[-1] for model in (baseline, first)}
        is_proved = not rest and len(kinds) == 1
        if is_proved and (alternatives := _list_alternatives(first, baseline)):
            is_proved = False
            problem += f" (if the challenger is {listing(alternatives)}, check its values)"
    if is_proved:
        return

    readings: list[Reading] = [{"compare.models": [baseline_name, name]} for name in challengers]
    if len(challengers) > 1:  # with many, it is the likeliest reading, and must not be cut off
        index = 0 if len(challengers) > MAX_LISTED_READINGS / 2 else len(readings)
        readings.insert(index, {"compare.models": [baseline_name, *challengers]})
    raise AmbiguityError(problem, readings)


def _check_all_readable(cells: Cells) -> None:
    if unreadable := list(filter(cells.is_unreadable, cells.names)):
        raise StudyError(
            f"{listing(map(repr, unreadable))} may be the challenger, but has no usable "
            "predictions; correct it, or name the baseline and its challenger with models=[a,b]"
        )


def _list_alternatives(challenger: ModelColumns, baseline: ModelColumns) -> list[str]:
    """Return the other columns that are named like a model, or all if `challenger` is not.

    The values of a broken model, such as percentages or misspelt labels, look like a feature's.
    """
    cells = baseline.cells
    taken = {*challenger.columns, *baseline.columns}
    remaining = [name for name in cells.names if name not in taken and not cells.is_an_id(name)]
    model_words = MODEL_WORDS.union(*(WORD.findall(name.lower()) for name in baseline.columns))

    def is_named_like_model(column: str) -> bool:
        return not model_words.isdisjoint(WORD.findall(column.lower()))

    if any(map(is_named_like_model, challenger.columns)):
        return list(filter(is_named_like_model, remaining))
    return remaining
