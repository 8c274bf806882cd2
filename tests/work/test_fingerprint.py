import importlib
import os
import sqlite3
import subprocess
import sys
from dataclasses import dataclass
from functools import partial
from types import ModuleType

import numpy as np
import pandas as pd
import pytest
from pydantic import BaseModel
from scipy.special import expit
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import make_scorer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier

from pipeline import load_model
from pipeline.work.description import is_users_module
from pipeline.work.fingerprint import Fingerprints
from pipeline.work.processes import local_workers

FILES = {
    "width": "SCALE = 2",
    "shape": "POWER = 3",
    "tools": "def shifted(x, by=4): return x + by",
    "mine": """
import enum, functools, logging, re, threading, typing
from dataclasses import dataclass, field
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
import tools
from width import SCALE

WORDS = {"a", "b", "c", "d", re.compile("e+")}
LOG, LOCK = logging.getLogger(__name__), threading.Lock()
TABLE = np.array([5.0])

class Side(enum.Enum):
    LEFT = 6

class Pair(typing.NamedTuple):
    first: int = 7

@dataclass
class Options:
    sizes: list = field(default_factory=lambda: [8])

@functools.cache
def helper(n):
    return helper(n - 1) if n else 9

class Base(TransformerMixin, BaseEstimator):
    @functools.cached_property
    def offset(self):
        return 10

class Own(Base):
    def transform(self, X, weight=None):
        from shape import POWER
        LOG.debug("%s", [WORDS, LOCK, Side.LEFT, Pair(), Options(), super().offset])
        return [tools.shifted(x) * SCALE**POWER * TABLE + helper(1) for x in X]
""",
}
MODEL = """
import os
def sign(): return {sign}
FACTOR = 1
class Model:
    def fit(self):
        self.value, self.process = sign() * FACTOR, os.getpid()
        return self
"""


@dataclass
class Holder:
    scorer: object


@pytest.fixture
def restart(here, monkeypatch):
    """Write modules, and import the last of them as a new process would."""
    monkeypatch.syspath_prepend(here)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")

    def forget():
        for name in FILES:
            sys.modules.pop(name, None)

    def load(files):
        forget()
        for name, text in files.items():
            (here / f"{name}.py").write_text(text)
        importlib.invalidate_caches()
        return importlib.import_module(name)

    yield load
    forget()


def key(value):
    return Fingerprints().of(value)


@pytest.mark.parametrize("number", range(2, 11))
def test_any_value_that_loaded_code_reaches_is_in_the_key(restart, here, number):
    edited = {name: text.replace(str(number), "99") for name, text in FILES.items()}
    old = restart(FILES).Own()
    before = key(old)
    for name, text in edited.items():
        (here / f"{name}.py").write_text(text)
    assert key(old) == before
    assert key(restart(edited).Own()) != before
    assert key(restart(FILES).Own()) == before


def test_a_constant_changed_at_run_time_changes_the_key_of_whatever_holds_the_code(restart):
    mine = restart(FILES)
    functions = [partial(mine.Own.transform, None), mine.Own().transform, lambda X: mine.Own()]
    holders = [*map(FunctionTransformer, functions), Holder(make_scorer(functions[0]))]
    before = set(map(key, holders))
    assert set(map(key, holders)) == before
    mine.TABLE[0] = 0
    assert before.isdisjoint(map(key, holders))


def test_what_cannot_be_told_is_never_the_same(restart):
    indirect = restart({"mine": "def f(name): return globals()[name]"}).f
    connection = sqlite3.connect(":memory:")
    assert key(indirect) != key(indirect)
    assert key(Holder(connection)) != key(Holder(connection))
    connection.close()


