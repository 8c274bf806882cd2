"""Where a run's results go, and how they arrive there whole."""

import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from filelock import FileLock

from pipeline.errors import StudyError, one_line
from pipeline.files import outputs

LOCK = ".lock"
A_DAY = 86_400  # seconds; a folder without a lock may be an older release's, and still in use


def claim_folder(output_dir: str | None, name: str) -> Path:
    """Where the results will go. They appear there only once they are whole."""
    if output_dir is None:
        return outputs() / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{name}_{secrets.token_hex(2)}"
    folder = Path(output_dir).expanduser().resolve()
    if outputs().resolve().is_relative_to(folder):
        raise StudyError(
            f"output_dir {folder} holds the cache and the MLflow store; name a new folder"
        )
    if _is_taken(folder):
        lacks_report = (folder / "manifest.json").exists() and not (folder / "report.html").exists()
        advice = "kernel-study report finishes the run in it" if lacks_report else "name a new one"
        raise StudyError(f"output_dir {folder} is not empty and is never overwritten; {advice}")
    return folder


@contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """Yield a hidden folder for the results. If all goes well, its contents become `folder`'s."""
    # An existing folder may be a mount point, which cannot be replaced, so it is filled instead.
    home = folder if folder.exists() else folder.parent
    stage = home / f".{secrets.token_hex(6)}.partial"
    stage.mkdir(parents=True)  # a read-only place fails here, before any work
    for place in {home, outputs()}:
        _remove_abandoned(place)

    try:
        with FileLock(stage / LOCK):
            yield stage
        (stage / LOCK).unlink(missing_ok=True)
    except BaseException:
        shutil.rmtree(stage, ignore_errors=True)
        raise

    try:
        _move(stage, folder)
    except OSError as error:
        raise StudyError(
            f"the results are in {stage}, but cannot be moved to {folder}: {one_line(error)}"
        ) from error


def _remove_abandoned(place: Path) -> None:
    """What killed runs left. A live run holds its lock, and one with a manifest is finished."""
    for stage in place.glob(f".{'[0-9a-f]' * 12}.partial"):
        with suppress(OSError):  # such as a lock that is held, or another user's folder
            lock = stage / LOCK
            is_old = _age(lock) > 1 if lock.exists() else _age(stage) > A_DAY
            if is_old and not (stage / "manifest.json").exists():
                with FileLock(stage / LOCK, timeout=0):
                    shutil.rmtree(stage)


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _move(stage: Path, folder: Path) -> None:
    if _is_taken(folder):
        raise FileExistsError("something else has been written there meanwhile")
    if not folder.exists():
        stage.rename(folder)
        return
    # The manifest goes last, since it is what makes a folder a run.
    for path in sorted(stage.iterdir(), key=lambda path: path.name == "manifest.json"):
        path.rename(folder / path.name)
    stage.rmdir()


def _is_taken(folder: Path) -> bool:
    """A new volume's lost+found does not count, nor does what a killed run left."""
    if not folder.is_dir():
        return folder.exists()
    return any(not (p.name == "lost+found" or p.match(".*.partial")) for p in folder.iterdir())
