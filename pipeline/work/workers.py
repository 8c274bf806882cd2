"""Handing tasks to whichever slot is free."""

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

Call = Callable[[], Any]
DEAD_WORKER = (
    "a worker process died{how}, because memory ran out or a model's own code crashed; the same "
    "command goes on from the finished work, and n_jobs=1 needs the least memory"
)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def single_threaded(task: Call) -> Any:
    """Threaded BLAS would oversubscribe the cores, and its sums depend on the thread count."""
    with _thread_pools().limit(limits=1):
        return task()


@dataclass(frozen=True)
class Slot:
    """Runs one task to its end and returns the result, wherever that happens."""

    run: Callable[[Call], Any]
    is_here: bool = False  # in this process
    wait_until_ready: Call = lambda: None  # so that no task waits for a process to start


HERE = Slot(single_threaded, is_here=True)


@dataclass
class Workers:
    slots: list[Slot] = field(default_factory=lambda: [HERE])

    def run(
        self, tasks: Iterable[Call], meanwhile: Call = lambda: None
    ) -> Iterator[tuple[int, Any]]:
        """Yield each task's position and result as it finishes. Tasks are made only as needed.

        This process does `meanwhile` before it takes any task, while the others already do.
        Each slot has a thread, which leaves this one free to hear Ctrl-C even during LIBSVM.
        """
        shared = _SharedTasks(tasks)

        def start(slots: Iterable[Slot]) -> None:
            for slot in slots:
                threading.Thread(target=shared.feed, args=[slot], name="slot", daemon=True).start()

        try:
            start(slot for slot in self.slots if not slot.is_here)
            meanwhile()
            start(slot for slot in self.slots if slot.is_here)
            yield from shared.results()
        finally:
            shared.is_stopped = True


class _SharedTasks:
    """Each request for a task leads to one message: a result, an error, or None if none is left."""

    def __init__(self, tasks: Iterable[Call]) -> None:
        self.is_stopped = False
        self._numbered = enumerate(tasks)
        self._requests = 0
        self._lock = threading.Lock()
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def feed(self, slot: Slot) -> None:
        """On the slot's own thread."""
        try:
            slot.wait_until_ready()
            while not self.is_stopped and (numbered := self._request()):
                position, task = numbered
                self._messages.put((position, slot.run(task)))
            self._messages.put(None)
        except BaseException as error:
            self._messages.put(error)

    def results(self) -> Iterator[tuple[int, Any]]:
        """They end with the last task's, even if a slot is still not ready."""
        are_all_taken = False
        received = 0
        while not are_all_taken or received < self._requests:
            message = self._messages.get()
            received += 1
            if isinstance(message, BaseException):
                raise message
            if message is None:
                are_all_taken = True
            else:
                yield message

    def _request(self) -> tuple[int, Call] | None:
        with self._lock:
            self._requests += 1
            return next(self._numbered, None)
