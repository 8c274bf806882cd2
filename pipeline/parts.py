"""Finding a protocol, path scorer or probe by name: a file of ours, or the user's own class."""

import inspect
import pkgutil
import sys
from functools import cache
from importlib import import_module
from typing import TypeVar

from pipeline.errors import StudyError, listing, one_line, suggestion

Part = TypeVar("Part")


def find(name: str, kind: type[Part], what: str) -> type[Part]:
    """A plain name is a file in `kind`'s package. A dotted one, `module.Class`, is imported."""
    if "." not in name:
        known = shipped(kind)
        if name not in known:
            raise StudyError(f"unknown {what} {name!r}; {suggestion(name, known)}")
        return known[name]
    module, _, attribute = name.rpartition(".")
    try:
        found = getattr(import_module(module), attribute)
    except (Exception, SystemExit) as error:  # the user's own module may raise anything
        raise StudyError(f"cannot import the {what} {name}: {one_line(error)}") from error
    if not (inspect.isclass(found) and issubclass(found, kind)):
        raise StudyError(f"the {what} {name} must subclass {kind.__module__}.{kind.__name__}")
    declared = inspect.get_annotations(kind)
    lacking = [
        *getattr(found, "__abstractmethods__", ()),
        *(n for n in declared if not hasattr(found, n)),
    ]
    if lacking:
        raise StudyError(f"the {what} {name} must define {listing(sorted(lacking))}")
    return found


def shipped(kind: type[Part]) -> dict[str, type[Part]]:
    """The subclasses of `kind` in its own package, by the names of their files."""
    return _subclasses_by_file(kind)  # type: ignore[arg-type]


@cache
def _subclasses_by_file(kind: type) -> dict[str, type]:
    package = sys.modules[kind.__module__]
    found = {}
    for file in pkgutil.iter_modules(package.__path__):
        module = import_module(f"{package.__name__}.{file.name}")
        for _, member in inspect.getmembers(module, inspect.isclass):
            if issubclass(member, kind) and member.__module__ == module.__name__:
                found[file.name] = member
    return found
