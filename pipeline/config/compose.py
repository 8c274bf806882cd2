"""From overrides to settings, and back to a file that runs the study again."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from pipeline.config.copies import Config, merged, with_copied_models
from pipeline.config.defaults import Defaults
from pipeline.config.folders import Folders, Powers, config_errors, plain, use_working_directory
from pipeline.config.overrides import in_hydras_words, key_of
from pipeline.config.settings import Settings, checked
from pipeline.config.types import GRAM
from pipeline.errors import MASK, StudyError, setting_without_secrets
from pipeline.files import read_config


@config_errors()
def settings_for(
    overrides: Sequence[str], models: Config | None = None, folders: Folders | None = None
) -> Settings:
    """`models` came from Python, and lie beneath what the overrides say of them."""
    use_working_directory()
    folders = folders or Folders()
    if models is not None:
        # An experiment may set something of the models that come from its files.
        files = [name for name, model in models.items() if model == {"like": name}]
        overrides = [f"models=[{','.join(files)}]", *overrides]
        models = {name: {} if name in files else model for name, model in models.items()}

    overrides = in_hydras_words(overrides, folders.saved)
    config = plain(folders.composed(overrides))
    defaults = Defaults(folders, overrides)

    config["models"] = merged(models or {}, config.get("models") or {})
    if folders.saved:
        _migrate_log_uniform(config["models"], read_config(folders.saved))
    if config.get("scale_down") or config.get("for_either_task"):
        defaults.add_to_models(config["models"])
    config["models"] = with_copied_models(config["models"], defaults.of_model)

    config["data"] = _data_in_full(config["data"], overrides, folders)
    if config.get("suite"):
        config["suite"] = _suite_in_full(config["suite"], config["data"], defaults, folders)

    if folders.saved:
        _undeclare_overridden_ranges(config["models"], overrides)
    settings = checked(config)
    _declare_log_ranges(settings, config["models"])
    defaults.add_to(settings)
    _complete_addresses(settings)
    return settings


def _migrate_log_uniform(model_configs: Config, saved_config: Config) -> None:
    """Keep the draws of a random search that was saved before `log_uniform` existed."""
    if saved_config.get("search", {}).get("method") != "random":
        return
    for name in saved_config.get("models") or {}:
        if isinstance(model_configs.get(name), dict):
            model_configs[name].setdefault("log_uniform", None)


def _undeclare_overridden_ranges(model_configs: Config, overrides: Sequence[str]) -> None:
    """A saved config's `log_uniform` does not apply to values that replace those of its grid."""
    keys = set(map(key_of, overrides))
    for name, model in model_configs.items():
        has_ranges = isinstance(model, dict) and model.get("log_uniform")
        if has_ranges and f"models.{name}.log_uniform" not in keys:
            model["log_uniform"] = [
                parameter
                for parameter in model["log_uniform"]
                if f"models.{name}.grid.{parameter}" not in keys
            ]


def _declare_log_ranges(settings: Settings, model_configs: Config) -> None:
    """Add each `${powers:…}` to its model's `log_uniform`, since a saved config has plain lists."""
    for name, model in settings.models.items():
        if model.log_uniform is None:
            continue
        for parameter, values in model_configs[name].get("grid", {}).items():
            is_log_range = isinstance(values, Powers) and all(value > 0 for value in values)
            if is_log_range and parameter not in model.log_uniform:
                model.log_uniform.append(parameter)


def _data_in_full(data: Config, overrides: Sequence[str], folders: Folders) -> Config:
    """Another data set for a saved config is its file, with the overrides on top."""
    like = data.pop("like", None)
    if not like:
        return data

    keys = set(map(key_of, overrides))
    changes = {key: value for key, value in data.items() if f"data.{key}" in keys}
    return _data_config(like, folders) | changes


def _suite_in_full(suite: Config, data: Config, defaults: Defaults, folders: Folders) -> Config:
    # A study that is given more data sets becomes a suite.
    entries = [*suite.pop("sets", [data]), *suite.pop("add", [])]
    if data not in entries and data != defaults.config["data"]:
        raise StudyError(
            "a suite takes its data from its list; add to that, as in "
            '"suite.add=[{path:loans.csv,target:default}]"'
        )
    return suite | {"sets": [_data_config(entry, folders) for entry in entries]}


def _data_config(entry: Any, folders: Folders) -> Config:
    """From the name of a data config, a UCI id, or data settings."""
    if isinstance(entry, int):
        entry = {"id": entry}
    if not isinstance(entry, dict):
        return folders.chosen("data", entry)
    if "source" in entry:
        return entry
    return folders.chosen("data", "file" if "path" in entry else "uci") | entry


def _complete_addresses(settings: Settings) -> None:
    """Make paths absolute, and give URIs their secrets."""
    for model in settings.models.values():
        if GRAM in model.grid:
            model.grid[GRAM] = [_absolute(str(path)) for path in model.grid[GRAM]]

    for data in settings.data_sets:
        data.path = data.path and _absolute(data.path)
        data.test_path = data.test_path and _absolute(data.test_path)
        data.api_url = data.api_url and with_its_secret(data.api_url, "data.api_url")

    settings.cluster = settings.cluster and with_its_secret(settings.cluster, "cluster")
    if settings.tracking.enabled and settings.tracking.uri:
        settings.tracking.uri = with_its_secret(settings.tracking.uri, "tracking.uri")


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def with_its_secret(uri: str, setting: str) -> str:
    """A saved config holds a URI without its secret, so the user has to give that again."""
    if MASK not in uri:
        return uri
    known = os.environ.get("MLFLOW_TRACKING_URI", "")
    if setting_without_secrets(known) != uri:
        raise StudyError(f"{uri} was saved without its secret; give it again with {setting}")
    return known


def as_yaml(settings: Settings) -> str:
    """Without `output_dir`, so that running it again goes to a new folder."""
    return OmegaConf.to_yaml(_escaped(as_saved(settings.model_dump() | {"output_dir": None})))


def _escaped(value: Any) -> Any:
    """So that OmegaConf takes nothing for an interpolation."""
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_escaped, value))
    return value.replace("${", r"\${") if isinstance(value, str) else value


def as_saved(value: Any) -> Any:
    """Plain values without secrets. A grid from Python may hold anything."""
    if isinstance(value, dict):
        return {key: as_saved(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_saved(item) for item in value]
    if value is None or type(value) in (bool, int, float):
        return value
    return setting_without_secrets(getattr(value, "__name__", None) or str(value))
