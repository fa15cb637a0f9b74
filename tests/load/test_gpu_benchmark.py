"""The GPU benchmark's own code, which a CPU can run too."""

import re
import subprocess
import sys

import pytest

from loadtests.gpu.__main__ import covered
from support.running import ROOT


def test_kernels_that_overlap_count_once():
    assert covered([(5, 6), (0, 3), (1, 2), (2, 4)]) == 5


@pytest.mark.slow
def test_it_runs_both_peers():
    flags = ["--device", "cpu", "--precision", "float32", "--shapes", "opus-mt-base"]
    command = [sys.executable, "-m", "loadtests.gpu", *flags, "--sentences", "1"]
    row = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()[-1]
    assert len(re.findall(r"\(\d+\.\d×\)", row)) == 2
