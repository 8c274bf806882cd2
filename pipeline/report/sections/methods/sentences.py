"""One text for data sets that were not all treated alike."""

from collections.abc import Callable, Iterable, Iterator

from pipeline.report.content import in_words
from pipeline.runs.folder import StudyRun

Studies = dict[str, StudyRun]  # by the data set's name


def for_each_set(studies: Studies, clauses: Callable[[StudyRun], Iterable[str]]) -> Iterator[str]:
    """Each clause once, as a sentence. It names its data sets unless it is true of them all."""
    users: dict[str, list[str]] = {}
    for name, study in studies.items():
        for clause in clauses(study):
            users.setdefault(clause, []).append(name)
    for clause, names in users.items():
        if len(names) == len(studies):
            yield f"{clause[0].upper()}{clause[1:]}."
        else:
            yield f"On {in_words(names)}, {clause}."
