"""Models that release 0.3.0 saved predict what they predicted then."""

import pandas as pd
import pytest

from pipeline import load_model, load_run
from support import ROOT

DIRECTORIES = sorted((ROOT / "tests" / "stored" / "models_4").iterdir())


@pytest.mark.parametrize("directory", DIRECTORIES, ids=lambda path: path.name)
def test_stored_models_give_their_stored_predictions(directory):
    protocol = load_run(directory, with_tables=False).main_protocol
    rows = pd.read_csv(directory / "rows.csv")
    for model, expected in pd.read_csv(directory / "expected.csv").groupby("model"):
        actual = load_model(directory, model, protocol).predict_frame(rows)
        expected = expected.drop(columns="model").dropna(axis=1).reset_index(drop=True)
        pd.testing.assert_frame_equal(actual, expected, check_dtype=False, obj=model)
