"""The target column as classes or as numbers."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from unicodedata import normalize

import numpy as np
import pandas as pd

from pipeline.config.settings import DataSettings, FileFormat
from pipeline.config.types import Task
from pipeline.data.amounts import MOST_CLASSES, infer_task, is_continuous
from pipeline.data.columns import Column
from pipeline.data.formats import values
from pipeline.data.later import Reading, later_cells, read_later_columns
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, listing, suggestion
from pipeline.facts import notes as noted

RARE = 0.2  # of the rows, at most, are dropped unasked for being in classes too small to split
MAX_UNLABELLED_SHARE = 0.2  # a word such as NA on more rows than this may be a class


@dataclass
class Target:
    """One entry for each labelled row, indexed like the table."""

    y: pd.Series  # labels, or numbers for regression
    classes: list[str] | None  # with two, the second is the positive one
    grades: pd.Series | None = None  # the numbers that a threshold was applied to
    notes: list[noted.Note] = field(default_factory=list)
    is_reversed: bool = False  # whether two classes left their sorted order for that, unasked

    def numbered(self) -> np.ndarray:
        """Each row's number, or that of its class. It is -1 for a label that is no class."""
        return pd.Index(self.classes).get_indexer(self.y) if self.classes else self.y.to_numpy()

    @property
    def is_unseen(self) -> np.ndarray:
        return self.numbered() < 0 if self.classes else np.zeros(len(self.y), bool)

    def above(self, other: "Target", keys: list[str]) -> "Target":
        """The rows of both, with each one's key before its index."""
        y = pd.concat([self.y, other.y], keys=keys)
        grades = None if self.grades is None else pd.concat([self.grades, other.grades], keys=keys)
        return replace(self, y=y, grades=grades, notes=self.notes + other.notes)


def read_target(
    table: RawTable,
    column: Column,
    settings: DataSettings,
    task: Task | None,
    features: pd.DataFrame,
    implied_task: Task | None = None,
) -> Target:
    """Without a `task`, numbers that fit both tasks take `implied_task`.

    Without that too, `features`, the table's other numbers, help to tell an amount from codes.
    """
    target = _labelled_rows(table, column, settings, task, features, implied_task)
    if unlabelled := len(table.cells) - len(target.y):
        target.notes.insert(0, noted.Unlabelled(rows=unlabelled))
    return target


def later_target(
    table: RawTable,
    reading: Reading,
    classes: list[str] | None,
    features: list[Column],
    typed: FileFormat | None = None,
) -> Target:
    """A later file's target, in the training file's terms. `features` show its decimal mark."""
    column = reading.target
    cells = later_cells([column], table)[column.name]
    labels = as_classes(cells, classes or [], (typed and typed.missing) or column.missing)
    is_known = labels.isin(classes or [])

    if classes and (reading.threshold is None or is_known.all()):
        target = Target(labels, classes, pd.Series(np.nan, labels.index))
    else:
        others = [other for other in features if other.name != column.name]
        parsed = read_later_columns([replace(column, kind="number"), *others], table, typed)[1]
        numbers = parsed[column.name].dropna()
        y = numbers if reading.threshold is None else _high_or_low(numbers, reading.threshold)
        target = Target(y, classes, numbers)

    if unlabelled := len(table.cells) - len(target.y):
        target.notes.append(noted.Unlabelled(rows=unlabelled, later_file=table.name))
    if target.is_unseen.any():
        target.notes.append(_on_unseen_classes(target, table.name))
    return target


def as_classes(cells: pd.Series, classes: list[str], missing: list[str] | None) -> pd.Series:
    """The labelled cells, spelt as their classes are. Any other label stays as it is."""
    text = values.as_text(cells, [])
    alike = {_plain_label(label): label for label in classes}
    spellings = {cell: alike.get(_plain_label(cell), cell) for cell in text.unique()}
    labels = text.map(spellings | {label: label for label in classes})
    plain = text.map({cell: _plain_label(cell) for cell in text.unique()})
    is_gap = (values.as_text(cells, missing) == "") | (values.as_text(plain, missing) == "")
    return labels[labels.isin(classes) | ~is_gap]


def _plain_label(label: str) -> str:
    """Without its letter case, a final full stop, and the way in which it writes decimals."""
    label = normalize("NFKC", label).lower().removesuffix(".")
    number = re.fullmatch(r"(-?\d+)[.,](\d{1,2})", label)  # three digits may be thousands
    if number is None:
        return label
    return f"{number[1]}.{number[2]}".rstrip("0").removesuffix(".")


