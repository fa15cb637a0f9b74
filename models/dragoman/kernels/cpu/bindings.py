"""Opens the compiled C library, and mirrors the structs of csrc/ops.h."""

import ctypes
import importlib.util
import itertools
import platform
from ctypes import POINTER, Structure, c_char_p, c_double, c_int, c_int64, c_void_p
from functools import cache
from typing import Any, ClassVar

import numpy as np
import numpy.typing as npt
from torch import Tensor

# The processors that setup.py builds for, and the least that their kernels need.
_NEEDS = {"x86_64": "AVX2, FMA and BMI", "aarch64": "Arm's dot-product instructions"}


class KernelsUnavailable(Exception):
    """The C kernels cannot run here. The message says why."""


def _fields(*, pointers: str, integers: str) -> list[tuple[str, Any]]:
    return [
        *((name, c_void_p) for name in pointers.split()),
        *((name, c_int64) for name in integers.split()),
    ]


class Op(Structure):
    kind: ClassVar[int]


class EmbedOp(Op):
    kind = 0
    _fields_ = _fields(pointers="tokens table positions position_table out", integers="width half")


class LinearOp(Op):
    kind = 1
    _fields_ = (
        *_fields(
            pointers="x gain shift balance weights scales sums bias gate residual out"
            " staged ranges",
            integers="x_stride inputs padded_inputs outputs activation",
        ),
        ("epsilon", c_double),
    )


class StoreOp(Op):
    kind = 2
    _fields_ = _fields(pointers="x slots cache", integers="x_stride width half")


class AttendOp(Op):
    kind = 3
    _fields_ = _fields(
        pointers="queries memory starts paths lengths positions bias head_mix out mixed",
        integers="query_stride memory_stride path_stride bias_width mixed_width"
        " heads head_size half",
    )


class SelectOp(Op):
    kind = 4
    _fields_ = _fields(
        pointers="logits suppressed ban_offsets banned draws forced ask_offsets asked tokens"
        " log_probs",
        integers="vocabulary suppressed_count count columns",
    )


class SparseOp(Op):
    kind = 5
    _fields_ = _fields(
        pointers="x weights residual out listed",
        integers="x_stride listed_stride inputs outputs half",
    )


class ScreenOp(Op):
    kind = 6
    _fields_ = (
        *_fields(
            pointers="linear select counts work projected signs sign_scales priors luck by_token"
            " terms tables table_ranges estimates",
            integers="",
        ),
        ("typical_scale", c_double),
    )


class NormOp(LinearOp):
    kind = 7


class RecurOp(Op):
    kind = 8
    _fields_ = _fields(
        pointers="x gates positions paths slots states out",
        integers="path_stride state_stride width",
    )


class OutputOp(Op):
    kind = 9
    _fields_ = _fields(pointers="linear select", integers="")


class BlocksOp(Op):
    kind = 10
    _fields_ = _fields(pointers="steps sentences", integers="count block_rows")


class Step(Structure):
    _fields_ = (("kind", c_int64), ("op", c_void_p))


class Variant(Structure):
    """The leading fields of one build of the ops. Instances point into the library."""

    _fields_ = (
        ("name", c_char_p),
        *_fields(pointers="", integers="panel group levels run_inputs screen_panel sparse_panel"),
    )


def address_of(memory: Tensor | npt.NDArray[Any] | Structure | ctypes.Array[Any]) -> int:
    """Every pointer in an op comes from here, so that tests can pass the op to an Arm emulator."""
    if isinstance(memory, Tensor):
        return memory.data_ptr()
    return memory.ctypes.data if isinstance(memory, np.ndarray) else ctypes.addressof(memory)


@cache
def open_library() -> ctypes.CDLL:
    if platform.machine() not in _NEEDS:
        raise KernelsUnavailable(
            "the C kernels are for x86-64 and for Linux on 64-bit Arm,"
            f" and this is {platform.system()} on {platform.machine()}"
        )
    spec = importlib.util.find_spec("dragoman.kernels.cpu._compiled")
    if spec is None or spec.origin is None:
        raise KernelsUnavailable(
            "the C kernels were not built at install; install a C compiler, then reinstall"
        )
    try:
        library = ctypes.CDLL(spec.origin)
    except OSError as error:
        raise KernelsUnavailable(f"the C kernels do not load: {error}") from error
    library.dragoman_variant.argtypes = (c_int,)
    library.dragoman_variant.restype = POINTER(Variant)
    library.dragoman_run.argtypes = (POINTER(Variant), POINTER(Step), c_int, c_int, c_int)
    library.dragoman_run.restype = None
    return library


def variants() -> dict[str, Variant]:
    """The builds that this CPU can run, by name, fastest first."""
    pointers = itertools.takewhile(bool, map(open_library().dragoman_variant, itertools.count()))
    found = {pointer.contents.name.decode(): pointer.contents for pointer in pointers}
    if not found:
        raise KernelsUnavailable(
            f"the C kernels need {_NEEDS[platform.machine()]}, which this CPU lacks"
        )
    return found
