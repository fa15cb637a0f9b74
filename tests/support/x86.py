"""Puts an x86 build that this CPU cannot run, with its instructions emulated, in the library's
place. The sources are compiled as they are, after x86_emulation.h."""

import importlib.util
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from dragoman.kernels.cpu import bindings
from support.kernels import VARIANTS
from support.programs import lacking, program
from support.running import ROOT

BUILDS = ("avx-vnni", "avx512-vnni", "avx512-vbmi")
_SOURCES = ROOT / "models/dragoman/kernels/cpu/csrc"
_FLAGS = "-fPIC -O1 -std=gnu11 -ffp-contract=off -pthread -Werror=implicit-function-declaration"
_EMULATION = "-mavx2 -mfma -mf16c -Wno-psabi"


def _build(name, folder):
    """A library whose every variant is this one, so that it is offered on any CPU with AVX2."""
    if "avx2" not in VARIANTS:
        pytest.skip(f"{name} is emulated with AVX2, which does not run here")
    gcc = [program("gcc"), *_FLAGS.split(), "-I", _SOURCES]
    probe = subprocess.run(
        [*gcc, "-E", "-"], input=b"#include <simde/simde-features.h>", capture_output=True
    )
    if probe.returncode:
        lacking("SIMDe's headers", "libsimde-dev")
    gcc += [f"-Dvariant_{each.replace('-', '_')}=emulated" for each in ("avx2", *BUILDS)]
    source = _SOURCES / f"{name.replace('-', '_')}.c"
    header, ops, library = Path(__file__).with_name("x86_emulation.h"), "ops.o", "emulated.so"
    for arguments in (
        [*_EMULATION.split(), "-include", header, "-c", source, "-o", ops],
        ["-shared", ops, _SOURCES / "dispatch.c", _SOURCES / "pool.c", "-o", library, "-lm"],
    ):
        subprocess.run([*gcc, *arguments], cwd=folder, check=True)
    return folder / library


@contextmanager
def emulating_x86(name, folder):
    """Meanwhile, the only kernels on offer are this build's."""
    spec = importlib.util.spec_from_file_location(name, _build(name, folder))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(importlib.util, "find_spec", lambda _: spec)
        library = bindings.open_library.__wrapped__()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bindings, "open_library", lambda: library)
        yield
