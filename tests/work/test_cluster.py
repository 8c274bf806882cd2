import os

import psutil

from pipeline.work.cluster import dask_workers


def test_closing_a_local_cluster_kills_an_unresponsive_worker():
    with dask_workers("local", 1, []) as workers:
        worker = psutil.Process(workers.slots[0].run(os.getpid))
        worker.suspend()
    assert not worker.is_running()
