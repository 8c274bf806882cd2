"""Notes, and the reasons for leaving a column out."""

from pipeline.errors import listing
from pipeline.facts import notes
from pipeline.facts.reasons import Reason, Why, WordedReason
from pipeline.metrics import Metric

REASONS: dict[Why, str] = {
    "not_in_source": "its source says that it is no feature",
    "dropped": "data.drop lists it",
    "is_group": "it is data.group",
    "links_rows": "it links rows, so the model for new groups cannot use it",
    "empty": "it is empty",
    "constant": "it has one value",
    "numbers_rows": "it only numbers the rows",
    "names_rows": "it only names the rows",
    "named_like_id": "it is named like an id",
    "decides_target": "it gives the answer away",
    "in_formula": "with {others} it determines the target exactly",
    "adds_up": "with {others} it adds up to the target",
}
SKIPPED = {
    "title": "Line {lines} was skipped as a title.",
    "header": "The header comes again on line {lines}; skipped.",
    "footnote": "Line {lines}, {start!r}, was skipped as a footnote.",
    "totals": "Line {lines} was skipped as a row of totals.",
}


def word_reason(reason: Reason | WordedReason) -> str:
    if isinstance(reason, WordedReason):
        return reason.text
    return REASONS[reason.why].format(others=", ".join(map(repr, reason.others)))


def word_note(note: notes.Note) -> str:
    if isinstance(note, notes.WordedNote):
        return note.text
    for wording in (_on_the_file, _on_a_column, _on_the_target, _on_the_plan):
        if text := wording(note):
            return text
    raise TypeError(f"there are no words for {note!r}")


def _on_the_file(note: notes.Note) -> str | None:
    match note:
        case notes.GuessedEncoding():
            return f"Read as {note.encoding}; if letters look wrong, set data.encoding."
        case notes.HeaderBelow():
            return f"The header is on line {note.line}; the lines above it were skipped."
        case notes.SkippedLines():
            return SKIPPED[note.what].format(lines=listing(note.lines), start=note.start)
        case notes.RowNames():
            return "The header is one cell short, as R writes it; the row names were left out."
        case notes.EmptyRows():
            return f"{note.file} has rows without any value, on line {listing(note.lines)}."
        case notes.SkippedFiles():
            return f"Skipped {listing(note.files)}, as only Parquet files are read."
        case notes.FewerRowsThanDescribed():
            return (
                f"UCI's description gives {note.described:,} rows, and its table has "
                f"{note.found:,}; data.refresh=true downloads it again."
            )
        case notes.Queries():
            return "The rows belong to queries; data.group=qid keeps each query together."
    return None


def _on_a_column(note: notes.Note) -> str | None:
    match note:
        case notes.Renamed():
            return f"Two columns are named {note.column!r}, so the later one is {note.new!r}."
        case notes.NestedColumn():
            return (
                f"Column {note.column!r} holds {note.holds}, so it is no feature by default; to "
                "use it, save its values as columns of numbers or text."
            )
        case notes.PartlyLabelled():
            labels = listing(f"{code} is {label!r}" for code, label in note.labels.items())
            return (
                f"Column {note.column!r} keeps its numbers, as only some have a label: {labels}. "
                "List any that stands for no value in data.missing."
            )
        case notes.FullStops():
            return f"In column {note.column!r}, values were read without their final full stop."
        case notes.TwoScales():
            small = "{} cells from {:g} to {:g}".format(*note.small)
            dates = "{} from {:g} to {:g}".format(*note.dates)
            return (
                f"Column {note.column!r} has two scales: {small}, and {dates}. A spreadsheet may "
                "have turned decimals such as 10.2 into dates; export it again, or list it in "
                "data.drop."
            )
        case notes.Undated():
            return (
                f"{note.rows:,} rows have no {note.column!r}, so the protocol time does not use "
                "them."
            )
    return None


def _on_the_target(note: notes.Note) -> str | None:
    match note:
        case notes.Unlabelled(later_file=None):
            return f"Dropped {note.rows} of the rows for having no label."
        case notes.Unlabelled():
            return f"{note.rows:,} rows of {note.later_file} have no label to be scored on."
        case notes.UnseenLabels():
            return (
                f"{note.rows:,} of the {note.labelled_rows:,} labels in {note.file} never occur in "
                f"training: {listing(map(repr, note.labels), 5)}. They count as wrong."
            )
        case notes.RareClasses():
            return f"Dropped {note.rows} rows of the rare classes {listing(note.labels)}."
        case notes.TakenAsAmount():
            return (
                f"{note.column!r} has {note.values:,} different numbers, so this is regression; "
                "task=classification or data.threshold would make classes."
            )
        case notes.Thresholded():
            return f"'high' is {note.column} ≥ {note.threshold:g}."
        case notes.LabelsWithFullStop():
            return f"Read the labels {listing(map(repr, note.labels))} without their full stop."
        case notes.MergedLabels():
            changes = (f"{word!r} as {same!r}" for word, same in note.spellings.items())
            return f"Read the labels {listing(changes)}."
        case notes.DoubtfulLabel(is_class=True):
            return f"{note.label!r} is a class; data.missing=[{note.label}] would drop its rows."
        case notes.DoubtfulLabel():
            return f"{note.label!r} means no label; data.missing=[] would make it a class."
    return None


def _on_the_plan(note: notes.Note) -> str | None:
    match note:
        case notes.Sampled():
            return f"Took a seeded sample of {note.rows:,} from {note.available:,} rows."
        case notes.MetricForUnbalanced():
            return (
                f"The classes are unbalanced, so models are ranked by {Metric(note.metric).label}; "
                "search.metric sets another."
            )
        case notes.ScorerIsTotal():
            return (
                f"{note.scorer} is a total, so its values are for as many rows as a test set or a "
                "fold has; a mean would be for one row."
            )
        case notes.TargetOutOfRange():
            needs = "above 0" if note.needs_positive else "of 0 or more"
            return (
                f"{note.model} cannot run: its family needs a target {needs}, and {note.target!r} "
                f"goes down to {note.lowest:g}."
            )
        case notes.ClaimWithoutModel():
            return (
                f"The claim {note.claim} is skipped: this study has no model "
                f"{listing(note.models)}."
            )
        case notes.ScaledDown():
            return f"To save time, {'; '.join(_cuts(note))}. scale_down=false does it all."
    return None


def _cuts(note: notes.ScaledDown) -> list[str]:
    cuts = []
    if note.repeats < note.usual_repeats:
        cuts.append(f"it makes {note.repeats} of the usual {note.usual_repeats} splits")
    if note.smaller_grids:
        cuts.append(f"it searches smaller grids for {', '.join(note.smaller_grids)}")
    for label, rows in note.fewer_rows:
        cuts.append(f"{label} trains on {rows:,} of {note.training_rows:,} rows")
    return cuts
