"""What the trainer needs of a model."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence

import torch
from torch import Tensor

from dragoman.training.batches import Padded


class Dropout:
    """Masks are windows on one long one, since a CPU draws a mask slower than it runs the layer."""

    def __init__(self, rate: float, device: torch.device) -> None:
        self._rate = rate
        self._masks = torch.empty(0, device=device)
        self.stream: random.Random | None = None  # picks the windows; None turns dropout off

    def __call__(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        if self.stream is None or not self._rate:
            return x if residual is None else x + residual
        reach = x.numel() + (1 << 20)
        if len(self._masks) < reach:  # a longer draw starts with the same numbers
            kept = torch.rand(2 * reach, generator=torch.Generator().manual_seed(0)) >= self._rate
            self._masks = (kept / (1 - self._rate)).to(x.device)
        start = self.stream.randrange(1 << 20)
        mask = self._masks[start : start + x.numel()].view(x.shape)
        return x * mask if residual is None else torch.addcmul(residual, x, mask)


class Network(ABC):
    """An encoder-decoder on padded batches, whose output layer is its embedding table.

    The table has no row for the pad token, the last one: that reads as zeros and is never written.
    """

    parameters: dict[str, Tensor]
    table: Tensor  # [vocabulary - 1, width]
    bias: Tensor  # [vocabulary - 1]
    dropout: Dropout

    @property
    def pad_token(self) -> int:
        return len(self.table)

    @abstractmethod
    def encode(self, source: Padded) -> list[Tensor]:
        """Whatever `decode` needs. Each tensor has a row for each sentence."""

    @abstractmethod
    def decode(self, memory: Sequence[Tensor], inputs: Tensor) -> Tensor:
        """[sentences, steps, width], for inputs that start with the pad token."""

    def logits(self, states: Tensor) -> Tensor:
        return torch.nn.functional.linear(states, self.table, self.bias)

    @torch.no_grad()
    def load(self, tensors: dict[str, Tensor]) -> None:
        for name, parameter in self.parameters.items():
            parameter.copy_(tensors[name])