def test_keys_are_the_same_in_another_process(restart):
    restart(FILES)
    code = """
import mine
from pipeline.svm import Gaussian, KernelSVC
from pipeline.work.description import is_users_module
from pipeline.work.fingerprint import Fingerprints
from sklearn.tree import DecisionTreeClassifier
tree = DecisionTreeClassifier(random_state=0).fit([[0], [1]], ["a", "b"])
key = Fingerprints().of([mine.Own(), KernelSVC(Gaussian()), tree])
"""
    scope = {}
    exec(code, scope)
    variables = os.environ | {"PYTHONHASHSEED": "1"}
    printed = subprocess.check_output([sys.executable, "-c", code + "print(key)"], env=variables)
    assert printed.decode().strip() == scope["key"]


@pytest.mark.parametrize("in_a_grid", [False, True])
def test_frozen_models_are_told_apart_by_what_they_have_learnt(study, in_a_grid):
    X = pd.DataFrame({"a": np.random.default_rng(0).normal(size=80)})
    y = (X.a > 0).astype(int)
    bad, good = (FrozenEstimator(DecisionTreeClassifier().fit(X, truth)) for truth in (1 - y, y))
    models = {"bad": Pipeline([("step", bad)]), "good": Pipeline([("step", good)])}
    if in_a_grid:
        models = {"good": (models["bad"], {"step": [good, bad, good, bad]})}
    options = ["split.repeats=1", "reuse=false", "data.keep=[a]"]
    run = study(*options, frame=X.assign(label=y), models=models)
    assert sorted(run.grid.cv_mean) == [0, 1]
    assert run.winner == "good"
    assert list(load_model(run.folder).predict(X)) == list(y)


def test_workers_give_the_result_of_the_code_that_is_loaded_here(restart, here):
    from pipeline.work.same_code import with_same_code

    def fitted(kind):
        fingerprints = Fingerprints()
        fingerprints.of(kind)
        ((_, model),) = with_same_code(workers, fingerprints).run([kind().fit])
        assert type(model) is kind
        return model.value, "here" if model.process == os.getpid() else "worker"

    mine = restart({"mine": MODEL.format(sign=1)})
    with local_workers(1, use_this_process=False) as workers:
        (here / "mine.py").write_text("def broken(")
        assert fitted(mine.Model) == (1, "here")
        (here / "mine.py").write_text(MODEL.format(sign=-1))
        assert fitted(mine.Model) == (1, "here")
        importlib.reload(mine)
        assert fitted(mine.Model) == (-1, "worker")
        mine.FACTOR = 2
        assert fitted(mine.Model) == (-2, "here")

        notebook = {"__name__": "__main__"}
        exec(MODEL.format(sign=1), notebook)
        assert fitted(notebook["Model"]) == (1, "worker")
        notebook["FACTOR"] = 3
        assert fitted(notebook["Model"]) == (3, "worker")

        ((_, threads),) = workers.run([partial(os.getenv, "VECLIB_MAXIMUM_THREADS")])
        assert threads == "1"


def test_the_command_limits_accelerate_before_numpy_loads():
    code = """
import os, sys, pipeline.cli
os.environ["VECLIB_MAXIMUM_THREADS"] = "8"
assert "numpy" not in sys.modules
sys.argv[1:] = ["report", "--help"]
try:
    pipeline.cli.main()
finally:
    assert os.environ["VECLIB_MAXIMUM_THREADS"] == "1"
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_a_default_that_a_library_keeps_under_a_special_name_is_in_the_key():
    def options(default):
        class Options(BaseModel):
            depth: int = default

        return Options

    assert Fingerprints().of(options(1)) != Fingerprints().of(options(2))


def test_a_function_that_numpy_hides_is_not_taken_for_a_library_function():
    plus_one = np.frompyfunc(lambda x: x + 1, 1, 1)
    plus_two = np.frompyfunc(lambda x: x + 2, 1, 1)
    assert Fingerprints().of(plus_one) != Fingerprints().of(plus_two)
    assert Fingerprints().of(expit) == Fingerprints().of(expit)


def test_a_folder_of_packages_is_the_users_own(here):
    module = ModuleType("mine")
    module.__file__ = str(here / "my-packages" / "mine.py")
    assert is_users_module(module)
