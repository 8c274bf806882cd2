"""One model as the bytes of a skops file, which holds no pickle."""

import warnings
import zipfile
from collections.abc import Collection
from functools import lru_cache

import pandas as pd
import sklearn
import skops.io
from sklearn.exceptions import InconsistentVersionWarning

from pipeline.data.features import Encoder
from pipeline.predictor import Predictor
from pipeline.runs.other_versions import add_new_attributes, with_installed_trees

# A model from one of these versions of scikit-learn predicts the same under the others.
COMPATIBLE_VERSIONS = ("1.9.", "1.10.")


def dumps(predictor: Predictor) -> bytes:
    return skops.io.dumps(predictor, compression=zipfile.ZIP_DEFLATED, compresslevel=1)


@lru_cache(maxsize=1)  # loading a model and logging it both ask
def types_in(content: bytes) -> list[str]:
    """The classes and functions that loading would import, beyond those that skops trusts."""
    return skops.io.get_untrusted_types(data=content)


def loads(content: bytes, trusted: Collection[str], saved_with: str) -> Predictor:
    """The model in a file that version `saved_with` of scikit-learn wrote."""
    if saved_with == sklearn.__version__:
        return skops.io.loads(content, trusted=list(trusted))
    versions = (saved_with, sklearn.__version__)
    with warnings.catch_warnings():
        if all(version.startswith(COMPATIBLE_VERSIONS) for version in versions):
            warnings.simplefilter("ignore", InconsistentVersionWarning)
        predictor = skops.io.loads(with_installed_trees(content), trusted=list(trusted))
    add_new_attributes(predictor)
    # An estimator that lacks an attribute of this version loads, and fails only when it is used.
    if isinstance(predictor.encoder, Encoder):  # only ours takes a row without values
        predictor.predict(pd.DataFrame({c.name: [None] for c in predictor.encoder.columns}))
    return predictor
