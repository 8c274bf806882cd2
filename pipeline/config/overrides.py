"""Letting users type paths and column names as they are, which Hydra's grammar does not."""

import re
from collections.abc import Collection, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException

from pipeline.errors import StudyError
from pipeline.files import CONF, read_config

TEXT_KEYS = {"output_dir", "cluster", "tracking.uri", "tracking.experiment"}
TEXT_KEYS |= {
    f"compare.{key}"
    for key in ("key", "fold", "model_column", "value_column", "dataset_column", "truth_path")
}
TEXT_KEYS |= {"baseline"} | {
    f"data.{key}"
    for key in (
        "path", "target", "group", "positive", "name", "sheet", "separator", "decimal", "api_url",
        "encoding", "time", "test_path",
    )
}  # fmt: skip
LIST_KEYS = {f"data.{key}" for key in ("drop", "keep", "numbers", "categories", "text", "missing")}
LIST_KEYS |= {"by", "compare.models", "compare.lower_is_positive", "data.dates"}
MAPPING_KEYS = {"compare.filter", "compare.thresholds"}  # Hydra gets their items as a list
MODEL_KEY = re.compile(r"models\.[\w-]+\.(.+)")
MODEL_TEXTS = {"label"}
MODEL_LISTS = {"drop", "grid.gram"}
# A saved config may lack these.
NEWER_KEYS = {
    "suite.add",
    "baseline",
    "require",
    "compare.models",
    "miss_cost",
    "by",
    "scale_down",
    "split.share_folds",
    "data.time",
    "data.test_path",
    "data.checks",
    "data.keep",
    "data.dates",
}


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def in_hydras_words(overrides: Sequence[str], saved: Path | None = None) -> list[str]:
    """All that Hydra is to be told, for our config or for the one in the folder `saved`."""
    if saved:
        overrides = _with_copies(overrides, read_config(saved).get("models"))
    else:
        overrides = [*_implied_by(overrides), *_with_copies(overrides)]
    return [_for_hydra(override) for override in overrides]


def _implied_by(overrides: Sequence[str]) -> list[str]:
    """What goes without saying: a path is a file, and one's own table gets `experiment=auto`."""
    typed = {key_of(override): override.partition("=")[2] for override in overrides}
    implied = []
    if not {"data", "data.source"} & set(typed):
        sources = {"data.path": "file", "data.id": "uci"}
        implied = [f"data={source}" for key, source in sources.items() if key in typed][:1]
    shipped = {path.stem for path in CONF.glob("data/*.yaml")} - {"file", "uci"}
    is_own = implied or ("data" in typed and shipped.isdisjoint(typed["data"].split(",")))
    if "experiment" not in typed and (is_own or typed.get("task") == "regression"):
        implied.append("experiment=auto")
    return implied


def _with_copies(overrides: Sequence[str], saved: Collection[str] | None = None) -> list[str]:
    """The overrides, with the files that Hydra cannot choose as copies: more models, and any model
    or data set for a config that was saved with the models `saved`."""
    result = []
    for override in overrides:
        key, _, value = override.partition("=")
        names = _items(value.strip("[]"))
        if key == "+models" or (key == "models" and saved is not None):
            result += [f"models.{name}.like={name}" for name in names]
            result += [
                f"~models.{name}" for name in saved or () if key == "models" and name not in names
            ]
        elif key == "data" and saved is not None:
            result.append(f"++data.like={value}")
        else:
            result.append(override)
    return result


def _for_hydra(override: str) -> str:
    """The override in Hydra's grammar."""
    key, equals, value = override.partition("=")
    is_mapping = key in MAPPING_KEYS and value.startswith(("{", "[")) and value.endswith(("}", "]"))
    if is_mapping or (_takes_a_list(key) and _is_list(value)):
        override = f"{key}=[{','.join(map(quoted, _items(value[1:-1])))}]"
    elif _takes_text(key) and equals and value != "null":
        override = f"{key}={quoted(value)}"
    elif key == "models" and not value.startswith("["):
        override = f"models=[{value}]"

    if _within_model(key) or key in NEWER_KEYS:  # any parameter may be set; the model checks it
        override = f"++{override}"

    _read(override)
    return override


def _within_model(key: str) -> str | None:
    match = MODEL_KEY.fullmatch(key)
    return match[1] if match else None


def _takes_a_list(key: str) -> bool:
    return key in LIST_KEYS | MAPPING_KEYS or _within_model(key) in MODEL_LISTS


def _takes_text(key: str) -> bool:
    return key in TEXT_KEYS or _within_model(key) in MODEL_TEXTS or _takes_a_list(key)


def _is_list(value: str) -> bool:
    return value.startswith("[") and value.endswith("]")


def _read(override: str, loader: ConfigLoader | None = None) -> Override:
    key, equals, value = override.removeprefix("++").partition("=")
    try:
        return OverridesParser.create(loader).parse_overrides([override])[0]
    except HydraException:
        if not equals:
            raise StudyError(f"{key!r} is neither key=value nor a command; see --help") from None
        raise StudyError(
            f"cannot read {f'{key}={value}'!r}; if it is text, type \"{key}='{value}'\""
        ) from None


def sweep(overrides: Sequence[str], loader: ConfigLoader) -> list[list[str]]:
    """The overrides of each study of a --multirun. `loader` lists the files for `glob(...)`."""
    return [list(job) for job in product(*(_swept(each, loader) for each in overrides))]


def _swept(override: str, loader: ConfigLoader) -> list[str]:
    key, _, value = override.partition("=")
    if _takes_a_list(key) and _is_list(value):
        values = [f"[{items}]" for items in re.split(r"\]\s*,\s*\[", value[1:-1])]
    elif _takes_text(key):
        values = _items(value)
    else:
        read = _read(override, loader)
        if read.is_interval_sweep():
            raise StudyError(f"{override} has no end of values; list them, or use range(...)")
        values = list(read.sweep_string_iterator()) if read.is_sweep_override() else []

    return [f"{key}={each}" for each in values] or [override]


def parsed(override: str) -> tuple[str, Any]:
    """An override's key and value, as Hydra would read them."""
    read = _read(_for_hydra(override))
    return read.key_or_group, read.value()


def format_override(key: str, value: Any) -> str:
    """Return the override that users type to set `key` to this text, list or mapping."""
    if not isinstance(value, list | dict):
        return f"{key}={value}"
    items = value if isinstance(value, list) else [f"{name}:{item}" for name, item in value.items()]
    text = ",".join(quoted(item) if "," in item else item for item in items)
    return f"{key}=[{text}]" if isinstance(value, list) else f"{key}={{{text}}}"


def quoted(text: str) -> str:
    if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"":
        return text
    return QuotedString(text.replace("${", r"\${"), Quote.single).with_quotes()


def _items(text: str) -> list[str]:
    items = re.findall(r"""\s*('[^']*'|"[^"]*"|[^,]+)""", text)
    return [item.strip() for item in items if item.strip()]
