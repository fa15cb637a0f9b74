"""Three small tables in which the search's choices can be followed by hand."""

import math

import pytest

from dragoman.options import Beam, Greedy, Options
from dragoman.search.beam import BeamSearch
from dragoman.search.driver import run_search
from support.tables import END, every_output, log_prob_of, search


class Table:
    """Log-probabilities by prefix. What a row leaves is shared evenly by its other words."""

    def __init__(self, words, rows):
        self.words, self.rows = ["</s>", *words.split()], rows

    def __call__(self, prefix):
        given = self.rows.get(self.text(prefix), {})
        left = max(0, 1 - sum(map(math.exp, given.values()))) / (len(self.words) - len(given))
        row = [given.get(word, math.log(left) if left > 1e-9 else -math.inf) for word in self.words]
        assert sum(map(math.exp, row)) == pytest.approx(1)
        return row

    def text(self, tokens):
        return " ".join(self.words[token] for token in tokens if token != END)

    def best(self, strategy, cap=10, alpha=0, n_best=1):
        options = Options(
            strategy=strategy, length_penalty=alpha, length_penalty_style="gnmt", n_best=n_best
        )
        return [(self.text(each.tokens()), each.score) for each in search(self, options, cap)]


def near(value):
    return pytest.approx(value, abs=0.005)


CHANCE_OF_A = {"": 0.6, "A": 0.5, "B": 0.9, "A A": 0.5, "A B": 0.5, "B A": 0.9, "B B": 0.5}
AB = Table("A B", {k: {"A": math.log(p), "B": math.log(1 - p)} for k, p in CHANCE_OF_A.items()})
NEGATION = Table(
    "i do not don't speak french",
    {
        "": {"i": -0.05},
        "i": {"speak": -0.9, "do": -1.0, "don't": -1.8},
        "i speak": {"french": -0.7},
        "i speak french": {"</s>": -0.6},
        "i do": {"not": -0.05},
        "i do not": {"speak": -0.04},
        "i do not speak": {"french": -0.04},
        "i do not speak french": {"</s>": -0.04},
        "i don't": {"speak": -0.05},
        "i don't speak": {"french": -0.05},
        "i don't speak french": {"</s>": -0.05},
    },
)
CAT = Table(
    "the black cat sleeps on mat",
    {
        "": {"the": -0.1},
        "the": {"cat": -0.72, "black": -0.9},
        "the cat": {"</s>": -0.9},
        "the black": {"cat": -0.1},
        "the black cat": {"sleeps": -0.3},
        "the black cat sleeps": {"on": -0.3},
        "the black cat sleeps on": {"the": -0.1},
        "the black cat sleeps on the": {"mat": -0.2},
        "the black cat sleeps on the mat": {"</s>": -0.1},
    },
)


def is_optimal(found):
    best = max(log_prob_of(AB, tokens) for tokens in every_output(3, 3))
    return found.log_prob == pytest.approx(best, abs=1e-6)


def test_width_two_finds_the_optimum_that_greedy_misses():
    assert AB.best(Greedy(), cap=3) == [("A A A", near(math.log(0.15)))]
    [found] = search(AB, Options(strategy=Beam(2)), 3)
    assert AB.text(found.tokens()) == "B A A"
    assert math.exp(found.log_prob) == pytest.approx(0.324)
    assert found.log_prob == pytest.approx(-1.1272, abs=5e-4)
    assert is_optimal(found)


def test_keeping_the_worst_beams_is_caught():
    class KeepsTheWorst(BeamSearch):
        def rank(self, extensions):
            possible = [each for each in extensions if each[0] < math.inf]
            return sorted(possible, key=lambda each: (-each[0], each[2]))

    [found] = run_search(KeepsTheWorst(Options(strategy=Beam(2)), end_token=END, max_tokens=3), AB)
    assert AB.text(found.tokens()) == "B B A"
    assert math.exp(found.log_prob) == pytest.approx(0.02)
    assert not is_optimal(found)


def test_a_beam_keeps_the_negation_that_greedy_loses():
    assert NEGATION.best(Greedy()) == [("i speak french", near(-2.25))]
    assert NEGATION.best(Beam(3)) == [("i do not speak french", near(-1.22))]


def test_the_length_penalty_lets_the_whole_sentence_win():
    short, whole = "the cat", "the black cat sleeps on the mat"
    assert CAT.best(Beam(3), n_best=2) == [(short, near(-1.72)), (whole, near(-2.10))]
    assert CAT.best(Beam(3), alpha=0.7, n_best=2) == [(whole, near(-1.225)), (short, near(-1.409))]
