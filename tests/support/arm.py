"""Puts the Arm build of the C kernels, under qemu, in the place of this machine's own.

Python stays on this machine. For each call, the ops and all that they point at are copied into
memory shared with arm_runner.c, and the buffers are copied back afterwards. Nothing here knows
any one op.
"""

import ctypes
import mmap
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
import torch

from dragoman.kernels.cpu import bindings, packing
from support.programs import program
from support.running import ROOT

# For each build, a processor on which it is the best. Any later instruction is illegal there.
PROCESSORS = {"neon-i8mm": "max,sve=off", "neon-dotprod": "neoverse-n1"}
COMPILER = "aarch64-linux-gnu-gcc"
_SHARED_BYTES = 1 << 30  # costs only what is touched
_ALIGNMENT = 64


def build_runner(folder):
    """Cross-compiles the library with setup.py, and a program that runs it."""
    program(COMPILER)
    compilers = {"CC": COMPILER, "LDSHARED": f"{COMPILER} -shared", "CFLAGS": "-O3"}
    build = ["build_ext", "--build-lib", folder, "--build-temp", folder]
    subprocess.run(
        [sys.executable, "setup.py", "--quiet", *build],
        cwd=ROOT,
        env=os.environ | compilers,
        check=True,
    )
    libraries = list(folder.rglob("*.so"))
    assert libraries, f"the kernels did not build with {COMPILER}"
    source, headers = Path(__file__).with_name("arm_runner.c"), ROOT / "models/dragoman/kernels"
    runner = folder / "arm_runner"
    subprocess.run(
        [COMPILER, "-O2", "-I", headers / "cpu/csrc", source, *libraries, "-o", runner], check=True
    )
    return runner


@contextmanager
def emulating(runner, processor):
    """Meanwhile, new kernels are those of an Arm machine with this one of qemu's processors."""
    with os.fdopen(os.memfd_create("ops"), "r+b") as file, pytest.MonkeyPatch.context() as patch:
        file.truncate(_SHARED_BYTES)
        qemu = [program("qemu-aarch64"), "-L", "/usr/aarch64-linux-gnu", "-cpu", processor]
        with subprocess.Popen(
            [*qemu, runner, str(file.fileno()), str(_SHARED_BYTES)],
            pass_fds=[file.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as process:
            library = _Library(process, mmap.mmap(file.fileno(), _SHARED_BYTES))
            patch.setattr("platform.machine", lambda: "aarch64")
            patch.setattr(bindings, "open_library", lambda: library)
            patch.setattr(bindings, "address_of", library.address_of)
            patch.setattr(packing, "_ARENA_BYTES", 0)  # or a whole arena is copied for each call
            threads = torch.get_num_threads()
            torch.set_num_threads(1)  # its idle threads spin on the cores that qemu needs
            try:
                yield
            finally:
                process.kill()
                torch.set_num_threads(threads)


class _Block(NamedTuple):
    start: int
    size: int
    pointers: tuple[int, ...] = ()  # offsets


def _block_of(memory):
    if isinstance(memory, torch.Tensor):
        storage = memory.untyped_storage()
        return _Block(storage.data_ptr(), storage.nbytes())
    if isinstance(memory, ctypes.Structure | ctypes.Array):
        return _Block(ctypes.addressof(memory), ctypes.sizeof(memory), _pointers_in(type(memory)))
    return _Block(memory.ctypes.data, memory.nbytes)


def _pointers_in(kind):
    if issubclass(kind, ctypes.Array):
        size, inner = ctypes.sizeof(kind._type_), _pointers_in(kind._type_)
        return tuple(index * size + at for index in range(kind._length_) for at in inner)
    fields = getattr(kind, "_fields_", ())
    return tuple(getattr(kind, name).offset for name, field in fields if field is ctypes.c_void_p)


class _Library:
    """Has the functions of the real library."""

    def __init__(self, process, shared):
        self._process, self._shared = process, shared
        self._real_address_of = bindings.address_of
        self._blocks = {}  # by each address that was last handed out in them
        there, *variants = self._answer().split()
        self._here, self._there = ctypes.addressof(ctypes.c_char.from_buffer(shared)), int(there)
        self._variants = []
        for name, offset in (variant.split("=") for variant in variants):
            self._variants.append(bindings.Variant.from_buffer_copy(shared, int(offset)))
            self._variants[-1].name = name.encode()

    def address_of(self, memory):
        address = self._real_address_of(memory)
        self._blocks[address] = _block_of(memory)
        return address

    def dragoman_variant(self, index):
        return ctypes.pointer(self._variants[index]) if index < len(self._variants) else None

    def dragoman_run(self, variant, steps, count, rows, threads):
        index = [known.name for known in self._variants].index(variant.contents.name)
        offsets = {}
        steps = self._copy_in(self.address_of(steps), offsets)
        print(index, steps, count, rows, threads, file=self._process.stdin, flush=True)
        self._answer()
        for block, offset in offsets.items():
            if not block.pointers:
                ctypes.memmove(block.start, self._here + offset, block.size)

    def _copy_in(self, address, offsets):
        """Gives the address that the runner knows it by."""
        assert address in self._blocks, "an op has a pointer that is not from bindings.address_of"
        block = self._blocks[address]
        if block not in offsets:
            end = next((offsets[last] + last.size for last in reversed(offsets)), 0)
            offsets[block] = offset = end + (block.start - end) % _ALIGNMENT  # aligned as it was
            assert offset + block.size <= _SHARED_BYTES
            ctypes.memmove(self._here + offset, block.start, block.size)
            for at in block.pointers:
                pointer = ctypes.c_void_p.from_address(self._here + offset + at)
                pointer.value = pointer.value and self._copy_in(pointer.value, offsets)
        return self._there + offsets[block] + address - block.start

    def _answer(self):
        line = self._process.stdout.readline()
        assert line, f"the Arm process ended with status {self._process.wait()}"
        return line
