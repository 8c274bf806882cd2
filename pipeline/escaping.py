"""Escaping of control characters in any text that is displayed.

Labels, column names and file names may contain any character. Data files keep them exactly; the
terminal, the report's formats, figures and MLflow show them through this module.
"""

import re

# The C0 and C1 controls except the line feed, and the bidirectional embeddings, overrides and
# isolates, which reorder the text that follows them.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_control_characters(text: str) -> str:
    r"""Replace each control character with its Python escape, such as \x1b. Line feeds stay."""
    return CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)


def escape_single_line(text: str) -> str:
    """Escape control characters, and replace each line feed with a space."""
    return escape_control_characters(text).replace("\n", " ")
