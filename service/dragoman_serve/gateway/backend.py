"""What the gateway needs of the replicas, wherever they run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from dragoman.catalog.catalog import Catalog
from dragoman.catalog.routes import RoutedText
from dragoman.errors import DragomanError
from dragoman.options import Options
from dragoman.results import ModelInfo, Translation
from dragoman_serve.metrics.report import ReplicaReport

Deltas = list[tuple[int, str]]  # each text's place, and what its translation has gained
OnDeltas = Callable[[Deltas], None]


@dataclass(frozen=True)
class GlossaryLayers:
    digest: str
    entries: bytes | None = None  # a JSON object on each line. A later one's entries win.


class GlossaryNotHeld(DragomanError):
    """The replica does not know the digest, and needs the entries."""


@dataclass(frozen=True)
class ModelRequest:
    items: Sequence[RoutedText]
    options: Options
    request_id: str
    team: str = ""
    work_id: str = ""  # unlike the request's id, which the caller may choose, it is unique
    replica: str | None = None  # that should run it, if there are several
    glossary: GlossaryLayers | None = None  # in place of the options' own


@dataclass(frozen=True)
class ModelReply:
    translations: list[Translation]
    queue_seconds: float
    inference_seconds: float


@dataclass(frozen=True)
class ServedModels:
    catalog: Catalog  # with the pairs of the named models' own checkpoints
    expected: ModelInfo  # how a model would run that has not been opened


class ReplicaLost(Exception):
    """The work was not at fault, and may be sent again."""


class ModelBackend(Protocol):
    async def describe(self) -> ServedModels | None:
        """None unless a replica can translate now."""

    async def report(self) -> ReplicaReport | None:
        """A fresh one, from any replica that can translate now."""

    async def translate(self, work: ModelRequest, on_deltas: OnDeltas | None) -> ModelReply:
        """`on_deltas` is first called once the texts have been accepted, perhaps with nothing."""
