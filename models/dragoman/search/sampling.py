"""Independent samples of one sentence, each with a random stream of its own."""

import math
import random
from collections.abc import Sequence

from dragoman.kernels.sampling_params import SamplingParams
from dragoman.options import Options, Sampling
from dragoman.search.base import Search
from dragoman.search.hypothesis import Hypothesis


class SamplingSearch(Search):
    """`place` is where the sentence stands in its request. With the seed it fixes the streams."""

    def __init__(
        self, options: Options, *, end_token: int, max_tokens: int, place: Sequence[int] = ()
    ) -> None:
        assert isinstance(options.strategy, Sampling)
        self._sampling, self._place = options.strategy, place
        super().__init__(options, end_token=end_token, max_tokens=max_tokens)

    def restart(self) -> None:
        super().restart()
        self.live *= self.width
        # Python promises the same numbers for a string seed in every version.
        self._streams = [
            random.Random("/".join(map(str, (self._sampling.seed, *self._place, sample))))
            for sample in range(self.width)
        ]

    def draws(self) -> list[SamplingParams]:
        sampling = self._sampling
        return [
            SamplingParams(sampling.temperature, sampling.top_k, sampling.top_p, stream.random())
            for stream in self._streams
        ]

    def all_uniforms(self) -> list[list[float]]:
        """For each sample, what `draws` would give it at each step after the forced tokens."""
        steps = range(self.max_tokens - len(self.forced_tokens))
        return [[stream.random() for _ in steps] for stream in self._streams]

    def _extend(
        self, tokens: Sequence[Sequence[int]], log_probs: Sequence[Sequence[float]]
    ) -> None:
        self.length += 1
        live = []
        for row, parent in enumerate(self.live):
            child = Hypothesis(tokens[row][0], parent.log_prob + log_probs[row][0], parent, row)
            if not child.log_prob > -math.inf:  # the bans left no token at all
                self._finish(parent, self.length - 1)
            elif child.token == self.end_token or self.length >= self.max_tokens:
                self._finish(child, self.length)
            else:
                live.append(child)
        self.live = live
        self._streams = [self._streams[child.row] for child in live]
