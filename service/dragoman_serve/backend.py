"""What the gateway needs of a model, wherever the model runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from dragoman.languages import Item
from dragoman.options import Options
from dragoman.results import ModelInfo, Translation


@dataclass(frozen=True)
class Outcome:
    translations: list[Translation]
    queue_seconds: float
    inference_seconds: float


class Backend(Protocol):
    info: ModelInfo

    async def ready(self) -> bool:
        """Whether it can translate now."""

    async def translate(self, items: Sequence[Item], options: Options) -> Outcome: ...
