"""Other libraries' private names are in one file, and losing one costs only what needs it."""

import ast
import io
import re

import pandas as pd
import pytest
import sklearn.tree._tree
from pandas.io.stata import StataReader
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor
from skops.io import dumps

from pipeline import internals
from pipeline.data.formats import stata
from pipeline.runs.other_versions import with_installed_trees
from support import ROOT

# Documented in spite of their underscores: of a named tuple, of `os`, and of Hydra's configs.
DOCUMENTED = {"_replace", "_asdict", "_fields", "_exit", "_target_"}
LOOK_UPS = {"getattr", "hasattr", "setattr", "import_module", "resolve_name"}


def names_used(node):
    if isinstance(node, ast.Attribute):
        return [node.attr]
    if isinstance(node, ast.Import | ast.ImportFrom):
        paths = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
        return ".".join(paths).split(".")
    if isinstance(node, ast.Call) and ast.unparse(node.func).split(".")[-1] in LOOK_UPS:
        texts = [str(each.value) for each in node.args if isinstance(each, ast.Constant)]
        return re.split("[.:]", ".".join(texts))
    return []


def name_defined(node):
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return node.name
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        return node.id
    if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
        return node.attr if ast.unparse(node.value) == "self" else None
    return None


def foreign_private_names(sources):
    """The private names that these modules use and none of them defines."""
    nodes = [node for source in sources for node in ast.walk(ast.parse(source))]
    used = {name for node in nodes for name in names_used(node) if re.match("_[^_]", name)}
    return used - set(map(name_defined, nodes)) - DOCUMENTED


def test_no_other_file_uses_a_private_name_of_a_library():
    files = set((ROOT / "pipeline").rglob("*.py")) - {ROOT / "pipeline" / "internals.py"}
    assert foreign_private_names(file.read_text("utf-8") for file in files) == set()


def test_each_way_to_reach_a_private_name_is_seen():
    source = "from a._b import _c\nx._d = getattr(x, '_e')\nself._f()\nself._own = 1\nself._own"
    assert foreign_private_names([source]) == {"_b", "_c", "_d", "_e", "_f"}


def test_without_the_layout_of_trees_only_trees_are_refused(monkeypatch):
    ridge, tree = (dumps(kind().fit([[0], [1]], [0, 1])) for kind in (Ridge, DecisionTreeRegressor))
    monkeypatch.delattr(sklearn.tree._tree, "NODE_DTYPE")

    assert with_installed_trees(ridge) == ridge
    with pytest.raises(internals.Gone, match="trees"):
        with_installed_trees(tree)


def test_without_the_names_of_label_sets_only_a_labelled_stata_file_is_refused(monkeypatch):
    def as_stata(cells):
        file = io.BytesIO()
        pd.DataFrame({"a": cells}).to_stata(file, write_index=False)
        return file.getvalue()

    class Forgetful(StataReader):
        def value_labels(self):
            labels = super().value_labels()
            del self._lbllist
            return labels

    monkeypatch.setattr(stata, "StataReader", Forgetful)

    assert len(stata.read(as_stata([1, 2]), "plain.dta").cells) == 2
    with pytest.raises(internals.Gone, match="save it as CSV"):
        stata.read(as_stata(pd.Categorical(["no", "yes"])), "labelled.dta")


def test_without_its_intervals_a_parameter_is_not_known_to_be_real(monkeypatch):
    assert internals.takes_only_reals(Ridge(), "alpha")
    monkeypatch.delattr("sklearn.utils._param_validation.Interval")
    assert not internals.takes_only_reals(Ridge(), "alpha")
