"""One model's CUDA graphs. Each is captured and checked when it is first needed."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

import torch
from torch import Tensor

from dragoman.engine.card.checks import CheckedKernels, Output, compare, graph_tolerance
from dragoman.engine.runners.runner import GraphFailed
from dragoman.kernels.cuda.capture import GraphRecorder, Work
from dragoman.nn.transformer import Transformer


def bucket_for(count: int, most: int) -> int:
    """The size that a graph for this many has. Above 32, at most a third of it is padding."""
    size = 1 << (count - 1).bit_length()
    return min(most, size * 3 // 4 if size > 32 and count <= size * 3 // 4 else size)


class Graphs:
    def __init__(self, model: Transformer, *, captures: bool = True) -> None:
        """Without `captures`, all work is checked and run, and leaves no graph."""
        self._model, self._captures = model, captures
        self._recorder = GraphRecorder(model.kernels.device)
        self._replays: dict[str, Work] = {}

    def run(
        self,
        name: str,
        work: Callable[[Transformer], None],
        real_rows: Callable[[], Tensor],
        outputs: Callable[[], Sequence[Output]],
        carried: Sequence[Tensor] = (),
    ) -> bool:
        """`name` fixes the work's shapes. The other arguments serve its first run's checks.

        `real_rows` are those that are not padding, and `carried` is what it both reads and writes.
        Returns False if it ran uncaptured and had no real row, which proves nothing.
        """
        if replay := self._replays.get(name):
            replay()
            return True
        try:
            before = [tensor.clone() for tensor in carried]
            # That stream has a lock, which a model must not hold while its kernels compile.
            with self._recorder.on_capture_stream() if self._captures else nullcontext():
                work(self._model.with_kernels(CheckedKernels(self._model.kernels, real_rows)))
            has_rows = len(real_rows()) > 0
            if self._captures and has_rows:
                self._replays[name] = self._checked_graph(work, outputs(), carried, before)
        except torch.OutOfMemoryError:  # the engine goes on with a smaller batch
            raise
        except Exception as error:
            raise GraphFailed(name) from error
        return has_rows

    def _checked_graph(
        self,
        work: Callable[[Transformer], None],
        outputs: Sequence[Output],
        carried: Sequence[Tensor],
        before: Sequence[Tensor],
    ) -> Work:
        """The graph does the same work again from the same state, and must give the same."""
        expected = [output.read() for output in outputs]
        replay = self._recorder.capture(partial(work, self._model))
        for output in outputs:
            output.spoil()
        for tensor, old in zip(carried, before, strict=True):
            tensor.copy_(old)
        replay()
        for output, values in zip(outputs, expected, strict=True):
            compare(output.name, output.read(), values, graph_tolerance(self._model))
        return replay
