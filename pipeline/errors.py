"""The error that users see as one line, and the words for it."""

import difflib
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from pipeline.escaping import escape_control_characters

MASK = "***"
_LOGIN = re.compile(
    r"""(?<=://) [^\s/:]* : (?: \S* | (?!\d+\b) [^@\n]* \S* ) (?=@)  # user:password, spaces too
      | (?: (?<=http://) | (?<=https://) ) [^\s/:]+ (?=@)          # a token as the user""",
    re.VERBOSE | re.IGNORECASE,
)
# A URI, or the path alone as HTTP errors quote it, with its query. ODBC has spaces within braces.
_QUERY = re.compile(
    r"""( (?: (?<!sqlite):// | (?<=[\s'"])/ ) [^\s?]*? (?: \? | \#(?=\w+=) ) )
        ( (?: \{[^}]*\} | \S )+? ) (?= ['"),:;.\]]* (?:\s|$) )""",
    re.VERBOSE,
)
_ARGUMENT = re.compile(r"""((?:api_?key|token|secret|password)=)(['"]).*?\2""", re.IGNORECASE)
# Any other parameter may be a token or a signature, whatever it is called.
_PUBLIC_PARAMETERS = {"charset", "driver", "id", "mode", "sslmode", "timeout"}
_PUBLIC_PARAMETERS |= {"viewstatesharekey", "workflowtype"}  # of our link to MLflow's UI


class StudyError(Exception):
    """Something that the user can put right. The message names the cause and what to do."""

    def __init__(self, message: str) -> None:
        super().__init__(escape_control_characters(without_secrets(message)))


class ModelError(StudyError):
    """A model that cannot be fitted to this data."""


def without_secrets(text: str) -> str:
    """The text with the login and the query values of each URI in it masked, and an
    estimator's arguments such as `api_key`."""
    text = _ARGUMENT.sub(rf"\1'{MASK}'", _LOGIN.sub(MASK, text))
    return _QUERY.sub(lambda uri: uri[1] + "&".join(map(_masked, uri[2].split("&"))), text)


def setting_without_secrets(value: str) -> str:
    """The same for one setting's value, where a URI goes on past any space."""
    if "://" not in value.partition(" ")[0]:
        return without_secrets(value)
    return without_secrets(value.replace(" ", "\0")).replace("\0", " ")


def _masked(parameter: str) -> str:
    name, equals, value = parameter.partition("=")
    if name.lower() in _PUBLIC_PARAMETERS and not {";", "#"} & set(value):
        return parameter
    return f"{name}={MASK}" if equals and name.replace("-", "_").isidentifier() else MASK


def one_line(error: BaseException) -> str:
    """An exception's message without its line breaks or secrets."""
    return without_secrets(" ".join(str(error).split())) or type(error).__name__


def listing(names: Iterable[object], most: int = 12) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def suggestion(name: str, known: Iterable[str]) -> str:
    """The nearest known name as a question, or else the choices."""
    choices = list(known)
    close = difflib.get_close_matches(name, choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {listing(choices, 30)}"


@contextmanager
def blamed_on(culprit: object, advice: str = "") -> Iterator[None]:
    """Run a user's code quietly. Whatever it raises, an exit too, becomes a line that names it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (MemoryError, StudyError):
        raise
    except (Exception, SystemExit) as error:
        name = " ".join(str(culprit).split())
        cause = f"{type(error).__name__}: {one_line(error)}"
        raise ModelError(f"{name} failed: {cause}{advice}") from error


@contextmanager
def on_ctrl_c(advice: str) -> Iterator[None]:
    """What to say if the user stops the block, unless a block within it has said something."""
    try:
        yield
    except KeyboardInterrupt as stop:
        raise KeyboardInterrupt(str(stop) or advice) from None
