"""The replay and the benchmark run, and the replay sees the faults that it looks for."""

import json

import pytest

from loadtests.sync import replay, scaling


@pytest.fixture
def faults_in_a_history(tmp_path):
    releases = [tmp_path / str(days) for days in (14, 7, 30)]
    for at, release in enumerate(releases):
        release.mkdir()
        for name, word in {"en.json": "days", "de.json": "Tage"}.items():
            texts = {f"k{n}": f"{n}: {release.name if n % 2 else 1} {word}" for n in range(at, 40)}
            (release / name).write_text(json.dumps(texts))
    return lambda: replay.replay(releases, "en.json", "{target}.json")


def test_a_history_is_replayed_without_a_fault(faults_in_a_history):
    assert faults_in_a_history() == 0


@pytest.mark.parametrize("lost", ["dragoman.lock", "de.json"])
def test_the_replay_sees_stale_text_and_lost_corrections(faults_in_a_history, monkeypatch, lost):
    check_out = replay._check_out

    def losing(release, folder, *patterns):
        (folder / lost).unlink(missing_ok=True)
        return check_out(release, folder, *patterns)

    monkeypatch.setattr(replay, "_check_out", losing)
    assert faults_in_a_history() > 0


@pytest.mark.slow
def test_the_benchmark_finds_its_changed_string_in_every_format(capsys):
    scaling.measure_scaling(list(scaling.FORMATS), [10], runs=1)
    assert capsys.readouterr().out.count("| 10 |") == len(scaling.FORMATS)
