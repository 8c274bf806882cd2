import subprocess
import sys


def test_the_stages_load_neither_the_report_nor_matplotlib():
    code = "import sys, pipeline.study.stages; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())

    assert "pipeline.search.grid" in loaded
    assert not {"pipeline.report", "matplotlib"} & loaded