def _on_unseen_classes(target: Target, name: str) -> noted.Note:
    unseen = target.y[target.is_unseen]
    labels = unseen.unique().tolist()
    if 2 * len(unseen) > len(target.y):
        raise StudyError(
            f"{len(unseen):,} of the {len(target.y):,} labels in {name} never occur in training: "
            f"{listing(map(repr, labels), 5)}, where it had "
            f"{listing(map(repr, target.classes or []), 5)}; spell them as it did"
        )
    return noted.UnseenLabels(
        file=name, labels=labels, rows=len(unseen), labelled_rows=len(target.y)
    )


def _labelled_rows(
    table: RawTable,
    column: Column,
    settings: DataSettings,
    task: Task | None,
    features: pd.DataFrame,
    implied_task: Task | None,
) -> Target:
    cells = table.cells[column.name]
    regression = task == Task.REGRESSION
    has_class_settings = (
        settings.threshold is not None or settings.positive or settings.min_class_rows
    )
    if task is None and column.kind == "number" and not has_class_settings:
        numbers = column.read(cells, table.place).dropna()
        if implied_task and not is_continuous(numbers):
            regression = implied_task == Task.REGRESSION
        elif _require_task(numbers, features, column.name) == Task.REGRESSION:
            note = noted.TakenAsAmount(column=column.name, values=numbers.nunique())
            return Target(numbers, None, notes=[note])
    if regression or settings.threshold is not None:
        if column.kind != "number" and cells.nunique() > 1:
            needs = "regression" if regression else "data.threshold"
            raise StudyError(f"{needs} needs numbers, but the target {column.name!r} holds words")
        numbers = column.read(cells, table.place).dropna()
        if numbers.nunique() < 2:
            raise StudyError(f"the target {column.name!r} has fewer than two different values")
        if regression or settings.threshold is None:
            return Target(numbers, None)
        return _binarized(numbers, column.name, settings.threshold)
    if column.kind == "number":
        numbers = column.read(cells, table.place).dropna()
        return _numeric_classes(numbers, values.as_text(cells[numbers.index], []), column.name)
    return _text_classes(cells, column)


def _require_task(numbers: pd.Series, features: pd.DataFrame, name: str) -> Task:
    task = infer_task(numbers, features)
    if task is None:
        raise StudyError(
            f"the target {name!r} has {numbers.nunique()} different integers from "
            f"{numbers.min():g} to {numbers.max():g}, which may be class codes or a quantity; set "
            "task=classification or task=regression"
        )
    return task


def finish_classes(target: Target, name: str, settings: DataSettings, fewest_rows: int) -> Target:
    """Drop rare classes if asked, put the positive class second, and check what is left."""
    if target.classes is None:
        return target
    counts = target.y.value_counts()
    notes = list(target.notes)
    can_spare = (counts >= fewest_rows).sum() >= 2 and counts[
        counts < fewest_rows
    ].sum() < RARE * len(target.y)
    fewest = settings.min_class_rows or (fewest_rows if can_spare else 0)
    rare = [label for label in target.classes if counts[label] < fewest]
    if rare:
        notes.append(noted.RareClasses(labels=rare, rows=counts[rare].sum()))
    classes = [label for label in target.classes if label not in rare]
    if len(classes) < 2:
        raise StudyError(
            f"the target {name!r} needs two classes, but has {listing(classes) or 'none'}"
        )
    if len(classes) > MOST_CLASSES:
        raise StudyError(
            f"the target {name!r} has {len(classes)} classes, over the limit of {MOST_CLASSES}; "
            "check data.target, or drop rare classes with data.min_class_rows"
        )
    is_reversed = False
    if (positive := settings.positive) is not None:
        if positive.lower() not in map(str.lower, classes):
            raise StudyError(
                f"data.positive: no class {positive!r}; {suggestion(positive, classes)}"
            )
        classes.sort(key=lambda label: (label.lower() == positive.lower(), label == positive))
    elif len(classes) == 2 and target.grades is None:
        first, second = ((_says_yes(label, classes), -counts[label]) for label in classes)
        is_reversed = bool(first > second)
        classes = classes[::-1] if is_reversed else classes
    return Target(target.y[target.y.isin(classes)], classes, target.grades, notes, is_reversed)


def _says_yes(label: str, classes: list[str]) -> bool:
    """An initial counts only beside its opposite."""
    is_initial = label.lower() in ("y", "t") and values.are_booleans(pd.Series(classes))
    return is_initial or _plain_label(label) in ("yes", "true", "1")


