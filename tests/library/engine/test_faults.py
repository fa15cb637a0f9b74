import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest
import torch

from dragoman import Translator
from dragoman.engine.work import Request, Sentence
from dragoman.errors import EngineStopped
from dragoman.options import Greedy, Options
from dragoman.search.start import start_search
from support.running import CAPTIONS, wait_until
from support.sentences import GERMAN
from support.stepping import finish


@pytest.fixture
def translator():
    return Translator.load(CAPTIONS, device="cpu")


def test_an_error_in_one_sentence_fails_only_its_request(translator):
    def run(broken):
        outcomes = {}
        for index, text in enumerate(GERMAN):
            search = start_search(Options(), end_token=0, max_tokens=40)
            if index == broken:
                search.bans = lambda search=search: [] if search.length < 3 else 1 / 0
            source = [*translator.model.profile.spec.tokenizer.encode(text), 0]
            request = Request(lambda outcome, index=index: outcomes.setdefault(index, outcome))
            translator.model.engine.submit(request, [Sentence(source, search)])
        finish(translator.model.engine)
        return outcomes

    expected, found = run(None), run(2)
    assert isinstance(found.pop(2), ZeroDivisionError)
    assert len(found) == len(GERMAN) - 1
    for index, sentence in found.items():
        assert sentence.search.results()[0].tokens() == expected[index].search.results()[0].tokens()
    scheduler = translator.model.engine.scheduler
    assert scheduler.slots.free == scheduler.budget.slots


def test_a_dead_engine_fails_its_requests_and_is_loaded_anew(translator):
    translator.model.engine.step = lambda: 1 / 0
    with pytest.raises(EngineStopped, match="ZeroDivisionError"):
        translator.translate(GERMAN[0])
    translator.pool.thread.check()
    assert "dog" in translator.translate(GERMAN[0])[0].text


def test_a_lost_device_fails_its_requests_and_the_health_check(translator):
    translator.model.engine.step = mock.Mock(side_effect=torch.AcceleratorError("lost"))
    with pytest.raises(EngineStopped):
        translator.translate(GERMAN[0])
    with pytest.raises(EngineStopped, match="AcceleratorError"):
        translator.pool.thread.check()


def test_a_stuck_thread_fails_the_health_check(translator):
    released, step = threading.Event(), translator.model.engine.step
    translator.model.engine.step = lambda: released.wait(60) and step()

    def stuck():
        try:
            translator.pool.thread.check(stuck_seconds=0.05)
        except EngineStopped:
            return True

    assert not stuck()
    with ThreadPoolExecutor(1) as pool:
        translating = pool.submit(translator.translate, GERMAN[0])
        wait_until(stuck)
        released.set()
        assert "dog" in translating.result()[0].text
    wait_until(lambda: not stuck())


@pytest.mark.parametrize("broken", [0, 13, 31])
def test_the_faulty_sentence_is_found_by_halving(translator, broken):
    engine, outcomes, failures = translator.model.engine, {}, []

    def fail():
        failures.append(len(engine.scheduler.running))
        raise ZeroDivisionError

    for index in range(32):
        search = start_search(Options(strategy=Greedy()), end_token=0, max_tokens=8)
        search.bans = fail if index == broken else search.bans
        request = Request(lambda outcome, index=index: outcomes.setdefault(index, outcome))
        engine.submit(request, [Sentence([5 + index, 0], search)])
    steps = next(step for step in itertools.count(1) if engine.step() < 0 or engine.idle)
    assert failures == [32, 16, 8, 4, 2, 1]
    assert [index for index, each in outcomes.items() if isinstance(each, Exception)] == [broken]
    assert (len(outcomes), steps <= 6 + 5 * 8) == (32, True)


def test_a_batch_that_ran_out_of_memory_grows_back(translator, monkeypatch):
    monkeypatch.setattr("dragoman.engine.engine._STEPS_BEFORE_GROWING", 3)
    engine, expected = translator.model.engine, translator.translate(GERMAN)
    whole, limits, advance = engine.scheduler.budget, [], engine._runner.advance

    def short_of_memory_once(running):
        limits.append(engine.scheduler.budget.rows)
        if len(limits) == 1:
            raise MemoryError
        return advance(running)

    engine._runner.advance = short_of_memory_once
    assert [each.text for each in translator.translate(GERMAN)] == [each.text for each in expected]
    assert ([rows for rows, _ in itertools.groupby(limits)], engine.scheduler.budget) == (
        [384, 32, 64, 128, 256, 384],
        whole,
    )


def test_batch_rows_never_share_a_step_with_a_sentence_that_somebody_waits_for(translator):
    steps, texts = [], [f"{text} {number}" for number in range(60) for text in GERMAN]
    for engine in translator.model.engines:
        engine.on_step = lambda rows, _, engine=engine: steps.append((engine.is_batch, rows))
    with ThreadPoolExecutor(1) as pool:
        job = pool.submit(translator.translate, texts, priority="batch", format="raw")
        wait_until(lambda: steps)
        translator.translate(GERMAN[1])
        found = job.result()
    own = [place for place, (is_batch, _) in enumerate(steps) if not is_batch]
    assert max(steps[place][1] for place in own) == 4
    assert own[-1] - own[0] + 1 < 1.5 * len(own)  # it got most of the steps while it ran
    assert [each.text for each in found] == [
        each.text for each in translator.translate(texts, format="raw")
    ]
