"""The torch ops with Triton's attention, which together can be captured in a CUDA graph."""

from typing import Any

from torch import Tensor

from dragoman.kernels.reference import TorchKernels


class FusedKernels(TorchKernels):
    """Setting `name` to "torch" makes it the twin again."""

    name = "triton"

    def attend(self, *arguments: Any, **options: Any) -> tuple[Tensor, Tensor | None]:
        if self.name == TorchKernels.name:
            return super().attend(*arguments, **options)
        from dragoman.kernels import triton_attention

        return triton_attention.attend(*arguments, **options)
