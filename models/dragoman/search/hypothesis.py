"""Hypotheses, live and finished."""

from dataclasses import dataclass

from dragoman.results import FinishReason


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


@dataclass(frozen=True, slots=True)
class Finished:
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
