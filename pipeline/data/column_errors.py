"""Collecting the errors of several columns, so that one run reports all of them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from pipeline.errors import StudyError

MAX_DETAILED_COLUMNS = 10


@dataclass
class ColumnErrors:
    """The error message of each refused column, by column name."""

    messages: dict[str, str] = field(default_factory=dict)

    @contextmanager
    def collect(self, name: str) -> Iterator[None]:
        """Record a `StudyError` raised in the block as the error of column `name`."""
        try:
            yield
        except StudyError as error:
            self.messages[name] = str(error)

    def raise_if_any(self) -> None:
        """Raise one `StudyError` that names every refused column."""
        messages = list(self.messages.values())
        if not messages:
            return
        if len(messages) == 1:
            raise StudyError(messages[0])

        names = ", ".join(map(repr, self.messages))
        details = [
            f"({number}) {message}"
            for number, message in enumerate(messages[:MAX_DETAILED_COLUMNS], 1)
        ]
        raise StudyError("\n".join([f"{len(messages)} columns cannot be read: {names}.", *details]))