def label_of(number: float) -> str:
    return str(int(number)) if number % 1 == 0 else str(number)


def _binarized(numbers: pd.Series, name: str, threshold: float) -> Target:
    if not numbers.min() < threshold <= numbers.max():
        raise StudyError(
            f"data.threshold={threshold:g} leaves one class: {name!r} runs from "
            f"{numbers.min():g} to {numbers.max():g}"
        )
    labels = _high_or_low(numbers, threshold)
    return Target(
        labels, ["low", "high"], numbers, [noted.Thresholded(column=name, threshold=threshold)]
    )


def _high_or_low(numbers: pd.Series, threshold: float) -> pd.Series:
    return pd.Series(np.where(numbers >= threshold, "high", "low"), index=numbers.index)


def _numeric_classes(numbers: pd.Series, written: pd.Series, name: str) -> Target:
    if is_continuous(numbers):
        raise StudyError(
            f"the target {name!r} looks continuous, with {numbers.nunique()} different values; "
            f"set data.threshold (the median is {numbers.median():g}) or task=regression"
        )
    # Otherwise as written: 01 is not 1.
    labels, notes = _without_stray_full_stops(values.without_point_zero(written))
    classes = list(numbers.groupby(labels).first().sort_values(kind="stable").index)
    return Target(labels, classes, notes=notes)


def _without_stray_full_stops(labels: pd.Series) -> tuple[pd.Series, list[noted.Note]]:
    """Stacked exports may differ by a full stop after each label, as UCI's Adult files do."""
    is_stray = values.has_stray_full_stop(labels)
    if not is_stray.any():
        return labels, []
    note = noted.LabelsWithFullStop(labels=sorted(labels[is_stray].unique()))
    return labels.mask(is_stray, labels.str.removesuffix(".")), [note]


def _text_classes(cells: pd.Series, column: Column) -> Target:
    name = column.name
    missing = column.missing
    text = values.as_text(cells, ["?"] if missing is None else missing)
    text, notes = _without_stray_full_stops(text[text != ""])
    if missing is None:
        # "NA" is North America beside "EU", and a gap beside "yes" and "no".
        doubtful = text.str.lower().isin(values.MISSING)
        others = text[~doubtful].drop_duplicates()
        among_codes = others.str.fullmatch(r"[A-Z]{2}").all() and not others.eq("NO").any()
        for word, count in text[doubtful].value_counts().items():
            if len(others) < 2 or (among_codes and word == "NA"):
                notes.append(noted.DoubtfulLabel(label=word, is_class=True))
            elif count < MAX_UNLABELLED_SHARE * len(text):
                notes.append(noted.DoubtfulLabel(label=word, is_class=False))
                text = text[text != word]
            else:
                raise StudyError(
                    f"{count} rows of the target {name!r} say {word!r}; set data.missing=[{word}] "
                    "if they have no label, or data.missing=[?] if that is a class"
                )
    spellings = text.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    usual: dict[str, str] = {}
    merged = {word: usual.setdefault(normalize("NFKC", word).lower(), word) for word in spellings}
    # Classes such as "a" and "A" can differ by case alone.
    case_matters = column.keeps_case or all(len(word) == 1 for word in merged)
    if 1 < len(usual) < len(merged) and not case_matters:
        changed = {word: same for word, same in merged.items() if word != same}
        notes.append(noted.MergedLabels(spellings=changed))
        text = text.map(merged)
    return Target(text, sorted(text.unique(), key=lambda word: (word.lower(), word)), notes=notes)


def typed_labels(classes: list[str]) -> np.ndarray:
    """A file's classes, as booleans or integers where those print the same."""
    labels = np.array(classes, dtype=object)
    if set(labels) == {"False", "True"}:
        return labels == "True"
    are_integers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", label) for label in labels)
    return labels.astype(int) if are_integers else labels


def own_labels(table: RawTable, name: str, target: Target) -> np.ndarray:
    """Each class as the user's code knows it. In a DataFrame, that is its commonest cell."""
    if table.given is None or target.classes is None or target.grades is not None:
        return typed_labels(target.classes or [])
    cells = table.cells[name][target.y.index].astype(object).groupby(target.y)
    labels = pd.Series([Counter(cells.get_group(c)).most_common(1)[0][0] for c in target.classes])
    if labels.dtype.kind in "biuf":
        return labels.to_numpy()
    return labels.to_numpy(object) if labels.dtype == "str" else typed_labels(target.classes)
