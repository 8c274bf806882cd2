"""The settings of a comparison, which are those of a study wherever they apply."""

import re
from collections.abc import Sequence

from pipeline.config.compose import as_saved, settings_for
from pipeline.config.copies import Config
from pipeline.config.overrides import key_of
from pipeline.config.settings import FileFormat, Settings
from pipeline.errors import StudyError

DATA_KEYS = ("target", "positive", "group", "time", "drop", "name", *FileFormat.model_fields)
KEYS = (
    *("name", "task", "baseline", "margin", "by", "require", "output_dir"),
    *("search.metric", "split.seed", *(f"data.{key}" for key in DATA_KEYS)),
)
GROUPS = ("compare", "tracking", "claims")


def comparison_settings(overrides: Sequence[str]) -> Settings:
    typed = [re.sub("^models=", "compare.models=", override) for override in overrides]
    for key in map(key_of, typed):
        if key not in KEYS and key.partition(".")[0] not in GROUPS:
            raise StudyError(f"compare does not take {key}; see kernel-study compare --help")
    return settings_for(["data=file", "models=[majority]", "name=comparison", *typed])


def saved_config(settings: Settings) -> Config:
    whole: Config = settings.model_dump() | {
        "compare": settings.compare.model_dump(),
        "output_dir": None,
    }
    config: Config = {}
    for name in (*KEYS, *GROUPS):
        group, _, key = name.partition(".")
        if key:
            config.setdefault(group, {})[key] = whole[group][key]
        else:
            config[name] = whole[name]
    return as_saved(config)
