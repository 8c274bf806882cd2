"""What the settings would be had the user changed nothing, for comparing their values with."""

import re
from collections.abc import Sequence
from functools import cached_property

from pipeline.config.copies import Config
from pipeline.config.folders import Folders, plain
from pipeline.config.settings import DataSettings, Settings

# An experiment less some of its models is still that experiment.
PICKS_DEFAULTS = re.compile(r"[+~]*experiment(=.*)?|~models\.[\w-]+")


class Defaults:
    """Each is composed only when it is asked for."""

    def __init__(self, folders: Folders, overrides: Sequence[str]) -> None:
        self._folders = folders
        self._experiment = list(filter(PICKS_DEFAULTS.fullmatch, overrides))

    @cached_property
    def config(self) -> Config:
        """The experiment's, or the saved one."""
        return plain(self._folders.composed(self._experiment))

    def of_model(self, file: str) -> Config:
        (model, *_) = self._folders.chosen("models", f"[{file}]").values()
        return model | {"default_grid": model.get("grid", {})}

    def add_to_models(self, models: Config) -> None:
        """Give each model that has a file of its name the grid that stands there."""
        files = [name for name in self._folders.choices("models") if name in models]
        for name, model in self._folders.chosen("models", f"[{','.join(files)}]").items():
            # A copy has no estimator of its own yet, and gets its original's default.
            if "_target_" in (models.get(name) or {}).get("estimator", {}):
                models[name]["default_grid"] = model.get("grid", {})

    def add_to(self, settings: Settings) -> None:
        if settings.for_either_task:
            settings.default_models = list(self.config.get("models") or {})

        if any(map(self._may_choose_the_protocol, settings.data_sets)):
            protocols = self.config["split"]["protocols"] or []
            settings.split.default_protocols = (
                protocols if isinstance(protocols, list) else [protocols]
            )

    def _may_choose_the_protocol(self, data: DataSettings) -> bool:
        if not (data.time or data.test_path):
            return False
        if not self._folders.saved or self.config.get("suite"):
            return True

        # A saved study's protocols were chosen with its own time and test file in mind.
        saved = self.config["data"]
        has_new_time = data.time and not saved.get("time")
        has_new_test_file = data.test_path and not saved.get("test_path")
        return bool(has_new_time or has_new_test_file)
