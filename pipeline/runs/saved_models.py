"""A run's saved models: writing them, and getting them back or saying how to."""

from importlib import metadata
from pathlib import Path

import sklearn

from pipeline.errors import StudyError, listing, one_line, suggestion
from pipeline.files import write_whole
from pipeline.predictor import Predictor, Unsendable
from pipeline.runs.folder import AnyRun, StudyRun, SuiteRun
from pipeline.runs.manifest import SavedModel
from pipeline.shell import command_line

TRUSTED_PACKAGES = {"pipeline", "sklearn", "numpy", "scipy"}
# For folders whose manifest does not list each model's types.
TRUSTED_TYPES = {"collections.OrderedDict", "collections.defaultdict", "functools.partial"}
FORMAT_LIBRARIES = ("scikit-learn", "skops", "numpy", "scipy")  # a saved model depends on these
FINAL_FILE = Path("models") / "final.skops"


def save_models(
    folder: Path, predictors: dict[tuple[str, str], Predictor]
) -> dict[str, dict[str, SavedModel]]:
    """Write the first split's models, and say what became of each."""
    entries: dict[str, dict[str, SavedModel]] = {protocol: {} for protocol, _ in predictors}
    for (protocol, name), predictor in predictors.items():
        entries[protocol][name] = save_model(predictor, folder / _file(name, protocol))
    return entries


def save_model(predictor: Predictor, path: Path) -> SavedModel:
    """Write it only if it can be loaded back."""
    from pipeline.runs import model_file  # skops is slow to import

    if isinstance(predictor.estimator, Unsendable):
        return SavedModel(problem=predictor.estimator.problem)
    try:
        content = model_file.dumps(predictor)
        types = model_file.types_in(content)
        model_file.loads(content, types, sklearn.__version__)  # a lambda fails only here
    except Exception as error:  # a user's estimator may hold anything
        return SavedModel(problem=one_line(error)[:200])
    write_whole(path, content)
    return SavedModel(types=types)


def is_final(run: StudyRun, model: str, protocol: str | None) -> bool:
    return bool(run.info.final) and model == run.winner and protocol is None


def why_unsaved(run: StudyRun, model: str, protocol: str | None) -> str | None:
    """One line on a model that the run could not save; None for any other."""
    problem = _find(run, model, protocol)[0].problem
    if problem is None:
        return None
    return (
        f"the model {model!r} could not be saved ({problem}); to predict with it, have it hold "
        "only data, and functions and classes that have a name at the top of a module or "
        "notebook, and run the study again"
    )


def notes_on_unsaved(run: AnyRun) -> list[str]:
    """One line for each model that a study, or any study of a suite, could not save."""
    studies = [run] if isinstance(run, StudyRun) else []
    if isinstance(run, SuiteRun):
        studies = list(run.studies().values())
    notes = {}
    for study in studies:
        saved = [(model, name) for name, each in study.info.saved_models.items() for model in each]
        for model, protocol in [*saved, (study.winner, None)]:
            if reason := why_unsaved(study, model, protocol):
                notes[model] = f"The scores stand, but {reason}."
    return list(notes.values())


def load_saved(run: StudyRun, model: str, protocol: str | None) -> Predictor:
    from pipeline.runs import model_file  # skops is slow to import

    if reason := why_unsaved(run, model, protocol):
        raise StudyError(reason)
    entry, path = _find(run, model, protocol)
    if not path.is_file():
        saved = [file.stem for file in sorted(path.parent.glob("*.skops"))]
        hint = suggestion(model, saved) if saved else "it has none for that protocol"
        raise StudyError(f"this run has no saved model {model!r} in {path.parent.name}/; {hint}")

    try:
        content = path.read_bytes()
        types = model_file.types_in(content)
        strangers = _strangers(types, run, entry)
        if not strangers:
            return model_file.loads(content, types, run.info.versions["scikit-learn"])
    except Exception as error:  # a damaged file, a missing module or another library version
        reason = one_line(error)[:200]
        raise StudyError(f"cannot load {path} ({reason}); {_way_back(run, error)}") from error
    raise StudyError(f"{path} holds types that its study did not name: {listing(strangers)}")


def as_installed(run: StudyRun, model: str, protocol: str | None, fitted: Predictor) -> bytes:
    """The file of a model that `load_saved` gave, as the installed libraries write it."""
    from pipeline.runs import model_file  # skops is slow to import

    is_our_version = run.info.versions["kernel-study"] == metadata.version("kernel-study")
    if _changed_libraries(run) or not is_our_version:
        return model_file.dumps(fitted)
    return _find(run, model, protocol)[1].read_bytes()


def _changed_libraries(run: StudyRun) -> list[str]:
    return [name for name in FORMAT_LIBRARIES if run.info.versions[name] != metadata.version(name)]


def _file(model: str, protocol: str) -> Path:
    return Path("models") / protocol / f"{model}.skops"


def _find(run: StudyRun, model: str, protocol: str | None) -> tuple[SavedModel, Path]:
    if run.info.final and is_final(run, model, protocol):
        return run.info.final, run.folder / FINAL_FILE
    protocol = protocol or run.main_protocol
    entry = run.info.saved_models.get(protocol, {}).get(model, SavedModel())
    return entry, run.folder / _file(model, protocol)


def _strangers(types: list[str], run: StudyRun, entry: SavedModel) -> list[str]:
    """The types that neither our libraries nor the run's manifest account for."""
    packages = TRUSTED_PACKAGES | set(run.info.own_packages)
    known = TRUSTED_TYPES | set(entry.types)
    return [name for name in types if name not in known and name.split(".")[0] not in packages]


def _way_back(run: StudyRun, error: Exception) -> str:
    """The commands that get back a model which does not load."""
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return f"install {error.name}, or if it is your own, run this in the folder that has it"
    if isinstance(error, AttributeError) and "'__main__'" in str(error):
        return (
            "it holds code from a notebook or script, so define that first, or move it to a module "
            "and run the study again"
        )

    again = f"kernel-study rerun {command_line(run.folder)}"
    if run.info.data.source == "frame":
        again = run.info.command  # the table was never in a file
    saved = run.info.versions
    changed = _changed_libraries(run)
    if not changed:
        return f"fit it again with: {again}"

    installed = ", ".join(f"{name} {metadata.version(name)}" for name in changed)
    pins = " ".join(f"{name}=={saved[name]}" for name in changed)
    return (
        f"this is {installed}; get the versions that saved it, on Python {saved['python']}, with "
        f"`pip install {pins}`, or fit it again with: {again}"
    )
