"""Running tasks on a Dask cluster."""

import io
import logging
import threading
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, redirect_stdout, suppress
from multiprocessing.process import BaseProcess
from types import ModuleType
from typing import Any

import cloudpickle
import psutil

from pipeline import internals
from pipeline.errors import StudyError, one_line
from pipeline.work.fingerprint import environment
from pipeline.work.threads import ONE_THREAD
from pipeline.work.workers import DEAD_WORKER, Call, Slot, Workers, single_threaded

CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60
_ONE_AT_A_TIME = threading.Lock()  # warnings and plot settings belong to the whole process


@contextmanager
def dask_workers(address: str, count: int, user_modules: Iterable[ModuleType]) -> Iterator[Workers]:
    """Workers of the scheduler at `address`, or `count` new ones if that is "local"."""
    try:
        import distributed
    except ImportError:
        raise StudyError('cluster needs the dask extra: pip install ".[dask]"') from None
    with ExitStack() as stack:
        for module in user_modules:  # workers may not see the user's files
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        client = _connect(address, count, stack)

        def on_cluster(task: Call) -> Any:
            # As bytes, so that the scheduler need not import anything of the user's.
            pickled = cloudpickle.dumps(task)
            try:
                return client.submit(_run_pickled, pickled, pure=False).result()
            except distributed.KilledWorker as error:
                raise StudyError(DEAD_WORKER.format(how="")) from error
            except Exception as error:
                if client.status == "running" and not isinstance(error, CancelledError | OSError):
                    raise
                # The client's own thread goes on logging its attempts to reconnect.
                logging.getLogger("distributed.client").disabled = True
                raise StudyError(
                    f"lost the scheduler at {address}; once it is back, the same command goes on "
                    "from the finished work"
                ) from error

        yield Workers([Slot(on_cluster)] * len(client.nthreads()))


def _connect(address: str, count: int, stack: ExitStack) -> Any:
    """A client whose workers compute what we would. `stack` closes it."""
    import dask
    import distributed

    log = logging.getLogger("distributed")
    stack.callback(log.setLevel, log.level)
    log.setLevel(logging.CRITICAL + 1)  # we report what goes wrong, in one line
    try:
        cluster = address
        if address == "local":
            # Unlike Python's own ways to start a process, loky's does not run the script again.
            with_loky = {"distributed.worker.multiprocessing-method": "loky"}
            internals.set_loky_process_kill(_kill_process)
            limits = {f"distributed.nanny.pre-spawn-environ.{name}": 1 for name in ONE_THREAD}
            stack.enter_context(dask.config.set(with_loky | limits))
            cluster = stack.enter_context(
                distributed.LocalCluster(
                    n_workers=count,
                    threads_per_worker=1,
                    memory_limit=0,
                    host="127.0.0.1",
                    dashboard_address=None,
                    scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # any free port
                    silence_logs=logging.CRITICAL,
                )
            )
        client = stack.enter_context(distributed.Client(cluster, timeout=CONNECT_SECONDS))
        client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        theirs = set(client.run(environment).values())
    except (OSError, ValueError, ImportError) as error:
        raise StudyError(f"cannot use the cluster at {address}: {one_line(error)}") from error
    if theirs != {environment()}:
        raise StudyError(
            "the cluster's workers need this version of kernel-study and its libraries"
        )
    return client


def _kill_process(process: BaseProcess) -> None:
    """Dask calls this for a worker that has not exited a few seconds after the cluster closes."""
    with suppress(psutil.NoSuchProcess):
        psutil.Process(process.pid).kill()


def _run_pickled(task: bytes) -> Any:
    with _ONE_AT_A_TIME, redirect_stdout(io.StringIO()):
        return single_threaded(cloudpickle.loads(task))
