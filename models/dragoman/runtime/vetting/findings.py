"""What vetting measured, and what that means for running the model."""

import math
from dataclasses import dataclass, replace

from dragoman.errors import brief
from dragoman.options.runtime import RuntimeOptions

# In nats, on the log-probabilities of the tokens that the model chose. t5-small has 0.006 from
# rounding and 0.002 from screening.
_ROUNDING_LIMIT = 0.15
_SCREENING_LIMIT = 0.05
_LEAST_RESEMBLANCE = 0.1


@dataclass(frozen=True, kw_only=True)
class Findings:
    precision: str
    pair: str
    samples: list[tuple[str, str]]  # each source, and what the model wrote for it
    ended: bool  # some sample came to its end token in good time, and had words
    # How much more the outputs resemble their own references than the others', from -1 to 1.
    resemblance: float | None
    rounding_gap: float  # the mean difference from float32; NaN if float32 itself gives no number
    screening_gap: float | None  # the largest difference from unscreened

    @property
    def is_garbage(self) -> bool:
        unrelated = self.resemblance is not None and self.resemblance < _LEAST_RESEMBLANCE
        return unrelated or not self.ended or math.isnan(self.rounding_gap)

    @property
    def rounding_parts(self) -> bool:
        return self.precision != "float32" and self.rounding_gap > _ROUNDING_LIMIT

    @property
    def screening_parts(self) -> bool:
        return self.screening_gap is not None and not self.screening_gap <= _SCREENING_LIMIT

    @property
    def problems(self) -> list[str]:
        found = []
        if math.isnan(self.rounding_gap):
            found.append("it writes garbage, because some of its weights are not numbers")
        elif self.is_garbage:
            found.append(f"it writes garbage for {self.pair}, such as {brief(self.samples[0][1])}")
        if self.rounding_parts:
            found.append(f"{self.precision} is {self.rounding_gap:.2f} nats a token from float32")
        if self.screening_parts:
            found.append(f"screening moves a token by {self.screening_gap:.2f} nats")
        return found

    def safer(self, runtime: RuntimeOptions) -> RuntimeOptions | None:
        """The more exact way to run the model, if this way parts from it."""
        if self.rounding_parts:
            return replace(runtime, precision="float32")
        return replace(runtime, screening=False) if self.screening_parts else None
