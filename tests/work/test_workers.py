import os
import threading
from contextlib import closing

import psutil
import pytest

from pipeline.config.compose import settings_for
from pipeline.launch import head_start
from pipeline.work.processes import Processes
from pipeline.work.workers import HERE, Slot, Workers


def elsewhere(task):
    return "elsewhere", task()


def test_no_task_waits_for_a_slot_that_is_still_starting():
    has_started = threading.Event()
    workers = Workers([Slot(elsewhere, wait_until_ready=has_started.wait), HERE])
    assert dict(workers.run([int, str, list])) == {0: 0, 1: "", 2: []}
    has_started.set()


def test_the_others_work_while_this_process_is_busy():
    is_done = threading.Event()
    seen = []
    workers = Workers([HERE, Slot(elsewhere)])
    results = dict(workers.run([int, is_done.set], lambda: seen.append(is_done.wait(60))))
    assert seen == [True]
    assert results == {0: ("elsewhere", 0), 1: ("elsewhere", None)}


@pytest.mark.parametrize("error", [ValueError, StopIteration])
def test_a_tasks_error_is_never_taken_for_the_end(error):
    def fail():
        raise error

    for _ in range(50):
        with pytest.raises((error, RuntimeError)):  # a generator turns StopIteration into that
            list(Workers([HERE, Slot(elsewhere)]).run([int, int, fail]))


def test_an_error_in_making_the_tasks_is_never_taken_for_the_end():
    for _ in range(50):
        tasks = (int for k in (1, 1, 0) if 1 / k)
        with pytest.raises(ZeroDivisionError):
            list(Workers([HERE, Slot(elsewhere), Slot(elsewhere)]).run(tasks))


def test_processes_that_started_early_do_the_work_and_the_spare_ones_end():
    with closing(Processes()) as processes:
        first, second = (slot.run(os.getpid) for slot in processes.workers(2, False).slots)
        assert dict(processes.workers(1, False).run([os.getpid])) == {0: first}
        assert not psutil.pid_exists(second)
    assert not psutil.pid_exists(first)


@pytest.mark.parametrize(
    ("overrides", "free_gb", "count"),
    [
        (["n_jobs=2"], 20, 1),
        (["n_jobs=16"], 20, 3),
        (["n_jobs=4"], 1.5, 0),
        (["n_jobs=4", "memory_gb=1"], 20, 0),
        (["n_jobs=4", "cluster=local"], 20, 0),
    ],
)
def test_workers_start_early_only_where_memory_is_plenty(monkeypatch, overrides, free_gb, count):
    monkeypatch.setattr(head_start, "available_bytes", lambda: free_gb * 1e9)
    assert head_start.early_count(settings_for(overrides)) == count
