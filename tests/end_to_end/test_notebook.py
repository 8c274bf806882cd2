"""The docs' notebook, in a real kernel."""

import json

import nbformat
from nbclient import NotebookClient

from support import ROOT

# The class is edited between two runs; the second is on Dask, and is its cell's value.
AFTERWARDS = """
quick = ["split.repeats=1", "tracking.enabled=false", "probes.importance=null"]
before = pipeline.run(known, "churn", models=[mine], overrides=quick, quiet=True)
IsGold.transform = lambda self, X: (X == "Basic").astype(float)
(after := pipeline.run(known, "churn", models=[mine], overrides=[*quick, "cluster=local"]))
"""
CHECK = "assert not before.predictions.score_0.equals(after.predictions.score_0)"


def test_the_notebook_goes_from_a_messy_table_to_predictions(here):
    notebook = nbformat.read(ROOT / "docs" / "churn.ipynb", as_version=4)
    notebook.cells += map(nbformat.v4.new_code_cell, (AFTERWARDS, CHECK))
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": here}}).execute()
    *_, study, predictions, again, _ = (c.outputs for c in notebook.cells if c.cell_type == "code")

    for outputs in (study, again):
        (page,) = [o.data["text/html"] for o in outputs if "text/html" in o.get("data", {})]
        assert all(part in page for part in ("Expect ", "<img", "<table", "exit_form"))
        printed = [output for output in outputs if output.output_type == "stream"]
        assert {output.name for output in printed} == {"stdout"}, printed
        assert sum(output.text.count("\n") for output in printed) < 16
        assert len(outputs) - len(printed) == 2  # that page, and one line of progress
    assert "use tuned" in json.dumps(study)
    assert all(
        word in predictions[0].data["text/plain"] for word in ("C0350", "probability_leaves")
    )
