"""The text pipeline on a scripted model, with a real tokenizer and no network."""

import copy
import functools
import io
import random
import string
import tempfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import sentencepiece

from dragoman.catalog.routes import Route, RoutedText
from dragoman.loaders.tokenizer import PieceTokenizer
from dragoman.options import Options
from dragoman.runtime.pipeline import Pipeline
from dragoman.search.hypothesis import Finished, Hypothesis
from dragoman.text.scripts import has_unspaced
from dragoman.translators.neural.profile import ModelProfile
from dragoman.translators.neural.searches import SearchResult
from dragoman.translators.neural.spec import ModelSpec
from dragoman.translators.neural.translator import NeuralTranslator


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


def translates(*pairs):
    """Writes each pair's first text, attending to the source words that its second holds.

    A text that starts with "+" has no space before it.
    """

    def script(words, stream):
        return [
            (
                Joined(text[1:]) if text.startswith("+") else text,
                [place for word, places in words if word and word in source for place in places],
            )
            for text, source in pairs
        ]

    return script


@functools.cache
def letter_profile(letters=None, max_length=4096):
    """Of a model with a token for each ASCII character and each of these letters.

    Without `letters`, it spells every other character in bytes.
    """
    model = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter([string.printable + (letters or "")]),
        model_writer=model,
        model_type="char",
        hard_vocab_limit=False,
        byte_fallback=letters is None,
        character_coverage=1.0,
        minloglevel=2,
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "letters.spm").write_bytes(model.getvalue())
        tokenizer = PieceTokenizer(path)
    return ModelProfile(
        ModelSpec(
            tokenizer=tokenizer,
            target_tokenizer=tokenizer,
            prefixes={("en", "de"): []},
            forced={},
            end_token=tokenizer.id_of("</s>"),
            max_length=max_length,
        )
    )


def codes(result):
    return {warning.code for warning in result.warnings}


def replies(table):
    """Answers each sentence from a table, whose keys have no spaces."""
    return lambda words, _: [(w, None) for w in table["".join(w for w, _ in words)].split()]


class Joined(str):
    """A word that a script writes with no space before it."""


class Scripted:
    """`script` rewrites a list of (word, its source tokens); each word attends to its own.

    With `then`, the text goes through English: `script` is the first leg, and `then` the second.
    After a `target_prefix`, the script writes the rest.
    """

    def __init__(self, profile, script=echo, seed=0, then=None):
        self.stream, self.tasks = random.Random(seed), []
        self.scripts = {"first": script, "last": then} if then else {"last": script}
        self.profile = profile

    def __call__(self, text, source="en", target="de", **options):
        route = Route("last", source, target, "first" if "first" in self.scripts else None)
        profile = copy.copy(self.profile)  # it takes any pair, all with one prefix
        prefix = next(iter(profile.spec.prefixes.values()))
        profile.spec = replace(profile.spec, prefixes=defaultdict(lambda: prefix))
        pipeline = Pipeline([RoutedText(0, text, route)], Options(**options))
        translators = dict.fromkeys(self.scripts, NeuralTranslator(profile))
        waiting = [
            task for each in pipeline.parse() for task in pipeline.prepare(each, route, translators)
        ]
        streamed = []
        while waiting:
            task = waiting.pop(self.stream.randrange(len(waiting)))
            self.tasks.append(task)
            waiting += filter(None, [pipeline.accept(task, self._answer(task, len(prefix)))])
            streamed += pipeline.deltas()
        [result] = pipeline.results()
        assert "".join(delta for _, delta in streamed + pipeline.deltas()) == result.text
        return result

    @property
    def seen(self):
        """The sentences that the models were given, each once, in the order of the text."""
        spec = self.profile.spec
        skipped = len(next(iter(spec.prefixes.values())))
        tasks = sorted(self.tasks, key=lambda task: task.place)
        return list(dict.fromkeys(spec.tokenizer.decode(task.source[skipped:]) for task in tasks))

    def _answer(self, task, prefix_length):
        model, words = self.profile.spec, []
        assert len(task.source) <= model.max_length
        own_tokens = task.source[prefix_length:-1]
        special = {model.tokenizer.unknown, *model.tokenizer.specials}
        assert task.options.format == "raw" or special.isdisjoint(own_tokens)
        for place, piece in enumerate(model.tokenizer.pieces(own_tokens), prefix_length):
            if piece.startswith(" ") or not words:
                words.append(("", []))
            elif piece and words[-1][0] and has_unspaced(words[-1][0] + piece):
                words.append((Joined(), []))  # where there are no spaces, each token is a word
            word, places = words[-1]
            words[-1] = (type(word)(word + piece.strip()), [*places, place])
        steps = [
            (token, places)
            for word, places in self.scripts[task.model](words, self.stream)
            for token in self._tokens(word)
        ]
        if [token for token, _ in steps[: len(task.given)]] != list(task.given):
            steps = [(token, None) for token in task.given] + steps
        node, attention = Hypothesis(), []
        for token, places in [*steps, (model.end_token, None)]:
            node = Hypothesis(token, node.log_prob - 0.5, node)
            attention.append(np.zeros((1, len(task.source)), np.float32))
            attention[-1][0, places or slice(None)] = 1
        length = len(attention)
        return SearchResult(
            task, [Finished(node, length, length, "eos")], attention if task.aligned else None
        )

    def _tokens(self, word):
        tokenizer = self.profile.spec.target_tokenizer
        tokens = tokenizer.encode(word)
        return (
            tokens[1:] if isinstance(word, Joined) and tokenizer.piece(tokens[0]) == " " else tokens
        )
