"""Where config files are looked for, and Hydra's composing of them."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.core.config_loader import ConfigLoader
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from hydra.version import VersionBase
from omegaconf import DictConfig, ListConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from pipeline.config.copies import Config
from pipeline.config.overrides import quoted
from pipeline.errors import StudyError, one_line, suggestion
from pipeline.files import CONF

MAX_POWERS = 10_000
# Hydra only composes here, so it need not load what it runs jobs with.
HYDRAS_OWN = (
    "output", "launcher", "sweeper", "help", "hydra_help", "hydra_logging", "job_logging", "env",
)  # fmt: skip


class Powers(list[float]):
    """The values of `${powers:…}`, which declares a range on a log scale."""


def _powers(base: float, low: int, high: int) -> ListConfig:
    if high - low >= MAX_POWERS:
        raise ValueError(f"{high - low + 1:,} powers are over the limit of {MAX_POWERS:,}")
    return ListConfig([float(base) ** k for k in range(low, high + 1)])


OmegaConf.register_new_resolver("powers", _powers, replace=True)


def use_working_directory() -> None:
    """Let the user's own modules be found."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


@dataclass(frozen=True)
class Folders:
    """Files are looked for in the main folder, then in `extra`, then in the user's own conf/."""

    saved: Path | None = None  # a run's folder, whose config.yaml takes the place of ours
    extra: Path | None = None

    @property
    def main(self) -> Path:
        return self.saved or CONF

    @property
    def others(self) -> list[Path]:
        folders = [self.extra] if self.extra else []
        own = Path.cwd() / "conf"
        if own.is_dir() and own.resolve() != CONF:
            folders.append(own)
        return folders

    def choices(self, group: str) -> list[str]:
        folders = [CONF, *self.others]
        return sorted({path.stem for folder in folders for path in folder.glob(f"{group}/*.yaml")})

    def composed(self, overrides: Sequence[str]) -> DictConfig:
        """The config with these overrides. It is shared, and so read-only."""
        # A notebook's user may edit these between two studies.
        files = [self.main / "config.yaml", *CONF.rglob("*.yaml"), *Path("conf").rglob("*.yaml")]
        contents = tuple((path.absolute(), path.read_bytes()) for path in files if path.is_file())

        config = _composed(self, tuple(overrides), contents)
        OmegaConf.clear_cache(config)  # of ${now:...}
        return config

    def chosen(self, group: str, choice: str) -> Config:
        """What choosing these files of a group gives, before any experiment or override."""
        config = replace(self, saved=None).composed([f"{group}={choice}"])
        return plain(config[group]) if group in config else {}

    @contextmanager
    def hydra(self) -> Iterator[ConfigLoader]:
        """Hydra at the main folder, also inside a program that uses Hydra itself."""
        theirs = GlobalHydra.instance()
        running = theirs.hydra
        version = VersionBase.instance().version_base
        theirs.clear()
        try:
            with initialize_config_dir(str(self.main), version_base="1.3"):
                yield GlobalHydra.instance().config_loader()
        finally:
            theirs.hydra = running
            GlobalHydra.set_instance(theirs)
            VersionBase.instance().version_base = version


@lru_cache(maxsize=64)
def _composed(folders: Folders, overrides: tuple[str, ...], contents: object) -> DictConfig:
    """Composing is slow, so it is done once for the same overrides and `contents` of the files."""
    addresses = ",".join(quoted(f"file://{folder}") for folder in folders.others)
    unused = [f"~hydra/{group}" for group in HYDRAS_OWN]
    with folders.hydra():
        config = compose("config", [f"hydra.searchpath=[{addresses}]", *unused, *overrides])

    OmegaConf.set_readonly(config, True)
    return config


def plain(config: DictConfig) -> Config:
    values: Any = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    return _mark_powers(values, OmegaConf.to_container(config))


def _mark_powers(resolved: Any, unresolved: Any) -> Any:
    """Return `resolved` with each list that `${powers:…}` made as a `Powers`."""
    if isinstance(unresolved, dict):
        return {key: _mark_powers(value, unresolved[key]) for key, value in resolved.items()}
    if isinstance(resolved, list) and str(unresolved).startswith("${powers:"):
        return Powers(resolved)
    return resolved


@contextmanager
def config_errors() -> Iterator[None]:
    """Turn Hydra's many-line complaints into one line."""
    try:
        yield
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        known = Folders().choices(group) if group else []
        if not known:
            raise StudyError(str(error).splitlines()[0]) from error

        what = {"models": "model", "data": "data set"}.get(group, group)
        raise StudyError(f"unknown {what} {name!r}; {suggestion(name, known)}") from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        if key := re.match(r"Could not override '(.+?)'", str(error)):
            if key[1] in ("claims", "experiment"):
                raise StudyError(
                    f"a saved config's {key[1]} cannot be swapped; start a new study"
                ) from error
            raise StudyError(
                f"unknown key {key[1]}; kernel-study --cfg job lists the keys"
            ) from error

        text = one_line(error).split(" See https://")[0]
        raise StudyError(f"bad config: {text}") from error
