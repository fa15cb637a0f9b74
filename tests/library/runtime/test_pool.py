"""The pool's rules, with a loader that loads nothing and can be held or broken."""

import queue
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import torch

from dragoman import LoadError, ModelInfo, ModelUnavailable
from dragoman.catalog.catalog import Catalog, CatalogEntry
from dragoman.catalog.routes import Direction
from dragoman.options.runtime import RuntimeOptions
from dragoman.runtime.model_loader import Opened
from dragoman.runtime.pool import ModelPool
from support.running import wait_until

TAGS = ["de", "fr", "es", "it", "nl", "pl"]
MEGABYTE = 1 << 20


@pytest.fixture(autouse=True)
def nothing_to_free(monkeypatch):
    """These models take no memory, and collecting a whole test run's garbage takes seconds."""
    monkeypatch.setattr("dragoman.runtime.pool.return_freed_memory", lambda collect=False: None)


class Loader:
    def __init__(self, megabytes):
        self.runtime = RuntimeOptions(model_megabytes=megabytes)
        self.loads, self.broken, self.held = [], set(), {}
        self.vetted, self.refused = [], set()
        self.pool = None

    def download(self, entry, on_request):
        if entry.name in self.broken:
            raise LoadError(f"{entry.name} is refused")

    def open(self, entry, check_weights=False):
        how = dict.fromkeys(("device", "precision", "kernels", "kernels_reason"), "")
        return Opened(ModelInfo(name=entry.name, pairs=[], max_tokens=9, **how), MEGABYTE)

    def load(self, entry):
        resident = sum(each.is_resident for each in self.pool.models.values())
        self.loads.append((entry.name, resident))
        if entry.name in self.held:
            self.held[entry.name].wait(60)
        return SimpleNamespace(info=self.open(entry).info, bytes=MEGABYTE, has_failed=False)

    def pair_problem(self, model, pair):
        self.vetted.append(pair)
        return f"{model.info.name} writes Dutch" if model.info.name in self.refused else None


def pool_of(megabytes, named=()):
    """Each model takes a megabyte, and is called by its pair. de:en has a runner-up."""
    pairs = [pair for tag in TAGS for pair in ((tag, "en"), ("en", tag))]
    entries = [
        CatalogEntry(name=":".join(p), location="", pairs=(p,), named=p[0] in named) for p in pairs
    ]
    spare = CatalogEntry(name="spare", location="", pairs=(("de", "en"),))
    loader = Loader(megabytes)
    loader.pool = ModelPool(Catalog([*entries, spare]), loader)
    return loader.pool, loader


def ask(pool, source, target="en"):
    arrived = queue.SimpleQueue()
    pool.borrow(Direction(source, target), arrived.put)
    return arrived


def use(pool, source, target="en"):
    pool.give_back(loan := ask(pool, source, target).get(timeout=60))
    return loan


def loaded(pool):
    return {model.info.name for model in pool.loaded}


def test_a_model_is_loaded_once_for_all_who_wait_and_stalls_no_other():
    pool, loader = pool_of(5)
    use(pool, "fr")
    loader.held["de:en"] = threading.Event()
    waiting = [ask(pool, "de") for _ in range(5)]
    assert use(pool, "fr").route.model == "fr:en"
    assert use(pool, "es").route.model == "es:en"
    assert all(each.empty() for each in waiting)
    loader.held["de:en"].set()
    assert len({id(each.get(timeout=60).models["de:en"]) for each in waiting}) == 1
    assert sorted(name for name, _ in loader.loads) == ["de:en", "es:en", "fr:en"]


def test_the_idle_model_that_was_used_longest_ago_goes_but_never_a_named_or_a_busy_one():
    pool, _ = pool_of(4, named=["de"])
    use(pool, "de")
    ask(pool, "fr").get(timeout=60)  # and never given back
    for tag in ("es", "it", "es", "nl"):
        use(pool, tag)
    assert loaded(pool) == {"de:en", "fr:en", "es:en", "nl:en"}
    assert pool.models["it:en"].counts.evictions == 1


def test_a_pair_is_vetted_once_and_a_refused_one_goes_to_the_next_in_rank():
    pool, loader = pool_of(1)
    loader.refused = {"de:en", "fr:en"}
    assert [use(pool, tag).route.model for tag in ("de", "es", "de")] == ["spare", "es:en", "spare"]
    assert "fr:en writes Dutch" in use(pool, "fr").error.message
    assert [source for source, _ in loader.vetted] == ["de", "de", "es", "fr"]


def test_a_model_that_is_always_busy_cannot_keep_another_out():
    pool, _ = pool_of(1)
    first = ask(pool, "de").get(timeout=60)
    other = ask(pool, "fr")
    wait_until(lambda: pool.models["fr:en"].opened)
    later = ask(pool, "de")
    assert other.empty() and later.empty()
    pool.give_back(first)
    pool.give_back(other.get(timeout=60))
    assert list(later.get(timeout=60).models) == ["de:en"]


def test_a_route_that_is_larger_than_the_budget_is_served_alone():
    pool, _ = pool_of(1)
    use(pool, "es")
    assert use(pool, "de", "fr").route.models == ("de:en", "en:fr")
    assert loaded(pool) == {"de:en", "en:fr"}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in (1, 2, 3))])
