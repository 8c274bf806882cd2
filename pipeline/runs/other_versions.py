"""A model that another version of scikit-learn saved, made fit for the installed one.

Version 1.10 gave trees categorical splits, and with them a constructor argument, two node fields
and some attributes. A tree that splits only on numbers says the same in either layout.
"""

import inspect
import io
import json
from collections.abc import Iterator
from types import ModuleType
from typing import Any
from zipfile import ZipFile

import numpy as np
from sklearn import ensemble
from sklearn.base import BaseEstimator
from sklearn.tree import BaseDecisionTree

from pipeline import internals

SCHEMA = "schema.json"  # skops's description of the object; each array is a file beside it
NO_CHILD = -1
LEAF = -1
NUMERIC_SPLIT = 0  # values of `split_kind`
NOT_CATEGORICAL = -1  # as a feature's number of categories
CATEGORY_ATTRIBUTES = (
    "categorical_features",
    "is_categorical_",
    *internals.TREE_CATEGORY_ATTRIBUTES,
)
TREES_AND_FORESTS = (
    BaseDecisionTree,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.RandomTreesEmbedding,
)


def with_installed_trees(content: bytes) -> bytes:
    """A skops file, with any trees of the other layout converted."""
    with ZipFile(io.BytesIO(content)) as archive:
        schema = json.loads(archive.read(SCHEMA))
        trees = _trees(schema)
        foreign = [tree for tree in trees if _has_categories(tree) != _installed_have_categories()]
        if not foreign:
            return content
        files = {name: archive.read(name) for name in archive.namelist()}

    for tree in foreign:
        _convert(tree, files)
    files[SCHEMA] = json.dumps(schema).encode()

    converted = io.BytesIO()
    with ZipFile(converted, "w") as archive:
        for name, file in files.items():
            archive.writestr(name, file)
    return converted.getvalue()


def add_new_attributes(model: Any) -> None:
    """Give scikit-learn's estimators within a loaded model what this version expects of them."""
    for part in _parts(model, seen=set()):
        if isinstance(part, TREES_AND_FORESTS) and _installed_have_categories():
            for name in CATEGORY_ATTRIBUTES:
                vars(part).setdefault(name, None)
        if type(part).__module__.startswith("sklearn."):
            # Without every parameter, an estimator cannot even be printed.
            for name, parameter in inspect.signature(type(part)).parameters.items():
                if parameter.default is not parameter.empty:
                    vars(part).setdefault(name, parameter.default)


def _installed_have_categories() -> bool:
    return "split_kind" in internals.tree_node_dtype().names


def _trees(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, list):
        for child in node:
            yield from _trees(child)
    elif isinstance(node, dict) and node.get("__loader__") == "TreeNode":
        yield node
    elif isinstance(node, dict):
        yield from _trees(list(node.values()))


def _arguments(tree: dict[str, Any]) -> list[dict[str, Any]]:
    """The numbers of features, classes and outputs, and from 1.10 of each feature's categories."""
    return tree["__reduce__"]["args"]["content"]


def _has_categories(tree: dict[str, Any]) -> bool:
    return len(_arguments(tree)) > 3


def _convert(tree: dict[str, Any], files: dict[str, bytes]) -> None:
    arguments = _arguments(tree)
    nodes_file = tree["content"]["content"]["nodes"]["file"]
    saved = np.load(io.BytesIO(files[nodes_file]))
    nodes = np.zeros(len(saved), internals.tree_node_dtype())
    for field in set(saved.dtype.names) & set(nodes.dtype.names):
        nodes[field] = saved[field]

    if _installed_have_categories():
        nodes["split_kind"] = np.where(nodes["left_child"] == NO_CHILD, LEAF, NUMERIC_SPLIT)
        features = int(arguments[0]["content"])
        name = f"categories_{features}.npy"
        files[name] = _as_file(np.full(features, NOT_CATEGORICAL, dtype=np.intp))
        # Described as the array of classes is. Objects with one id would be loaded as one.
        arguments.append(arguments[1] | {"file": name, "__id__": name})
    else:
        categories = np.load(io.BytesIO(files[arguments.pop()["file"]]))
        if (categories != NOT_CATEGORICAL).any():
            raise ValueError("its trees split on categories")
    files[nodes_file] = _as_file(nodes)


def _as_file(array: np.ndarray) -> bytes:
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def _parts(value: Any, seen: set[int]) -> Iterator[BaseEstimator]:
    """Every estimator within a value, however deep."""
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    if isinstance(value, BaseEstimator):
        yield value
    children: Any = ()
    if isinstance(value, dict):
        children = value.values()
    elif isinstance(value, list | tuple):
        children = value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        children = value.flat
    elif hasattr(value, "__dict__") and not isinstance(value, ModuleType):
        children = vars(value).values()
    for child in children:
        yield from _parts(child, seen)
