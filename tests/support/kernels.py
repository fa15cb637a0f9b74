"""The builds of the C kernels that this machine runs."""

from dragoman.kernels import library
from dragoman.kernels.native import NativeKernels

try:
    VARIANTS = library.variants()
except library.KernelsUnavailable:
    VARIANTS = {}


def native(variant, *, int8=True, threads=2):
    return NativeKernels(VARIANTS[variant], int8=int8, threads=threads)
