"""How much memory a study needs, and how many workers fit into what there is."""

import sys
from collections.abc import Iterator
from pathlib import Path

import psutil
from loky import cpu_count

from pipeline.errors import StudyError

GB = 1e9
PARENT_BYTES = 0.5 * GB  # with MLflow loaded
WORKER_BYTES = 0.25 * GB  # before any data
BUDGET_PER_CORE = 2 * GB
MAX_KERNEL_ROWS = 40_000
# Where control groups are, their limit's file, and the line of memory.stat that leaves out caches.
CGROUP_V1 = "sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"
CGROUP_V2 = "sys/fs/cgroup", "memory.max", "anon"


def available_bytes() -> float:
    """Free memory, within any limit on this process or the control groups around it."""
    limits = [psutil.virtual_memory().available, *cgroup_room(Path("/"))]
    if sys.platform == "linux":
        process = psutil.Process()
        cap = process.rlimit(psutil.RLIMIT_AS)[0]
        if cap != psutil.RLIM_INFINITY:
            limits.append(cap - process.memory_info().vms - PARENT_BYTES)
    return min(limits)


def cgroup_room(root: Path) -> Iterator[float]:
    """What is left under the limit of this process's control group and of each one above it."""
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        mount, limit_file, in_use = CGROUP_V1 if controllers else CGROUP_V2
        for level in (Path(group), *Path(group).parents):
            folder = root / mount / level.relative_to("/")
            if (limit := _text(folder / limit_file).strip()).isdigit():
                usage = dict(map(str.split, _text(folder / "memory.stat").splitlines()))
                yield int(limit) - max(int(usage.get(in_use, 0)), PARENT_BYTES)


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8")
    except OSError:  # another system, or a level that a container does not show
        return ""


def wanted_workers(n_jobs: int | None) -> int:
    return cpu_count() if n_jobs in (None, -1) else n_jobs


def fit_workers(
    n_jobs: int | None, task_bytes: float, memory_gb: float | None, ways_out: str
) -> int:
    """As many of the wanted workers as fit the budget; an error if not even one task fits."""
    room = available_bytes()
    if memory_gb is not None:
        room = min(room, memory_gb * GB - PARENT_BYTES)
    if task_bytes > room:
        raise StudyError(
            f"this study needs about {(task_bytes + PARENT_BYTES) / GB:.1f} GB of memory and may "
            f"use {max(room + PARENT_BYTES, 0) / GB:.1f} GB; {ways_out}"
        )
    wanted = wanted_workers(n_jobs)
    if memory_gb is None:
        room = min(room, BUDGET_PER_CORE * max(cpu_count(), wanted) - PARENT_BYTES)
    return max(1, min(wanted, int(room // (task_bytes + WORKER_BYTES))))
