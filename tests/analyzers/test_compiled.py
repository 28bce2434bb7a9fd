import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import analyzers
from analyzers.compiled import item_at
from analyzers.series.columns import RATING
from analyzers.series.sums import add_moods

PROGRAM = """
import logging, numpy as np
from analyzers.series import columns, sums
logging.basicConfig(level=logging.INFO)
_, totals = sums.moods_by_run(np.array([(0, 7, 0, False)], columns.RATING), np.zeros(1))
print(totals.argmax())
"""


def test_a_kernel_is_compiled_again_when_another_file_changes_it(tmp_path):
    shutil.copytree(
        Path(analyzers.__file__).parent, tmp_path / "analyzers", ignore=shutil.ignore_patterns("*.np?", "__pycache__")
    )

    def run():
        """Where the score went, and whether anything was compiled."""
        done = subprocess.run(
            [sys.executable, "-Bc", PROGRAM], cwd=tmp_path, capture_output=True, text=True, check=True
        )
        return int(done.stdout), "compiling" in done.stderr

    assert [run(), run()] == [(5, True), (5, False)]
    columns = tmp_path / "analyzers/series/columns.py"
    columns.write_text(columns.read_text().replace('"reposts", "score"', '"score", "reposts"'))
    assert run() == (4, True)


def test_item_at_reads_every_index_as_python_does():
    values = np.arange(10, 15)
    assert [item_at(values, index) for index in range(-5, 5)] == [*values, *values]


if os.environ.get("NUMBA_BOUNDSCHECK"):

    def test_the_bounds_checks_are_really_on():
        with pytest.raises(IndexError):
            add_moods(np.zeros(1, RATING), *np.zeros((2, 1), int), np.empty(0, int), np.zeros((1, 1, 5), int))

    def test_the_bounds_checks_catch_a_negative_index():
        posts, groups = np.array([0]), np.array([-1])
        with pytest.raises(IndexError):
            add_moods(np.zeros(1, RATING), posts, groups, np.empty(0, int), np.zeros((1, 1, 6), int))
