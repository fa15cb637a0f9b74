"""Builds the C kernels. Everything else about the package is in pyproject.toml."""

import platform
from pathlib import Path

from setuptools import Extension, setup

SOURCES = Path("models/dragoman/kernels/cpu/csrc")

# A plain shared library, opened with ctypes. Each file names its own instruction set, so the build
# takes no -march flag and runs on any x86-64 or 64-bit Arm. `optional` lets the install succeed
# with no compiler.
KERNELS = Extension(
    "dragoman.kernels.cpu._compiled",
    sources=sorted(str(path) for path in SOURCES.glob("*.c")),
    depends=sorted(str(path) for path in SOURCES.glob("*.h")),
    # Contraction would let the compiler round differently in differently sized tiles.
    # On Arm, GCC's first scheduling pass moves loads so far ahead that a tile's sums spill.
    extra_compile_args=[
        "-O3",
        "-std=gnu11",
        "-ffp-contract=off",
        "-fno-schedule-insns",
        "-fstack-clash-protection",
        "-pthread",
    ],
    extra_link_args=["-pthread"],
    libraries=["m"],
    optional=True,
)

setup(ext_modules=[KERNELS] if platform.machine() in ("x86_64", "aarch64") else [])
