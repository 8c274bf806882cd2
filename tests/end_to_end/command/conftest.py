"""One run of the real command, for all the tests in this folder."""

import numpy as np
import pandas as pd
import pytest

from odd_study import FILE, LABELS, STUDY, TARGET
from support import blobs, command


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """A folder with a finished run, which has since moved, to a name that is awkward in a URI."""
    folder = tmp_path_factory.mktemp("before")
    frame = blobs(200, LABELS).rename(columns={"a": "$x$", "b": "<i>&", "label": TARGET})
    frame = frame.assign(kind=np.resize(["u", "v", ""], 200), count=np.arange(200) % 7)
    pd.concat([frame, frame[:30]]).assign(c=lambda t: t.c.mask(t["count"] == 3)).to_csv(
        folder / FILE, index=False
    )
    (folder / "stdout").write_text(command(folder, *STUDY, "output_dir=run", "n_jobs=2").stdout)
    return folder.rename(folder.with_name("after ?%20é"))
