"""Starting a study's workers before this process imports the libraries and reads the table."""

from collections.abc import Iterator
from contextlib import closing, contextmanager

from pipeline.config.settings import Settings
from pipeline.work.memory import BUDGET_PER_CORE, available_bytes, wanted_workers
from pipeline.work.processes import Processes

PRELOADED = ["pipeline.search.scoring", "pipeline.report.plots", "matplotlib.backends.backend_pdf"]
MOST_EARLY = 3  # more start once the table has shown that they fit into memory


@contextmanager
def early_processes(settings: Settings) -> Iterator[Processes]:
    with closing(Processes(PRELOADED)) as processes:
        processes.keep_running(early_count(settings))
        yield processes


def early_count(settings: Settings) -> int:
    """The study's plan finds their memory taken, so they start only where there is plenty."""
    if settings.cluster or settings.memory_gb:
        return 0
    affordable = int(available_bytes() // BUDGET_PER_CORE)
    workers = min(wanted_workers(settings.n_jobs), affordable)
    return min(max(workers - 1, 0), MOST_EARLY)
