"""kernel-study: is this model really better?"""

from typing import TYPE_CHECKING, Any

from pipeline.errors import StudyError

if TYPE_CHECKING:
    from pipeline.api import compare, load_model, load_run, run

__all__ = ["StudyError", "compare", "load_model", "load_run", "run"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and `pipeline.svm` do not pay for the rest.
    if name not in __all__:
        raise AttributeError(name)
    from pipeline import api

    return getattr(api, name)
