"""Hypotheses, live and finished."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from dragoman.results import FinishReason

Totals = list[float] | npt.NDArray[np.float64]  # an array saves making floats that nobody reads


@dataclass(slots=True, eq=False)
class Hypothesis:
    """A token, a score and a parent: a node of the search tree. The root has no token."""

    token: int = -1
    log_prob: float = 0.0  # of all the tokens up to here
    parent: "Hypothesis | None" = None
    row: int = 0  # the parent's place among the live hypotheses of its step

    def path(self) -> list["Hypothesis"]:
        """The nodes from the first token to this one."""
        nodes, node = [], self
        while node.parent is not None:
            nodes.append(node)
            node = node.parent
        return nodes[::-1]

    def tokens(self) -> list[int]:
        return [node.token for node in self.path()]

    def totals(self) -> list[float]:
        """The log-probability after each token."""
        return [node.log_prob for node in self.path()]


class FoldedHypothesis(Hypothesis):
    """The last of several steps after `base`, whose nodes are made only if they are asked for."""

    __slots__ = ("_base", "_parent", "_rows", "_tokens", "_totals")

    def __init__(
        self, base: Hypothesis, tokens: list[int], totals: Totals, rows: list[int]
    ) -> None:
        self.token, self.log_prob, self.row = tokens[-1], float(totals[-1]), rows[-1]
        self._base, self._tokens, self._totals, self._rows = base, tokens, totals, rows
        self._parent: Hypothesis | None = None

    @property
    def parent(self) -> Hypothesis:  # type: ignore[override]
        if self._parent is None:
            node = self._base
            totals = map(float, self._totals)
            for token, total, row in zip(self._tokens[:-1], totals, self._rows, strict=False):
                node = Hypothesis(token, total, node, row)
            self._parent = node
        return self._parent

    def tokens(self) -> list[int]:
        return self._base.tokens() + self._tokens

    def totals(self) -> list[float]:
        return [*self._base.totals(), *map(float, self._totals)]


class Finished(NamedTuple):
    last: Hypothesis
    length: int  # the end token counts
    penalty: float
    finish_reason: FinishReason

    @property
    def log_prob(self) -> float:
        return self.last.log_prob

    @property
    def score(self) -> float:
        return self.last.log_prob / self.penalty

    def tokens(self) -> list[int]:
        return self.last.tokens()
