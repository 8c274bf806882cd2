"""Worker processes on this machine. They take seconds to import, so they can start early."""

import faulthandler
import importlib
import os
import re
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from typing import Any

import loky
import psutil

from pipeline.errors import StudyError
from pipeline.work.garbage import reclaim_seldom
from pipeline.work.threads import ONE_THREAD
from pipeline.work.workers import DEAD_WORKER, HERE, Call, Slot, Workers, single_threaded


class Processes:
    """Each imports `preload` as it starts, while this process does other things."""

    def __init__(self, preload: Sequence[str] = ()) -> None:
        self._preload = preload
        self._running: list[_Process] = []

    def keep_running(self, count: int) -> None:
        """Start or end processes, to have so many."""
        while len(self._running) < count:
            self._running.append(_Process(self._preload))
            self._running[-1].start()  # only now, so that Ctrl-C cannot leave it unlisted
        while len(self._running) > count:
            self._running.pop().end()

    def workers(self, count: int, use_this_process: bool = True) -> Workers:
        """`count` slots, of which this process may be one."""
        here = [HERE] if use_this_process else []
        self.keep_running(count - len(here))
        return Workers([*here, *(process.slot for process in self._running)])

    def close(self) -> None:
        self.keep_running(0)


@contextmanager
def local_workers(
    count: int, preload: Sequence[str] = (), use_this_process: bool = True
) -> Iterator[Workers]:
    with closing(Processes(preload)) as processes:
        yield processes.workers(count, use_this_process)


class _Process:
    def __init__(self, preload: Sequence[str]) -> None:
        self._executor = loky.ProcessPoolExecutor(
            1, initializer=_start, initargs=[os.getpid(), preload], env=ONE_THREAD
        )

    def start(self) -> None:
        started = self._executor.submit(int)
        # This only waits. If the process has died, its first task says so.
        self.slot = Slot(self._run, wait_until_ready=started.exception)

    def _run(self, task: Call) -> Any:
        try:
            return self._executor.submit(single_threaded, task).result()
        except BrokenExecutor as error:
            signals = re.search(r"\bSIG[A-Z]+\b", str(error))
            how = f" of {signals[0]}" if signals else ""
            raise StudyError(DEAD_WORKER.format(how=how)) from error

    def end(self) -> None:
        self._executor.shutdown(kill_workers=True)


def _start(parent_id: int, preload: Sequence[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent hears Ctrl-C and ends its workers
    faulthandler.disable()  # the parent reports a crash, in one line
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # some models print lines for every fit
    parent = psutil.Process(parent_id)

    def end_with_parent() -> None:
        while parent.is_running() and os.getppid() == parent_id:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()
    reclaim_seldom()
    for module in preload:
        importlib.import_module(module)
