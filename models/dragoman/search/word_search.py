"""Finds the likeliest whole words that could follow the forced tokens."""

import math
from collections.abc import Callable, Sequence
from enum import Enum, auto

from dragoman.options import Options
from dragoman.search.base import Search
from dragoman.search.hypothesis import Hypothesis

_LONGEST_WORD = 12  # tokens
# A word's first token may be unlikely. A later one that is makes a word that does not exist.
_LEAST_LOG_PROB_WITHIN = math.log(0.05)


class WordState(Enum):
    OPEN = auto()  # the tokens are a word, or the start of one
    CLOSED = auto()  # all but the last are a word, and the last is no part of it
    NO_WORD = auto()


WordJudge = Callable[[Sequence[int]], WordState]  # of the tokens after the forced ones


class WordSearch(Search):
    """A beam search in which a hypothesis finishes where the model would rather end its word."""

    def __init__(
        self, options: Options, judge: WordJudge, *, end_token: int, max_tokens: int
    ) -> None:
        super().__init__(options, end_token=end_token, max_tokens=max_tokens)
        self._judge, self.candidates = judge, 2 * self.width

    def _extend(
        self, tokens: Sequence[Sequence[int]], log_probs: Sequence[Sequence[float]]
    ) -> None:
        grown: list[Hypothesis] = []
        for row, parent in enumerate(self.live):
            if self.forced is not None:
                log_prob = parent.log_prob + log_probs[row][0]
                grown.append(Hypothesis(self.forced, log_prob, parent, row))
            else:
                grown += self._grow(parent, row, tokens[row], log_probs[row])
        self.length += 1
        is_over = self.length >= min(self.max_tokens, len(self.forced_tokens) + _LONGEST_WORD)
        grown.sort(key=lambda each: -each.log_prob)
        if len(self.finished) == self.width:
            grown = [each for each in grown if each.log_prob > self.finished[-1].log_prob]
        self.live = [] if is_over else grown[: self.width]

    def _grow(
        self, parent: Hypothesis, row: int, tokens: Sequence[int], log_probs: Sequence[float]
    ) -> list[Hypothesis]:
        """Its longer words. It finishes itself if it is likelier to end than to go on."""
        word = parent.tokens()[len(self.forced_tokens) :]
        least = _LEAST_LOG_PROB_WITHIN if word else -math.inf
        grown, chance_of_ending = [], 0.0
        for place, (token, log_prob) in enumerate(zip(tokens, log_probs, strict=True)):
            if place >= self.candidates or log_prob == -math.inf:
                break
            state = self._judge([*word, token])
            if state is WordState.CLOSED:
                chance_of_ending += math.exp(log_prob)
            elif state is WordState.OPEN and log_prob > least:
                grown.append(Hypothesis(token, parent.log_prob + log_prob, parent, row))
        if chance_of_ending > 0.5:
            self._finish(parent, self.length)
        return grown
