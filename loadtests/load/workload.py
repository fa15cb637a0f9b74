"""The requests of a load test."""

import itertools
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Body = dict[str, Any]

STRATEGIES: dict[str, Body] = {
    "beam": {"strategy": "beam", "beam_size": 4},
    "greedy": {"strategy": "greedy"},
    "sampling": {"strategy": "sampling", "temperature": 0.8, "top_p": 0.95},
}
_PARTS = [
    "the city council|a local farmer|her older brother|the new director|nobody in the village"
    "|a group of students|the railway company|our neighbour|the young doctor",
    "has repaired|wants to sell|finally visited|refused to pay for|will photograph|described"
    "|is still looking for|wrote a report about",
    "the old bridge|an empty warehouse|two small boats|the school's kitchen|a rare painting"
    "|the garden behind the church|some 40 bicycles|the northern harbour",
    "||on Monday|after the storm|in spite of the cost|for the third time this year",
]
_LINKS = (", although ", ", and ", " because ", ", while ", " before ")


def made_up_sentences(count: int = 2000) -> list[str]:
    """English sentences of one to three clauses, for when no file is given."""
    stream = random.Random(0)

    def clause() -> str:
        return " ".join(stream.choice(part.split("|")) for part in _PARTS).strip()

    sentences = []
    for _ in range(count):
        text = clause() + "".join(
            stream.choice(_LINKS) + clause() for _ in range(stream.randrange(3))
        )
        sentences.append(f"{text[0].upper()}{text[1:]}.")
    return sentences


@dataclass(frozen=True, kw_only=True)
class Workload:
    sentences: Sequence[str]
    source: str = "en"
    target: str = "de"
    mix: Mapping[str, float] = field(default_factory=lambda: {"beam": 1})
    document_share: float = 0
    document_sentences: int = 30
    seed: int = 0

    def requests(self) -> Iterator[tuple[str, Body]]:
        """Each one's kind and body, without end. Every call gives the same ones."""
        stream = random.Random(self.seed)
        sentences = itertools.cycle(stream.sample(self.sentences, len(self.sentences)))
        while True:
            [strategy] = stream.choices(list(self.mix), list(self.mix.values()))
            is_document = stream.random() < self.document_share
            count = self.document_sentences if is_document else 1
            text = "\n".join(itertools.islice(sentences, count))
            body = {"text": text, "source": self.source, "target": self.target}
            yield "document" if is_document else strategy, body | STRATEGIES[strategy]
