"""Taking memory back, in the processes that are ours alone."""

import atexit
import gc

NEW_OBJECTS = 100_000  # between two collections, where Python has 700 or 2,000
LARGE_BLOCK = 30_000_000  # bytes, just under the most that glibc adapts to


def reclaim_seldom() -> None:
    # The libraries hold a million objects for good, and each full collection looks at them all.
    gc.set_threshold(NEW_OBJECTS, 10, 10)
    atexit.register(gc.freeze)

    # glibc keeps up to twice the largest block that was freed. Beyond that, one fold's matrices
    # would go back to the system, which is slow to give them out again for the next.
    bytes(LARGE_BLOCK)
