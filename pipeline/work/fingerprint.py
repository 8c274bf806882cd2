"""Names for work that change whenever its result could: with settings, code or library versions."""

import platform
import secrets
import sys
from functools import cache
from importlib import metadata
from types import ModuleType
from typing import Any

from pipeline.files import PACKAGE
from pipeline.work.description import Description, digest, is_users_module

NUMERIC_LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "numba",
    "statsmodels",
    "skops",
    "catboost",
)
PICKLING = {"copyreg", "cloudpickle"}  # these only put objects together again


@cache
def environment() -> str:
    """Our source, Python and the libraries that compute results."""
    versions = [platform.python_version(), *map(metadata.version, NUMERIC_LIBRARIES)]
    sources = (path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    return digest(repr(versions).encode(), *sources)


class Fingerprints:
    """Names values for one run. Each class, function and module is described once, as first met."""

    def __init__(self) -> None:
        self.definitions: dict[int, Description] = {}  # by the id of what each describes

    def of(self, value: Any) -> str:
        """What cannot be told for sure gets a name that nothing else has, so it is not reused."""
        description = _Value(value, self.definitions)
        return description.digest if description.is_sure else secrets.token_hex(32)

    @property
    def packages(self) -> set[str]:
        return {name.partition(".")[0] for name in self._modules()} - PICKLING

    @property
    def user_modules(self) -> dict[str, ModuleType]:
        loaded = {name: sys.modules[name] for name in self._modules() if name in sys.modules}
        return {name: module for name, module in loaded.items() if is_users_module(module)}

    def _modules(self) -> list[str]:
        return sorted({name for each in self.definitions.values() for name in each.modules})


class _Value(Description):
    def __init__(self, value: Any, definitions: dict[int, Description]) -> None:
        self._definitions = definitions
        super().__init__(value)

    def _definition(self, value: Any) -> list[Any]:
        if id(value) not in self._definitions:
            self._definitions[id(value)] = Description(value)
        known = self._definitions[id(value)]
        self.is_sure &= known.is_sure
        return ["definition", known.digest]
