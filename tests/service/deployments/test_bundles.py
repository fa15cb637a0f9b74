"""Requests that share a call to a replica, behind the real HTTP app, each keep their own fate."""

import asyncio
import contextlib
import pickle
import random
from types import SimpleNamespace

import pytest

from dragoman.catalog.routes import Route, RoutedText
from dragoman.errors import EngineStopped, TooLarge
from dragoman.options import Options
from dragoman_serve.deployments import bundles
from dragoman_serve.deployments.application import replicas_needed
from dragoman_serve.deployments.bundles import BundleReceiver, BundleSender, Parcel
from dragoman_serve.gateway.backend import ModelRequest, ReplicaLost
from support.gateway import Shouter, bearing, client_of, in_a_loop, until


class Bundled(Shouter):
    """Both ends, with pickle between them. The texts in `faults` get that error, once."""

    def __init__(self, held=(), faults=(), losses=0):
        super().__init__(held)
        self.faults, self.losses, self.calls, self.messages = dict(faults), losses, [], []
        self.receiver = BundleReceiver(self.run)
        self.sender = BundleSender(self.call, self.cancel)

    async def translate(self, work, on_deltas):
        return await self.sender.translate(work, on_deltas)

    async def run(self, work, on_deltas):
        if on_deltas:
            on_deltas([(0, work.items[0].text.upper())])
        return self.faults.pop(work.items[0].text, None) or await super().translate(work, None)

    async def call(self, replica, parcels):
        self.calls.append([each.work.items[0].text for each in parcels])
        async with contextlib.aclosing(
            self.receiver.answer(pickle.loads(pickle.dumps(parcels)))
        ) as messages:
            async for answers in messages:
                self.messages.append(answers)
                yield pickle.loads(pickle.dumps(answers))
                if len(self.calls) <= self.losses:
                    raise ReplicaLost

    async def cancel(self, tickets):
        self.receiver.cancel(tickets)


def work(text, replica=None):
    items = [RoutedText(0, text, Route("m", "en", "de"))]
    return ModelRequest(items, Options(), "id", replica=replica)


def sent(model, *texts):
    return [asyncio.create_task(model.translate(work(text), None)) for text in texts]


async def posted(client, *texts, route="/translate", keys=None):
    await client.get("/readyz")
    return [
        asyncio.create_task(client.post(route, json={"text": text}, headers=key and bearing(key)))
        for text, key in zip(texts, keys or [None] * len(texts), strict=True)
    ]


def text_of(reply):
    return reply.json()["translations"][0]["text"]


@in_a_loop
async def test_requests_that_arrive_together_cross_together_each_with_its_team():
    client = client_of(model := Bundled(), teams={"a": ["one"], "b": ["two"]})
    replies = await asyncio.gather(*await posted(client, "x", "y", "z", keys=["one", "two", "one"]))
    assert list(map(text_of, replies)) == ["X", "Y", "Z"]
    assert (model.calls, list(map(len, model.messages))) == ([["x", "y", "z"]], [3])
    assert [each.team for each in model.works] == ["team:a", "team:b", "team:a"]


@in_a_loop
async def test_only_a_busy_service_waits_for_company(monkeypatch):
    monkeypatch.setattr(bundles, "_GAP_FOR_EACH_REQUEST", 3600)
    monkeypatch.setattr(bundles, "_LONGEST_GAP", 3600)
    model = Bundled(held=["slow"])
    async with asyncio.timeout(60):
        for text in ("one", "two"):
            await model.translate(work(text), None)
        tasks = sent(model, "slow")
        await until(lambda: model.running)
    tasks += sent(model, "late")
    await asyncio.sleep(0.05)
    assert model.calls == [["one"], ["two"], ["slow"]]
    tasks += sent(model, *["more"] * 23)
    await until(lambda: len(model.calls) == 4)
    assert model.calls[3] == ["late", *["more"] * 23]


@in_a_loop
async def test_a_quick_request_does_not_wait_for_a_slow_one_and_a_failure_is_its_own():
    client = client_of(model := Bundled(held=["slow"], faults={"bad": TooLarge("too long")}))
    slow, quick, bad = await posted(client, "slow", "quick", "bad")
    assert (text_of(await quick), (await bad).status_code, slow.done()) == ("QUICK", 413, False)
    model.held.clear()
    assert (text_of(await slow), len(model.calls)) == ("SLOW", 1)


