"""A digest of all that a value holds in memory: its state, and the code that it can reach.

A library's code counts by its name and version. The user's counts as it is loaded, which can be
older than its file, with the helpers and constants that it names.
"""

import dis
import hashlib
import pickle
import re
import sys
import sysconfig
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from pipeline.files import PACKAGE

PLAIN = {type(None), type(...), bool, int, float, complex, str}
LOCKS = {type(threading.Lock()), type(threading.RLock())}  # their state bears on no result
# What Python notes in a module or class for itself, some of it only on first use.
BOOKKEEPING = re.compile(
    r"_abc_impl|__(\w*annotat\w+|dataclass_\w+|abstractmethods|builtins|cached|dict|doc|file"
    r"|firstlineno|loader|module|path|slotnames|spec|static_attributes|warningregistry|weakref)__"
)
MADE_AT_RUN_TIME = 1 << 9  # among the flags of a class
INSTALLED = {"site-packages", "dist-packages"}
INDIRECT = {"globals", "eval", "exec", "__import__"}


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).hexdigest()


def is_users_module(module: ModuleType) -> bool:
    """Whether a module is the user's own file, rather than ours or an installed library's."""
    file = getattr(module, "__file__", None)
    if file is None or module.__name__ == "__main__" or INSTALLED & set(Path(file).parts):
        return False
    others = (PACKAGE, Path(sysconfig.get_path("stdlib")).resolve())
    return not any(Path(file).resolve().is_relative_to(folder) for folder in others)


def is_definition(value: Any) -> bool:
    """Whether it is a module, a class or any kind of function: what a pickle may merely name."""
    if isinstance(value, ModuleType):
        return True
    return callable(value) and hasattr(value, "__qualname__") and not isinstance(value, MethodType)


class Description:
    def __init__(self, value: Any) -> None:
        self.value = value
        self.is_sure = True  # that whatever has this digest behaves the same
        self.modules: set[str] = set()  # of all the code that was met
        self.own_classes: list[type] = []
        self._met: dict[int, tuple[Any, str]] = {}  # holds each value, so that its id stays its own
        self._depth = 0
        self.digest = digest(self._text(value).encode())

    @property
    def has_own_code(self) -> bool:
        return not all(map(_library, self.modules))

    def _text(self, value: Any) -> str:
        if type(value) in PLAIN:
            return repr(value)
        if id(value) in self._met:
            return self._met[id(value)][1]

        self._met[id(value)] = value, f"cycle {self._depth}"
        self._depth += 1
        try:
            text = digest(",".join(map(self._text, self._parts(value))).encode())
        except Exception:  # a user's object may hold anything, such as an open connection
            self.is_sure = False
            text = "unknown"
        self._depth -= 1
        self._met[id(value)] = value, text
        return text

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind in (list, tuple):
            return [kind.__name__, *value]
        if kind is dict:
            return ["dict", *value, *value.values()]
        if kind in (set, frozenset):
            return ["set", *sorted(map(self._text, value))]
        if kind is bytes:
            return ["bytes", digest(value)]
        if kind is np.ndarray:
            return ["array", str(value.dtype), value.shape, _cells(value)]
        if kind is CodeType:
            return _code_parts(value)
        if kind in LOCKS:
            return ["lock"]
        if is_definition(value):
            return self._definition(value)
        return self._state(value)

    def _state(self, value: Any) -> list[Any]:
        """What a pickle would hold. Its bytes are no use, as they differ between equal values."""
        reducer = cloudpickle.Pickler.dispatch_table.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(recipe, str):  # only its name, as for a function with a cache
            if not hasattr(value, "__wrapped__"):
                pickle.dumps(value)  # fails unless the name leads to it, as a library's does
            return ["named", recipe, type(value), getattr(value, "__dict__", None)]
        return ["object", *(list(part) if isinstance(part, Iterator) else part for part in recipe)]

    def _definition(self, value: Any) -> list[Any]:
        is_module = isinstance(value, ModuleType)
        home = value.__name__ if is_module else getattr(value, "__module__", None) or "builtins"
        name = "" if is_module else value.__qualname__
        self.modules.add(home)

        library = _library(home)
        if library and (is_module or _found(home, name) is value):
            return ["library", home, name, library]
        if is_module:
            return ["module", home, _members(value)]
        if isinstance(value, type):
            return ["class", home, name, *self._class(value, library)]
        if isinstance(value, FunctionType):
            return ["function", home, name, *self._function(value)]
        if hasattr(value, "py_func"):  # Numba's machine code keeps the constants of its day
            self.is_sure &= not value.signatures
            return ["compiled", value.py_func, value.targetoptions]
        return [home, library, *self._state(value)]

    def _class(self, kind: type, library: str | None) -> list[Any]:
        if library is None:
            self.own_classes.append(kind)
        elif not kind.__flags__ & MADE_AT_RUN_TIME:
            return [library]
        return [type(kind), kind.__bases__, _members(kind)]

    def _function(self, function: FunctionType) -> list[Any]:
        closure = [cell.cell_contents for cell in function.__closure__ or ()]
        defaults = [function.__defaults__, function.__kwdefaults__]
        parts = [function.__code__, closure, defaults, vars(function)]

        scope = function.__globals__
        if library := _library(scope.get("__name__", "__main__")):  # such as a decorator's wrapper
            return [*parts, library]

        steps = list(_instructions(function.__code__))
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        self.is_sure &= not _is_indirect(names, steps)
        used = {name: scope[name] for name in sorted(names) if name in scope}
        return [*parts, used, list(_imported(steps, scope))]


def _library(name: str) -> str | None:
    """The version of a module that is not the user's own source."""
    for holder in (name, name.partition(".")[0]):  # a compiled submodule has no file
        module = sys.modules.get(holder)
        if holder in sys.builtin_module_names or getattr(module, "__file__", None):
            return _version(module)
    return None


@cache
def _version(module: ModuleType) -> str | None:
    file = Path(getattr(module, "__file__", ""))
    if module.__name__ == "__main__" or (is_users_module(module) and file.suffix == ".py"):
        return None
    package = sys.modules.get(module.__name__.partition(".")[0])
    version = str(getattr(package, "__version__", ""))
    return digest(version.encode(), file.read_bytes() if file.is_file() else b"")


def _found(module: str, name: str) -> Any:
    found = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found


def _members(owner: type | ModuleType) -> dict[str, Any]:
    members = sorted(vars(owner).items())
    return {name: member for name, member in members if not BOOKKEEPING.fullmatch(name)}


def _cells(array: np.ndarray) -> Any:
    if array.dtype.names:  # the padding between fields holds anything
        return [array[name] for name in array.dtype.names]
    return array.tolist() if array.dtype.hasobject else digest(array.tobytes())


def _code_parts(code: CodeType) -> list[Any]:
    """Without its file and line numbers."""
    arguments = [code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags]
    names = [code.co_names, code.co_varnames, code.co_freevars]
    return ["code", code.co_code, code.co_exceptiontable, code.co_consts, arguments, names]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_indirect(names: set[str], steps: list[dis.Instruction]) -> bool:
    """Whether code that uses these global names can reach what it does not name."""
    words = {step.argval for step in steps if step.opcode in dis.hasname}  # attributes too
    return bool(names & INDIRECT) or "import_module" in words or {"sys", "modules"} <= words


def _imported(steps: list[dis.Instruction], scope: dict[str, Any]) -> Iterator[ModuleType | None]:
    """What a function's own import statements give. Importing now settles which code that is."""
    for level, members, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            try:
                yield __import__(step.argval, scope, None, members.argval, level.argval)
            except (ImportError, SystemExit):
                yield None
