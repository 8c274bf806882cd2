"""A saved model as an MLflow model with a signature."""

import re
import sys
import tempfile
from collections.abc import Mapping
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import mlflow.sklearn
import numpy as np
from mlflow import MlflowClient
from mlflow.entities import LoggedModelOutput
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, ParamSchema, ParamSpec, Schema, TensorSpec
from sklearn.dummy import DummyClassifier

from pipeline.data.grams import KernelRows
from pipeline.data.later import Reading
from pipeline.predictor import Predictor
from pipeline.runs import model_file
from pipeline.tracking.serving import TABLE_SCHEMA_KEY
from pipeline.work.description import is_users_module

LOADER = "pipeline.tracking.serving"
# By the dtype kind of the labels. Labels of any other kind are strings.
LABEL_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


class About(NamedTuple):
    name: str
    tags: dict[str, str]
    params: dict[str, str]


def log_model(
    client: MlflowClient,
    experiment: str,
    run_id: str,
    fitted: Predictor,
    content: bytes,
    table_schema: Reading,
    own_packages: list[str],
    about: About,
) -> str:
    """`content` is the file of `fitted`. It returns the logged model's id."""
    types = model_file.types_in(content)
    packages = sorted({*own_packages, *(name.split(".")[0] for name in types)})
    with tempfile.TemporaryDirectory() as folder:
        mlflow.sklearn.save_model(
            DummyClassifier(),  # holds the place of `content`, which would be slow to write again
            folder,
            serialization_format="skops",
            skops_trusted_types=types,
            signature=_signature(fitted),
            metadata={TABLE_SCHEMA_KEY: table_schema.model_dump(mode="json")},
            code_paths=_user_code(packages) or None,
            pip_requirements=_requirements(packages),  # left to MLflow, this takes seconds a model
        )

        description = Model.load(folder)
        description.flavors["python_function"]["loader_module"] = LOADER
        (Path(folder) / description.flavors["sklearn"]["pickled_model"]).write_bytes(content)
        description.model_size_bytes = len(content)
        description.save(Path(folder) / "MLmodel")

        name = re.sub(r"""[/:.%"']""", "_", about.name)[:250]  # MLflow refuses these
        logged = client.create_logged_model(experiment, name, run_id, about.tags, about.params)
        model_id = logged.model_id
        client.log_model_artifacts(model_id, folder)
        client.log_artifacts(run_id, folder, "model")  # for the address runs:/RUN_ID/model
    client.finalize_logged_model(model_id, "READY")
    client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
    return model_id


def _signature(fitted: Predictor) -> ModelSignature:
    """Columns are required by name, and the model checks their cells itself.

    A stricter type would make MLflow refuse the user's own table: "double" does not admit integers.
    """
    if isinstance(fitted.encoder, KernelRows):
        inputs = Schema([TensorSpec(np.dtype(float), (-1, fitted.encoder.table_rows_))])
    else:
        required = [column.name for column in fitted.encoder.columns]
        names = dict.fromkeys([*required, *fitted.optional_columns])  # MLflow drops any other
        inputs = Schema([ColSpec(AnyType(), name, required=name in required) for name in names])

    params = [ParamSpec("new_values", "string", [], (-1,))]
    if fitted.classes is None:
        params.append(ParamSpec("ranges", "boolean", False))
        return ModelSignature(inputs, Schema([ColSpec("double")]), ParamSchema(params))
    output = LABEL_TYPES.get(fitted.classes_.dtype.kind, "string")
    params.append(ParamSpec("probabilities", "boolean", False))
    return ModelSignature(inputs, Schema([ColSpec(output)]), ParamSchema(params))


def _requirements(packages: list[str]) -> list[str]:
    """The installed versions, which are the ones that write the logged model."""
    names = {"kernel-study", "scikit-learn"}
    for package in set(packages) - {"pipeline", "sklearn"}:
        names.update(_distributions().get(package, []))
    return [f"{name}=={metadata.version(name)}" for name in sorted(names)]


@cache
def _distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


def _user_code(packages: list[str]) -> list[str]:
    """The user's own modules and packages, which travel with the model."""
    modules = [sys.modules.get(name) for name in packages]
    files = [Path(str(module.__file__)) for module in modules if module and is_users_module(module)]
    return [str(file.parent if file.name == "__init__.py" else file) for file in files]
