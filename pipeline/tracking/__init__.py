"""The only package that imports MLflow."""

import warnings

from pipeline.tracking.process import TELEMETRY_OFF, environment

# When it is imported, MLflow starts its telemetry, and in a notebook warns of widgets.
with environment(TELEMETRY_OFF), warnings.catch_warnings(action="ignore"):
    import mlflow  # noqa: F401