@in_a_loop
async def test_a_caller_who_leaves_cancels_only_its_own_work():
    model = Bundled(held=["a", "b", "c"])
    a, b, c = sent(model, "a", "b", "c")
    await until(lambda: model.running == 3)
    b.cancel()
    await until(lambda: model.running == 2)
    model.held.remove("a")
    assert (await a).translations[0].text == "A"
    c.cancel()
    await until(lambda: not model.running and not model.receiver.in_flight)
    assert (model.texts, len(model.calls)) == (["a"], 1)


@in_a_loop
async def test_a_cancellation_that_overtakes_its_request_still_counts():
    model = Bundled()
    model.receiver.cancel(["1"])
    parcels = [Parcel("1", work("gone"), False), Parcel("2", work("kept"), False)]
    assert [ticket async for each in model.receiver.answer(parcels) for ticket, _ in each] == ["2"]
    assert model.texts == ["kept"]


@in_a_loop
async def test_a_deadline_frees_its_request_and_spares_the_others():
    client = client_of(model := Bundled(held=["slow"]), deadline_seconds=1)
    replies = await asyncio.gather(*await posted(client, "slow", "quick"))
    assert [reply.status_code for reply in replies] == [504, 200]
    await until(lambda: not model.running)


@in_a_loop
async def test_only_the_unanswered_are_sent_again():
    model = Bundled(held=["slow"], faults={"unlucky": EngineStopped("it died")}, losses=1)
    tasks = await posted(client_of(model), "quick", "slow", "unlucky")
    await until(lambda: len(model.calls) > 1)
    model.held.clear()
    assert list(map(text_of, await asyncio.gather(*tasks))) == ["QUICK", "SLOW", "UNLUCKY"]
    assert sorted(text for call in model.calls[1:] for text in call) == ["slow", "unlucky"]


@in_a_loop
async def test_streams_share_a_call_and_get_their_own_deltas():
    tasks = await posted(client_of(model := Bundled()), "a", "b", route="/translate/stream")
    first, second = (reply.text for reply in await asyncio.gather(*tasks))
    assert ('"index": 0, "text": "A"' in first, '"B"' in first) == (True, False)
    assert ('"index": 0, "text": "B"' in second, len(model.calls)) == (True, 1)


@in_a_loop
async def test_a_large_request_and_another_replicas_go_by_themselves():
    model, large = Bundled(), "x" * 30_000
    works = [work("a"), work(large), work("b", "other"), work("c")]
    await asyncio.gather(*(model.translate(each, None) for each in works))
    assert sorted(model.calls) == [["a", "c"], ["b"], [large]]


@in_a_loop
@pytest.mark.parametrize("seed", range(5))
async def test_under_any_order_of_events_each_gets_its_own_answer_and_nothing_is_left(seed):
    draw, texts = random.Random(seed), [f"text{n}" for n in range(80)]
    model, tasks = Bundled(held=draw.sample(texts, 40)), {}
    for text in texts:
        [tasks[text]] = sent(model, text)
        for _ in range(draw.randrange(3)):
            await asyncio.sleep(draw.choice([0, 0, 0.002]))
        if draw.random() < 0.3:
            draw.choice(list(tasks.values())).cancel()
    gone = {text for text, task in tasks.items() if task.cancelling()}
    model.held &= gone  # so these end only if their cancellation arrives
    for text in tasks.keys() - gone:
        assert (await tasks[text]).translations[0].text == text.upper()
    await until(lambda: not model.receiver.in_flight)
    assert len(model.calls) < len(texts)


def test_autoscaling_counts_requests_and_not_the_calls_that_carry_them():
    context = SimpleNamespace(
        aggregated_metrics={"requests": {"one": 70, "two": 26}},
        total_num_requests=5,
        current_num_replicas=2,
        config=SimpleNamespace(get_target_ongoing_requests=lambda: 32),
    )
    assert replicas_needed(context)[0] == 3
