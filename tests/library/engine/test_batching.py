"""A sentence's result does not depend on what shares its steps."""

import itertools

import pytest

from dragoman import Beam, Greedy, Sampling, Translator
from dragoman.options import Options
from support.sentences import NEWS
from support.stepping import decode, finish, submit

MIXED = list(
    zip(
        NEWS[:8],
        itertools.cycle(
            [
                Options(strategy=Beam(4), n_best=2),
                Options(strategy=Greedy(), min_tokens=9),
                Options(strategy=Sampling(seed=1, top_p=0.9), n_best=3),
                Options(strategy=Beam(7), no_repeat_ngram_size=2),
                Options(strategy=Sampling(seed=2)),
            ]
        ),
        itertools.cycle(["de", "fr", "ro"]),
    )
)


def run(engine, checkpoint, steps_between):
    searches = []
    for work in MIXED:
        searches.append(submit(engine, checkpoint, *work)[0])
        for _ in range(steps_between):
            engine.step()
    finish(engine)
    found = [each for search in searches for each in search.results()]
    return [each.tokens() for each in found], [each.score for each in found]


@pytest.mark.parametrize("kernels", ["auto", "torch"])
def test_alone_batched_and_joining_agree(t5_folder, checkpoint, kernels):
    engine = Translator.load(t5_folder, kernels=kernels, device="cpu").model.engine
    exact = engine.model.kernels.name != "torch"
    tokens, scores = run(engine, checkpoint, steps_between=100)
    for steps_between in (0, 3):
        expected = (tokens, scores if exact else pytest.approx(scores, abs=1e-4))
        assert run(engine, checkpoint, steps_between) == expected


def test_searches_in_arrays_equal_those_stepped_one_by_one(translator, checkpoint, monkeypatch):
    expected = run(translator.model.engine, checkpoint, 2)
    monkeypatch.setattr("dragoman.engine.runners.model_runner.ARRAY_ROWS", 1)
    tokens, scores = run(translator.model.engine, checkpoint, 2)
    assert translator.model.engine._runner._batches.keys() >= {1, 4}
    exact = translator.info.kernels != "torch"
    assert (tokens, scores if exact else pytest.approx(scores, abs=1e-4)) == expected


def test_a_row_that_runs_ahead_alone_gives_way_and_gives_the_same(translator, checkpoint):
    engine, options = translator.model.engine, Options(strategy=Greedy())
    [[expected]] = decode(engine, checkpoint, NEWS[:1], options)
    search, _ = submit(engine, checkpoint, NEWS[0], options)
    assert engine.step() == 1 and engine.step_alone(iter([True, True, False]).__next__) == 2
    submit(engine, checkpoint, NEWS[1], Options(strategy=Greedy(), max_tokens=1))[
        1
    ].cancelled = True
    assert engine.step_alone(lambda: True) == 0
    assert engine.step() == 1 and engine.step_alone(lambda: True) > 2
    finish(engine)
    [found] = search.results()
    assert (found.tokens(), found.score) == (expected.tokens(), expected.score)


def test_forced_tokens_taken_at_once_give_what_their_steps_would(translator, checkpoint):
    engine, options = translator.model.engine, Options(strategy=Greedy())
    [[expected]] = decode(engine, checkpoint, NEWS[:1], options)
    search, _ = submit(engine, checkpoint, NEWS[0], options)
    search.force((), expected.tokens()[:-4])
    assert engine.step() == 1 and engine.step_alone(lambda: True) > 2
    finish(engine)
    [found], exact = search.results(), translator.info.kernels != "torch"
    assert found.tokens() == expected.tokens()
    assert found.last.totals() == pytest.approx(expected.last.totals(), abs=0 if exact else 1e-4)


def test_int8_is_bit_identical_on_any_number_of_threads(t5_folder, checkpoint):
    one, three = (Translator.load(t5_folder, threads=n, device="cpu").model.engine for n in (1, 3))
    assert run(one, checkpoint, 2) == run(three, checkpoint, 0)


def test_strategies_share_a_step_and_leave_when_cancelled(translator, checkpoint):
    engine = translator.model.engine
    requests = [submit(engine, checkpoint, NEWS[2], *work[1:])[1] for work in MIXED[:3]]
    assert engine.step() == 1 + 1 + 3  # a beam's first step has no copies
    assert engine.step() == 4 + 1 + 3
    requests[0].cancelled = True
    assert engine.step() == 1 + 3
    finish(engine)
    assert engine.scheduler.slots.free == engine.scheduler.budget.slots


def test_screening_changes_only_ties_and_hardly_any_score(translator, t5_folder, checkpoint):
    unscreened = Translator.load(t5_folder, screening=False, device="cpu").model.engine
    options = Options(strategy=Beam(4), n_best=2)
    found = (
        decode(engine, checkpoint, NEWS, options)
        for engine in (translator.model.engine, unscreened)
    )
    for [ours, _], best_two in zip(*found, strict=True):
        [expected] = [each for each in best_two if each.tokens() == ours.tokens()]
        assert expected.score == pytest.approx(best_two[0].score, abs=5e-4)
        paths = zip(ours.last.path(), expected.last.path(), strict=True)
        drift = [0, *(a.log_prob - b.log_prob for a, b in paths)]
        assert max(abs(b - a) for a, b in itertools.pairwise(drift)) < 0.01