def test_any_crowd_is_served_within_the_budget(seed):
    stream = random.Random(seed)
    pool, loader = pool_of(budget := stream.randint(2, 5))

    def borrow(pair):
        loan = ask(pool, *pair).get(timeout=60)
        assert all(pool.models[name].model is model for name, model in loan.models.items())
        assert tuple(loan.models) == loan.route.models
        pool.give_back(loan)

    with ThreadPoolExecutor(16) as threads:
        list(threads.map(borrow, [stream.sample([*TAGS, "en"], 2) for _ in range(40)]))
    assert max(resident for _, resident in loader.loads) == budget
    assert not any(each.borrowers for each in pool.models.values())


def test_the_next_in_rank_serves_and_the_first_is_tried_again_later(caplog):
    pool, loader = pool_of(5)
    loader.broken.add("de:en")
    first = pool.models["de:en"]
    assert [use(pool, "de").route.model for _ in range(3)] == ["spare"] * 3
    assert (first.counts.failures, first.state, first.problem) == (1, "failed", "de:en is refused")
    first.failure.at -= 61
    assert use(pool, "de").route.model == "spare"
    wait_until(lambda: first.counts.failures == 2)
    assert caplog.text.count("de:en is refused") == 1
    loader.broken.clear()
    first.failure.at -= 121
    assert use(pool, "de").route.model == "spare"  # nobody waits for the new attempt
    wait_until(lambda: first.model)
    assert use(pool, "de").route.model == "de:en"


def test_with_no_model_left_the_error_gives_each_cause():
    pool, loader = pool_of(5)
    loader.broken |= {"de:en", "spare"}
    error = use(pool, "de", "fr").error
    assert isinstance(error, ModelUnavailable)
    assert "de:en is refused. Also, spare is refused" in error.message
    assert use(pool, "es", "fr").error is None


def test_loading_goes_on_after_its_caller_has_left():
    pool, loader = pool_of(5)
    loader.held["de:en"] = threading.Event()
    pool.give_back(pool.borrow(Direction("de", "fr"), pytest.fail))
    loader.held["de:en"].set()
    wait_until(lambda: loaded(pool) == {"de:en", "en:fr"})
    assert not any(each.borrowers for each in pool.models.values())


def test_a_caller_who_has_left_keeps_no_warm_model_from_others():
    pool, _ = pool_of(1)
    ask(pool, "de").get(timeout=60)  # a long request
    left = pool.borrow(Direction("fr", "en"), pytest.fail)
    wait_until(lambda: pool.models["fr:en"].opened)
    pool.give_back(left)
    assert not ask(pool, "de").empty()


def loaded_names(pool):
    return {model.info.name for model in pool.loaded}


@pytest.fixture
def shared_card(monkeypatch):
    """A pool with no stated budget on a card of 100 MB, of which `card.others` are another's."""
    monkeypatch.setattr("dragoman.runtime.pool.uses_gpu", lambda runtime: True)
    pool, loader = pool_of(None)
    card = SimpleNamespace(others=0, pool=pool, loader=loader)

    def memory():
        return (100 - card.others - len(pool.loaded)) * MEGABYTE, 100 * MEGABYTE

    monkeypatch.setattr(torch.cuda, "mem_get_info", memory)
    monkeypatch.setattr(torch.cuda, "memory_reserved", lambda: len(pool.loaded) * MEGABYTE)
    return card


def test_another_program_on_the_card_makes_the_pool_evict(shared_card):
    pool = shared_card.pool
    for tag in TAGS[:3]:
        use(pool, tag)
    assert len(pool.loaded) == 3
    shared_card.others = 97
    use(pool, "it")
    assert loaded_names(pool) == {"es:en", "it:en"}
    shared_card.others = 0
    use(pool, "nl")
    assert len(pool.loaded) == 3


@pytest.mark.parametrize(("room_for", "left"), [(2, {"es:en", "it:en"}), (0, set())])
def test_a_load_that_runs_out_of_memory_evicts_until_it_fits(shared_card, room_for, left):
    pool, load = shared_card.pool, shared_card.loader.load
    for tag in TAGS[:3]:
        use(pool, tag)

    def load_if_there_is_room(entry):
        if len(pool.loaded) >= room_for:
            raise torch.OutOfMemoryError("the card is full")
        return load(entry)

    shared_card.loader.load = load_if_there_is_room
    error = use(pool, "it").error
    assert loaded_names(pool) == left
    assert error is None if room_for else "the card is full" in error.message


def test_a_model_whose_cache_passes_the_budget_evicts_idle_ones(shared_card):
    pool, load = shared_card.pool, shared_card.loader.load
    for tag in TAGS[:3]:
        use(pool, tag)

    def load_with_a_large_cache(entry):
        model = load(entry)
        model.bytes = 79 * MEGABYTE
        return model

    shared_card.loader.load = load_with_a_large_cache
    use(pool, "it")
    wait_until(lambda: loaded_names(pool) == {"es:en", "it:en"})
