"""The text pipeline on a scripted model, with a real tokenizer and no network."""

import random
import re

import numpy as np

from dragoman.items import Item, Route
from dragoman.options import Options
from dragoman.search.hypothesis import Finished, Hypothesis
from dragoman.text.job import Job
from dragoman.text.model import Answer


def echo(words, stream):
    return words


def reverse(words, stream):
    return words[::-1]


def unruly(words, stream):
    """Drops, doubles, reorders and invents words, and writes signs that are markup somewhere."""
    words = [word for word in words for _ in range(stream.choice([0, 1, 1, 1, 1, 2, 5]))]
    for _ in range(stream.randrange(3)):
        invented = stream.choice(
            ["X1", "X9", "*", "_", "[", "](", "&lt;", ">", "#", "1.", "Ö", "|"]
        )
        words.append((invented, None))
    if stream.random() < 0.5:
        stream.shuffle(words)
    return words


def says(*replies):
    """Gives each reply in turn, then the last one again."""
    left = list(replies)
    return lambda *_: [(w, None) for w in (left.pop(0) if left[1:] else left[0]).split()]


class Scripted:
    """`script` rewrites a list of (word, its source tokens); each word attends to its own."""

    def __init__(self, toolkit, script=echo, seed=0):
        self.toolkit, self.script, self.stream = toolkit, script, random.Random(seed)
        self.attempts = []

    def __call__(self, text, target="de", **options):
        job = Job(
            self.toolkit, [Item(0, text, Route("scripted", "en", target))], Options(**options)
        )
        waiting, streamed = job.start(), []
        while waiting:
            attempt = waiting.pop(self.stream.randrange(len(waiting)))
            self.attempts.append(attempt)
            waiting += job.accept(self._answer(attempt, target))
            streamed += job.deltas()
        [result] = job.results()
        assert "".join(delta for _, delta in streamed + job.deltas()) == result.text
        return result

    def _answer(self, attempt, target):
        model, words = self.toolkit.model, []
        assert len(attempt.source) <= model.max_length
        for place in range(len(model.prefixes["en", target]), len(attempt.source) - 1):
            assert (
                attempt.options.format == "raw" or attempt.source[place] > model.tokenizer.unknown
            )
            piece = model.tokenizer.piece(attempt.source[place])
            if re.match(" ", piece) or not words:
                words.append(("", []))
            words[-1] = (words[-1][0] + piece.strip(), [*words[-1][1], place])
        node, attention = Hypothesis(), []
        for word, places in [*self.script(words, self.stream), (None, None)]:
            for token in [model.end_token] if word is None else model.tokenizer.encode(word):
                node = Hypothesis(token, node.log_prob - 0.5, node)
                attention.append(np.zeros((1, len(attempt.source)), np.float32))
                attention[-1][0, places or slice(None)] = 1
        length = len(attention)
        return Answer(
            attempt, [Finished(node, length, length, "eos")], attention if attempt.aligned else None
        )
