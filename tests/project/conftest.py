import shutil
import subprocess
import sys

import pytest
from installs import ROOT, sh


@pytest.fixture
def checkout(tmp_path):
    """A copy of the source, for a test to build from and then remove."""
    copy = tmp_path / "checkout"
    for name in subprocess.check_output(
        ["git", "ls-files", "-zco", "--exclude-standard"], cwd=ROOT, text=True
    ).split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, copy / name)
    return copy


@pytest.fixture
def environment(tmp_path):
    """An empty Python environment."""
    sh(f"{sys.executable} -m venv environment", tmp_path)
    return tmp_path / "environment"
