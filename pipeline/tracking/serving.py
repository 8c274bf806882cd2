"""What MLflow runs to load and serve a logged model. Logged models name this module.

MLflow parses a request before any model sees it, and has no setting for how. It reads CSV with
pandas' defaults, and refuses a column whose name has a stray space. So two of its steps are
wrapped, and the model reads a CSV request as `predict` reads a file. Other models are unaffected.
"""

import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import Model
from mlflow.protos.databricks_pb2 import INVALID_PARAMETER_VALUE
from mlflow.types.schema import Schema

from pipeline import internals
from pipeline.config.settings import FileFormat
from pipeline.data.columns import Column
from pipeline.data.grams import KernelRows, read_matrix
from pipeline.data.later import Reading, read_later_file
from pipeline.data.table import RawTable
from pipeline.errors import StudyError, one_line
from pipeline.predictor import Predictor
from pipeline.report.printing import warn
from pipeline.report.wording.notes import word_note
from pipeline.runs import model_file

TABLE_SCHEMA_KEY = "table_schema"  # in the metadata of the MLmodel file
# For models that release 0.3.0 or earlier logged without that key.
DEFAULT_TABLE_SCHEMA = Reading(
    layout=FileFormat(), names=[], target=Column("", "category"), threshold=None
)

_our_schemas: set[str] = set()  # the inputs of each model that was loaded here


@dataclass
class CsvRequest:
    """The unparsed body of a CSV request."""

    content: bytes = field(repr=False)  # MLflow's error responses include the repr


class Refusal(MlflowException, StudyError):
    """The server passes on the message of MLflow's own exception alone."""

    def __init__(self, message: str) -> None:
        super().__init__(message, error_code=INVALID_PARAMETER_VALUE)


class Served:
    """A model as MLflow's `pyfunc` flavour wants it."""

    def __init__(self, predictor: Predictor, table_schema: Reading) -> None:
        self.sklearn_model = predictor
        self._table_schema = table_schema

    def predict(self, data: Any, params: dict[str, Any] | None = None) -> Any:
        model = self.sklearn_model
        params = params or {}
        is_frame = params.get("probabilities") or params.get("ranges")
        answer = model.predict_frame if is_frame else model.predict
        try:
            if isinstance(data, CsvRequest):
                data = self._read_request(data)
            return answer(data, params.get("new_values", ()))
        except StudyError as error:
            raise Refusal(str(error)) from None

    def get_raw_model(self) -> Predictor:
        return self.sklearn_model

    def _read_request(self, request: CsvRequest) -> pd.DataFrame | np.ndarray:
        """Read the body with the file readers of `predict`. Their notes go to the server's log."""
        encoder = self.sklearn_model.encoder
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "request.csv"
            path.write_bytes(request.content)
            if isinstance(encoder, KernelRows):
                return read_matrix(path)
            column_names = [column.name for column in encoder.columns]
            table = read_later_file(path, self._table_schema, column_names)

        for note in table.notes:
            warn(word_note(note))
        return table.cells


def _load_pyfunc(folder: str) -> Served:
    description = Model.load(folder)
    flavour = description.flavors["sklearn"]
    content = (Path(folder) / flavour["pickled_model"]).read_bytes()
    version = flavour["sklearn_version"]
    try:
        predictor = model_file.loads(content, flavour["skops_trusted_types"], version)
    except Exception as error:  # a missing module, or another library version
        raise StudyError(
            f"cannot load this model, saved with scikit-learn {version} ({one_line(error)[:200]}); "
            f"get what it needs with: pip install -r {Path(folder) / 'requirements.txt'}"
        ) from error
    _our_schemas.add(description.get_input_schema().to_json())
    _wrap_mlflow()
    table_schema = (description.metadata or {}).get(TABLE_SCHEMA_KEY, DEFAULT_TABLE_SCHEMA)
    return Served(predictor, Reading.model_validate(table_schema))


@cache  # once in a process
def _wrap_mlflow() -> None:
    # Only the wrapped schema check accepts a CsvRequest, or a column name in another spelling.
    is_check_wrapped = internals.wrap_mlflow_schema_check(_enforce_schema)
    if not (is_check_wrapped and internals.wrap_mlflow_csv_parser(_parse_csv)):
        message = "this version of MLflow parses CSV differently from predict; send it JSON"
        warnings.warn(message, stacklevel=1)


def _parse_csv(
    original: Callable[..., pd.DataFrame], csv_input: str | IO[str], schema: Schema | None = None
) -> pd.DataFrame | CsvRequest:
    """Defer parsing to `Served`. `csv_input` is a stream, or a path from mlflow models predict."""
    if schema is None or schema.to_json() not in _our_schemas:
        return original(csv_input, schema)
    if isinstance(csv_input, str):
        return CsvRequest(Path(csv_input).read_bytes())
    return CsvRequest(csv_input.read().encode())


def _enforce_schema(
    original: Callable[..., Any], data: Any, schema: Schema, flavor: str | None = None
) -> Any:
    """Find the columns as `predict` does, before MLflow checks their names."""
    if isinstance(data, CsvRequest):
        return data
    if flavor == __name__ and schema.has_input_names():
        data = _with_names(data, [str(name) for name in schema.input_names()])
    return original(data, schema, flavor)


def _with_names(data: Any, wanted: list[str]) -> Any:
    """A frame, a dict of columns or a list of records, with the model's spelling of each name."""
    if isinstance(data, list):
        data = pd.DataFrame(data)
    if not isinstance(data, pd.DataFrame | dict):
        return data
    header = RawTable.of_frame(pd.DataFrame(columns=list(data)), "the table")
    model_names = {header.find(name): name for name in wanted}
    names = [model_names.get(name, name) for name in header.cells.columns]
    if isinstance(data, dict):
        return dict(zip(names, data.values(), strict=True))
    return data.set_axis(names, axis=1)
