"""The data, and what was made of its columns."""

from collections import Counter
from collections.abc import Iterator

from pipeline.config.types import GRAM
from pipeline.facts.findings import MadeRows
from pipeline.facts.reasons import Reason, WordedReason
from pipeline.report.content import counted, in_words
from pipeline.report.sections.methods.models import recipes_of
from pipeline.report.sections.methods.sentences import Studies, for_each_set
from pipeline.report.wording.notes import word_reason
from pipeline.runs.folder import Run, StudyRun
from pipeline.runs.manifest import Encoding

NUMBERS = {
    "scaled": "standardised",
    "binary": "cut at their median",
    "counts": "kept as counts or binned by quintile",
    "trees": "left as they were, gaps included",
}
KINDS = {
    "number": "numeric",
    "boolean": "boolean",
    "date": "dated",
    "category": "categorical",
    "text": "free-text",
}
# A paper's reader does not know our settings.
REASONS = {"dropped": "by choice", "is_group": "as it links rows"}


def data(studies: Studies) -> Iterator[str]:
    if len(studies) == 1:
        yield from map(_table, studies.values())
    else:
        rows = [study.info.rows for study in studies.values()]
        sizes = " to ".join(dict.fromkeys([f"{min(rows):,}", f"{max(rows):,}"]))
        yield f"We used {len(studies)} data sets of {sizes} rows: {in_words(list(studies))}."
    yield from for_each_set(studies, _selection)


def _table(study: StudyRun) -> str:
    table = study.info.data
    text = f"We used {table.name}, with {counted(table.rows, 'row')}"
    if table.repeated_rows:
        text += f" ({table.repeated_rows:,} of them repeating another)"
    if table.columns:
        text += f" and {counted(len(table.columns), 'feature')}"
    kinds = Counter(kind for _, kind in table.columns)
    if len(kinds) > 1:
        by_kind = [f"{count:,} {KINDS[kind]}" for kind, count in kinds.items()]
        text += f" ({in_words(by_kind)})"

    text += f", to predict {table.target}"
    if classes := in_words([f"{label} ({count:,})" for label, count in table.classes]):
        text += f", with the classes {classes}"
    if len(study.classes) == 2:
        text += f", of which “{study.classes[1]}” was the positive one"
    return f"{text}."


def _selection(study: StudyRun) -> Iterator[str]:
    table = study.info.data
    if table.reading.threshold is not None:
        yield f"values of {table.target} from {table.reading.threshold:g} up counted as high"
    if table.sample:
        yield f"we took a seeded random sample of {table.sample:,} rows from the table"
    for made in (each for each in study.info.findings if isinstance(each, MadeRows)):
        yield f"we first removed {made.rows:,} rows that were interpolated between others"
    if table.left_out:
        columns = [f"{name} ({_because(reason)})" for name, reason in table.left_out]
        yield f"we left out {in_words(columns)}"


def _because(reason: Reason | WordedReason) -> str:
    if isinstance(reason, Reason) and reason.why in REASONS:
        return REASONS[reason.why]
    return f"as {word_reason(reason)}"


def preprocessing(run: Run, studies: Studies) -> Iterator[str]:
    tables = [study.info.data for study in studies.values()]
    kinds: set[str] = {kind for table in tables for _, kind in table.columns}
    models = {name: m for study in studies.values() for name, m in recipes_of(study).items()}

    by_style: dict[str, list[str]] = {}
    for name, model in models.items():
        entry = run.info.models[name]
        if not (entry.is_blind or entry.is_blend or entry.is_yardstick):
            style = GRAM if GRAM in model.grid else model.features
            by_style.setdefault(style, []).append(run.label(name))

    if labels := by_style.pop(GRAM, None):
        yield f"{in_words(labels)} took kernel values that were computed beforehand for all rows."
    if own := by_style.pop("raw", None):
        yield f"{in_words(own)} prepared the table’s columns within the model."
    if by_style:
        has_gaps = any(table.missing_cells for table in tables)
        yield from _encoding(run.info.encoding, by_style, kinds, has_gaps)

    encoded = {name: model for name, model in models.items() if model.features != "raw"}
    reduced = [run.label(name) for name, m in encoded.items() if any(m.grid.get("pca", []))]
    if reduced:
        yield f"For {in_words(reduced)}, principal components could take the features’ place."
    if own or by_style:
        yield "This preprocessing was fitted on training rows alone."


def _encoding(
    encoding: Encoding, by_style: dict[str, list[str]], kinds: set[str], has_gaps: bool
) -> Iterator[str]:
    has_others = bool(set(by_style) - {"trees"})
    if kinds - {"category", "text"}:
        usual, *others = sorted(by_style, key=lambda style: -len(by_style[style]))
        exceptions = [f"for {in_words(by_style[style])}, {NUMBERS[style]}" for style in others]
        yield f"Numbers were {'; '.join([NUMBERS[usual], *exceptions])}."
        if has_others and has_gaps:
            otherwise = "otherwise " if "trees" in by_style else ""
            yield f"Any missing number {otherwise}took the median."

    if "category" in kinds and not encoding.has_mean_target:
        yield f"Categories were one-hot encoded over their {encoding.most_values} commonest values."
    elif "category" in kinds:
        most = f"{encoding.most_values if has_others else encoding.most_values_for_trees} values"
        if has_others and "trees" in by_style:
            most += f" ({encoding.most_values_for_trees} for trees)"
        yield (
            f"Categories were one-hot encoded; only a column with over {most}, if there was one, "
            "was also encoded by its mean target."
        )

    if "date" in kinds and encoding.has_calendar:
        yield "A date counted as days, and gave its weekday, month and hour where those varied."
    if "text" in kinds:
        yield "Text became a bag of its commonest words."
