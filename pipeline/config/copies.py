"""`like`: a model that starts as a copy of another, or of a config file's."""

from collections.abc import Callable
from typing import Any

from pipeline.errors import StudyError

Config = dict[str, Any]


def with_copied_models(models: Config, from_file: Callable[[str], Config]) -> Config:
    """The models in full."""

    def in_full(name: str, copies: tuple[str, ...] = ()) -> Config:
        own = dict(models[name])
        like = own.pop("like", None)
        if like is None or "_target_" in own.get("estimator", {}):
            return own
        if like in copies:
            raise StudyError(f"models.{name}.like: {name} and {like} are copies of each other")
        if like == name or like not in models:
            return merged(from_file(str(like)), own)

        original = in_full(like, (*copies, name))
        return merged(original | {"drop": []}, own)

    return {n: in_full(n) if isinstance(m, dict) else m for n, m in models.items()}


def merged(base: Config, changes: Config) -> Config:
    result = dict(base)
    for key, value in changes.items():
        are_groups = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if are_groups else value
    return result
