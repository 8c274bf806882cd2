"""What a comparison took from its input: the role of each column, and the rows that it used."""

from collections.abc import Iterator

from pipeline.errors import listing
from pipeline.facts.compared import Compared, Source
from pipeline.metrics import Metric
from pipeline.report.content import counted, in_words
from pipeline.report.selection import MAX_LISTED_MODELS, MAX_NAMED_MODELS

UNITS = {"folds": "fold", "datasets": "data set"}


def describe_roles(compared: Compared, metric: Metric) -> list[str]:
    """Return a line for the truth, each model, the other columns and the rows left out."""
    sources = compared.sources
    listed_count = len(sources) if len(sources) <= MAX_LISTED_MODELS else MAX_NAMED_MODELS
    if compared.target:
        lines = [_describe_truth(compared)]
        lines += [_describe_source(source, compared) for source in sources[:listed_count]]
        if omitted_count := len(sources) - listed_count:
            lines.append(f"manifest.json has the columns of {omitted_count:,} more models.")
    else:
        rows = UNITS.get(compared.rows_are, "case")
        better = "lower" if metric.is_error else "higher"
        measure = f" {compared.measure!r}" if compared.measure else ""
        models = listing((source.model for source in sources), listed_count)
        noun = "Model" if len(sources) == 1 else "Models"
        lines = [f"Each row is a {rows}, and {better}{measure} is better.", f"{noun}: {models}."]

    roles = {
        "model name": compared.model_column,
        "data set": compared.dataset,
        "fold": compared.fold,
        "key": compared.key,
        "group": compared.group,
        "time": compared.time,
    }
    if assigned := [f"{role}: {column}" for role, column in roles.items() if column]:
        lines.append(f"Other roles: {'; '.join(assigned)}.")
    if compared.ignored:
        lines.append(f"Ignored: {listing(compared.ignored, 30)}. models=[a,b] picks the columns.")
    return [*lines, *_describe_rows(compared)]


def _describe_truth(compared: Compared) -> str:
    line = f"Truth: {compared.target}"
    if compared.truth_file:
        line += f" in {compared.truth_file}"
    if classes := listing(f"{label} ({count:,})" for label, count in compared.classes):
        line += f", with the classes {classes}"
    if len(compared.classes) == 2:
        line += f". The positive one is “{compared.classes[1][0]}”"
    return f"{line}."


def _describe_source(source: Source, compared: Compared) -> str:
    if compared.rows_are == "runs":
        return f"{source.model}: {source.columns[0]}, from the run {source.file}."
    columns = listing(map(repr, source.columns), 4)
    parts = [f"{source.model}: {in_words(list(source.holds))}, from {columns} in {source.file}"]
    if source.direction == "negative":
        parts.append(f"higher values mean “{compared.classes[0][0]}”")
    if source.direction == "predicted_label":
        parts.append("each probability is that of the predicted label")
    if source.threshold is not None:
        parts.append(f"for labels, cut at {source.threshold:g}")
    elif source.holds == ["probabilities"] and len(compared.classes) == 2:
        parts.append("for labels, cut at 0.5")
    if source.strays:
        parts.append(f"{source.strays:,} labels are no class, and count as wrong")
    return f"{'; '.join(parts)}."


def _describe_rows(compared: Compared) -> Iterator[str]:
    if conditions := [f"{column} is {value}" for column, value in compared.filter.items()]:
        yield f"Only rows where {in_words(conditions)} are used."
    if compared.unlabelled:
        yield f"Left out: {counted(compared.unlabelled, 'row')} without a truth."
    if compared.repeated_rows:
        yield f"Left out: {counted(compared.repeated_rows, 'duplicate row')}; a key counts once."
    if compared.incomplete_rows:
        rows = counted(compared.incomplete_rows, "row")
        if compared.missing == "drop":
            yield f"Left out: {rows} in which a model has no value."
        else:
            yield f"In {rows}, a model has no value, and ranks last."
    if compared.failed_models:
        yield f"Left out for a failed fit: {listing(compared.failed_models)}."
