"""What the pipeline works out about a model once, and every request then uses."""

from functools import cache

from dragoman.text.alphabet import Alphabet
from dragoman.text.casing import Casing
from dragoman.text.model import Model
from dragoman.text.spelling import Speller


class Toolkit:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.alphabet = Alphabet(model.tokenizer)
        self.casing = Casing(model.tokenizer)
        writable = Alphabet(model.target_tokenizer)
        self.speller = cache(lambda language: Speller(language, writable, model.target_tokenizer))
        # In tokens. It leaves room for a longer translation, and is about the most that models
        # saw in training; beyond it they drop clauses.
        self.longest_sentence = max(8, model.max_length // 4)
