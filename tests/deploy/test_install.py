"""Installs outside the checkout, with the newest dependencies that pip picks and no test tools."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from support.kernels import VARIANTS
from support.programs import program
from support.running import DEPLOY, ROOT, running_service

pytestmark = pytest.mark.slow
KERNELS = next(iter(VARIANTS), "torch")
# Nothing of this run's own may reach an install, or hold back its versions.
CLEAN = {"PYTHONPATH": "", "PIP_CONSTRAINT": ""}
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


def run(*command, cwd, **variables):
    return subprocess.check_output(command, cwd=cwd, env=os.environ | CLEAN | variables, text=True)


@pytest.fixture(scope="module")
def from_wheel(repository, tmp_path_factory):
    """An environment of the wheel alone, after torch's CPU build where there is no GPU."""
    folder = tmp_path_factory.mktemp("wheel")
    # `build` makes the wheel from the source archive, so this checks that too.
    run(sys.executable, "-m", "build", "-o", "dist", repository, cwd=folder)
    [wheel] = folder.glob("dist/*.whl")
    run(sys.executable, "-m", "venv", ".", cwd=folder)
    run(DEPLOY / "install-torch.sh", folder / "bin/python", cwd=ROOT, PIP_COMPILE="0")
    print(run("bin/pip", "install", "--no-compile", wheel, cwd=folder).splitlines()[-1])
    return folder


def install_from_git(repository, from_wheel, folder, **variables):
    """To save minutes, the wheel's environment lends its dependencies."""
    run(sys.executable, "-m", "venv", "--without-pip", ".", cwd=folder)
    pip = [from_wheel / "bin/pip", "--python", folder / "bin/python", "install", "--no-cache-dir"]
    run(*pip, "--no-deps", f"git+file://{repository}", cwd=folder, **variables)
    [own], [lent] = (each.glob("lib/*/site-packages") for each in (folder, from_wheel))
    (own / "dependencies.pth").write_text(str(lent))


def kernels_that_translate(folder):
    """Returns their name and the reason for them."""
    path, kernels, reason, text = json.loads(run("bin/python", "-c", REPORT, cwd=folder))
    assert Path(path).is_relative_to(folder)
    assert text == "Österreich ist ein Land in Europa."
    return kernels, reason


def test_the_wheel_holds_every_file_of_the_packages_and_no_checkpoint(repository, from_wheel):
    [wheel] = from_wheel.glob("dist/*.whl")
    held = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    tracked = run("git", "ls-files", "models/dragoman", "service/dragoman_serve", cwd=repository)
    ours = {name.partition("/")[2] for name in tracked.splitlines()}
    assert [name for name in held ^ ours if not name.endswith((".c", ".h", ".so"))] == []


def test_the_wheel_translates_and_serves(from_wheel, t5_folder):
    assert kernels_that_translate(from_wheel)[0] == KERNELS
    with running_service(command=["bin/dragoman"], cwd=from_wheel, **CLEAN) as service:
        assert service.translate("Good morning.")[0]["text"] == "Guten Morgen."
        [marked] = service.translate("The <b>house</b> is old.", format="html")
        assert marked["text"] == "Das <b>Haus</b> ist alt."
        assert service.client.get("/").status_code == 200


def test_an_install_from_git_has_its_kernels(repository, from_wheel, tmp_path, t5_folder):
    install_from_git(repository, from_wheel, tmp_path)
    assert kernels_that_translate(tmp_path)[0] == KERNELS


def test_without_a_compiler_the_torch_path_runs(repository, from_wheel, tmp_path, t5_folder):
    install_from_git(repository, from_wheel, tmp_path, CC="/no/compiler")
    kernels, reason = kernels_that_translate(tmp_path)
    assert kernels == "torch"
    assert "C compiler" in reason or not VARIANTS
