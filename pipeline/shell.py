"""Commands that are printed for the user to paste."""

import re
import shlex
import sys

BARE_ON_WINDOWS = re.compile(r"[\w./\\:=+-]+")


def command_line(*words: object) -> str:
    """The words, each quoted as this system's shell needs it."""
    quote = _for_windows if sys.platform == "win32" else shlex.quote
    return " ".join(quote(str(word)) for word in words)


def _for_windows(word: str) -> str:
    """cmd knows only double quotes, and PowerShell knows them too."""
    if BARE_ON_WINDOWS.fullmatch(word):
        return word

    # PowerShell expands these within double quotes. No spelling suits both, so it gets its own.
    if "$" in word or "`" in word:
        return "'" + word.replace("'", "''") + "'"

    return '"' + word.replace('"', '""') + '"'
