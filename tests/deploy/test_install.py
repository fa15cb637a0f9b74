"""Installs outside the checkout. Dependencies come from this environment, and Dragoman does not."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from support.kernels import VARIANTS
from support.programs import program
from support.running import ROOT, running_service

pytestmark = pytest.mark.slow
REPORT = """
import json, dragoman
translator = dragoman.Translator.load(device="cpu")
text = translator.translate("Austria is a country in Europe.", target="de")[0].text
info = translator.info
print(json.dumps([dragoman.__file__, info.kernels, info.kernels_reason, text]))
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree, as a fresh clone would have it."""
    folder = tmp_path_factory.mktemp("repository")
    ignored = shutil.ignore_patterns("*.so", "__pycache__", "*.egg-info")
    for name in ("models", "service"):
        shutil.copytree(ROOT / name, folder / name, ignore=ignored)
    for name in ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, folder)
    git = [program("git"), "-C", folder, "-c", "user.name=test", "-c", "user.email=t@test.invalid"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "Snapshot"]):
        subprocess.run([*git, *arguments], check=True)
    return folder


def install(requirement, folder, **variables):
    """Returns the kernels' name and the reason for them, once the install has translated."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    python = folder / "bin" / "python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "-q", "--no-deps"]
    subprocess.run([*pip, "--no-cache-dir", requirement], check=True, env=os.environ | variables)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    report = subprocess.check_output([python, "-c", REPORT], cwd=folder)
    path, kernels, reason, text = json.loads(report)
    assert Path(path).is_relative_to(folder)
    assert text == "Österreich ist ein Land in Europa."
    return kernels, reason


def test_the_wheel_translates_and_serves(repository, tmp_path, t5_folder):
    # `build` makes the wheel from the source archive, so this checks that too.
    subprocess.run([sys.executable, "-m", "build", "-o", tmp_path, repository], check=True)
    [wheel] = tmp_path.glob("*.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "checkpoints" in name]
    assert install(wheel, tmp_path / "venv")[0] == next(iter(VARIANTS), "torch")
    with running_service(command=[tmp_path / "venv/bin/dragoman"], cwd=tmp_path) as service:
        assert service.translate("Good morning.")[0]["text"] == "Guten Morgen."


def test_an_install_from_git_has_its_kernels(repository, tmp_path, t5_folder):
    assert install(f"git+file://{repository}", tmp_path)[0] == next(iter(VARIANTS), "torch")


def test_without_a_compiler_the_torch_path_runs(repository, tmp_path, t5_folder):
    kernels, reason = install(f"git+file://{repository}", tmp_path, CC="/no/compiler")
    assert kernels == "torch"
    assert "C compiler" in reason or not VARIANTS
