"""What the pool knows of one model, whether or not it is loaded."""

import time
from dataclasses import dataclass, field
from typing import Literal

from dragoman.catalog.catalog import CatalogEntry, LanguagePair
from dragoman.results import ModelInfo, ModelState
from dragoman.runtime.failures import Failure
from dragoman.runtime.loaded_model import LoadedModel
from dragoman.runtime.model_loader import Opened


@dataclass
class LoadCounts:
    loads: int = 0
    evictions: int = 0
    failures: int = 0
    load_seconds: float = 0.0  # of all the loads, without their downloads


@dataclass(eq=False)
class PooledModel:
    entry: CatalogEntry
    activity: Literal["downloading", "opening", "loading"] | None = None  # of a thread of its own
    opened: Opened | None = None  # once it is on disk and its files make sense
    model: LoadedModel | None = None
    failure: Failure | None = None  # of the last attempt; it stays while the next is under way
    ran_out: bool = False  # of the card's memory, in its last load, which is to be tried again
    borrowers: int = 0
    last_used: float = 0.0
    counts: LoadCounts = field(default_factory=LoadCounts)
    # Each pair that has been vetted, with the reason if it is refused. It outlasts an eviction.
    pair_problems: dict[LanguagePair, str | None] = field(default_factory=dict)
    vetting: set[LanguagePair] = field(default_factory=set)  # each on a thread of its own

    def record(self, outcome: Opened | LoadedModel | Failure | None) -> None:
        """Ends its activity. None is a load that ran out of memory."""
        self.activity, self.ran_out = None, outcome is None
        if isinstance(outcome, Failure):
            self.failure, self.opened = outcome, None
            self.counts.failures += 1
            self.pair_problems = {}
        elif isinstance(outcome, Opened):
            self.opened = outcome
        elif outcome is not None:
            self.model, self.failure, self.last_used = outcome, None, time.monotonic()
            self.opened = Opened(outcome.info, outcome.bytes)

    @property
    def info(self) -> ModelInfo | None:
        known = self.model or self.opened
        return known.info if known else None

    @property
    def is_resident(self) -> bool:
        return self.model is not None or self.activity == "loading"

    @property
    def bytes(self) -> int:
        """What it takes when it is resident."""
        return self.opened.expected_bytes if self.opened else 0

    @property
    def state(self) -> ModelState | None:
        """None if all that there is to say is whether it is on disk."""
        if self.model is not None:
            return "loaded"
        if self.failure is not None:
            return "failed"
        return "loading" if self.activity == "opening" else self.activity

    @property
    def problem(self) -> str | None:
        if self.failure is not None:
            return self.failure.error.message
        own = self.opened.info.problem if self.opened else None
        return "; ".join(filter(None, [own, *self.pair_problems.copy().values()])) or None
