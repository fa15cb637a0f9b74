"""A request pauses the program's garbage collector, and must leave it as it was."""

import gc

import pytest

from dragoman.runtime.memory import collector_paused


@pytest.mark.parametrize("running", [True, False])
def test_a_request_leaves_the_collector_as_it_was(translator, running):
    (gc.enable if running else gc.disable)()
    try:
        translator.translate("Thank you.", target="de")
        assert gc.isenabled() == running
    finally:
        gc.enable()


def test_a_pause_that_begins_as_another_threads_ends_does_not_last(monkeypatch):
    other, really_enabled = collector_paused(), gc.isenabled
    other.__enter__()

    def just_before_the_other_ends():
        found = really_enabled()
        other.__exit__(None, None, None)
        return found

    monkeypatch.setattr(gc, "isenabled", just_before_the_other_ends)
    with collector_paused():
        pass
    assert really_enabled()
