"""Running tasks only where the user's code is what their fingerprints describe.

A worker imports a module from its file, while this process may hold an older or a changed one.
"""

import io
import pickle
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import cloudpickle

from pipeline.work.description import Description
from pipeline.work.fingerprint import Fingerprints
from pipeline.work.workers import Call, Slot, Workers, single_threaded

_CHECKED: set[str] = set()  # a worker checks each definition once, as a fit may fill its caches


def with_same_code(
    workers: Workers, fingerprints: Fingerprints, on_other_code: Callable[[], None] = lambda: None
) -> Workers:
    """Workers that leave to this process what they would do with other code."""
    own = [each for each in fingerprints.definitions.values() if each.has_own_code]
    if not own:
        return workers
    definitions = {each.digest: each.value for each in own}
    classes = [kind for each in own for kind in each.own_classes]
    one_at_a_time = threading.Lock()  # warnings and plot settings belong to the whole process

    def run(slot: Slot, task: Call) -> Any:
        if not slot.is_here:
            answer = slot.run(partial(_answer, cloudpickle.dumps((task, definitions, classes))))
            if answer is not None:
                return _unpacked(answer, classes)
            on_other_code()
        with one_at_a_time:
            return single_threaded(task)

    return Workers([replace(slot, run=partial(run, slot)) for slot in workers.slots])


def _answer(request: bytes) -> bytes | None:
    """On a worker: the task's result, or None if the code here is another."""
    try:
        task, definitions, classes = pickle.loads(request)
    except (Exception, SystemExit):  # the file may be in the middle of an edit
        return None
    for digest, definition in definitions.items():
        if digest not in _CHECKED and Description(definition).digest != digest:
            return None
        _CHECKED.add(digest)
    return _packed(task(), classes)


def _packed(result: Any, classes: list[type]) -> bytes:
    """The user's classes go back as numbers. cloudpickle would overwrite their methods with
    copies, which no longer see a change in a notebook's variables."""
    numbers = {id(kind): number for number, kind in enumerate(classes)}

    class Packer(cloudpickle.Pickler):
        def persistent_id(self, part: Any) -> int | None:
            return numbers.get(id(part))

    content = io.BytesIO()
    Packer(content).dump(result)
    return content.getvalue()


def _unpacked(answer: bytes, classes: list[type]) -> Any:
    class Unpacker(pickle.Unpickler):
        def persistent_load(self, number: int) -> type:
            return classes[number]

    return Unpacker(io.BytesIO(answer)).load()
