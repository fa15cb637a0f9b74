"""The units of work that the engine is given."""

import time
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt

from dragoman.search.base import Search


@dataclass(eq=False, slots=True)
class Sentence:
    source: Sequence[int]
    search: Search
    # If a list is given, it gets each step's [rows, source tokens] cross-attention. A result's
    # node has its own at its `row`.
    attention: list[npt.NDArray[np.float32]] | None = None
    # Set by the scheduler. The slots hold its source, and then a beam's width for each step.
    first_slot: int = 0
    slots: int = 0
    goes_first: bool = False  # it does not stand by behind sentences that were admitted before it


@dataclass(eq=False)
class Request:
    """One caller's sentences. Requests take turns to be admitted.

    `deliver` is called on the engine's thread with each finished sentence, or with the error that
    ends the request. It must not block.
    """

    deliver: Callable[[Sentence | Exception], object]
    owner: Hashable = None  # owners share the rows evenly, however many requests each has
    is_batch: bool = False  # it is admitted only when no other request waits
    cancelled: bool = False  # set it from any thread; its rows are freed at the next step
    waiting: deque[Sentence] = field(default_factory=deque)
    created_at: float = field(default_factory=time.perf_counter)
    admitted_at: float | None = None  # of its first sentence
