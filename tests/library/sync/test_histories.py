"""Random histories of a source and its output, in which any run may be killed.

Each text of a source is unique, so its right translation is known without looking at keys.
"""

import itertools
import os
import random
from pathlib import Path

import pytest

from dragoman.results import WarningCode
from support.in_step import LOCALES, WITH_ARRAYS, Files, no_model

SEEDS = 60 if os.environ.get("HYPOTHESIS_PROFILE") == "thorough" else 6


def texts_in(values):
    return [
        text for value in values.values() for text in ([value] if isinstance(value, str) else value)
    ]


class History:
    def __init__(self, files, chance):
        self.files, self.chance, self.numbers = files, chance, itertools.count()
        self.values, self.retired = {}, []
        self.wordings = {}  # a person's latest, by the text of the source
        self.source_of = {}  # by its translation
        for _ in range(3):
            self.add()
        if files.source.name in WITH_ARRAYS:
            self.values["items"] = [self.new_text() for _ in range(3)]

    def new_text(self):
        if self.retired and self.chance.random() < 0.2:
            return self.retired.pop(self.chance.randrange(len(self.retired)))
        text = f"some text {next(self.numbers)} here"
        self.source_of[text.upper()] = text
        return text

    def pick(self):
        """What holds a text, and its key or index there."""
        key = self.chance.choice(list(self.values))
        if (self.values.get("items") and self.chance.random() < 0.4) or key == "items":
            return self.values["items"], self.chance.randrange(len(self.values["items"]))
        return self.values, key

    def add(self):
        if "items" in self.values and self.chance.random() < 0.5:
            items = self.values["items"]
            items.insert(self.chance.randint(0, len(items)), self.new_text())
        else:
            self.values[f"k{next(self.numbers)}"] = self.new_text()

    def edit(self):
        holder, key = self.pick()
        old, holder[key] = holder[key], self.new_text()
        self.retired.append(old)

    def delete(self):
        holder, key = self.pick()
        if len(holder) > 2:
            self.retired.append(holder.pop(key))

    def rename(self):
        holder, key = self.pick()
        if len(holder) > 1:
            self.values[f"k{next(self.numbers)}"] = holder.pop(key)

    def swap(self):
        (one, first), (other, second) = self.pick(), self.pick()
        one[first], other[second] = other[second], one[first]

    def reorder(self):
        self.chance.shuffle(self.values.get("items", []))
        self.values = dict(self.chance.sample(list(self.values.items()), len(self.values)))

    def correct(self):
        if self.files.output.exists():
            old = self.chance.choice(texts_in(self.files.values()))
            new = f"Wortlaut {next(self.numbers)} hier"
            self.files.edit(old, new)
            self.source_of[new] = self.source_of[old]
            self.wordings[self.source_of[old]] = new

    def kill(self):
        """Leaves the folder as it was just before or after one of a run's writes."""
        states = []

        def watched(function):
            def call(*arguments, **named):
                states.append(self.files.all_bytes())
                function(*arguments, **named)
                states.append(self.files.all_bytes())

            return call

        with pytest.MonkeyPatch.context() as patch:
            for owner, name in ((os, "fsync"), (Path, "replace"), (Path, "unlink")):
                patch.setattr(owner, name, watched(getattr(owner, name)))
            self.files.run(self.values)
        if states:
            for path in self.files.all_bytes():
                path.unlink()
            for path, content in self.chance.choice(states).items():
                path.write_bytes(content)

    def expected(self, value):
        if isinstance(value, str):
            return self.wordings.get(value, value.upper())
        return list(map(self.expected, value))

    def run(self):
        files = self.files
        files.set_source(self.values)
        before = files.values() if files.output.exists() else {}
        expected = {key: self.expected(value) for key, value in self.values.items()}
        assert bool(files.problems()) == (before != expected)
        files.run()
        assert files.values() == expected
        record = files.record.read_text()
        for source, wording in self.wordings.items():
            assert source in texts_in(self.values) or wording in record
        marked = {
            each.source
            for each in files.pair().for_review()
            if WarningCode.SOURCE_CHANGED in [warning.code for warning in each.warnings]
        }
        for key in before.keys() & expected.keys() - {"items"}:
            is_replaced = before[key] != expected[key] and before[key].startswith("Wortlaut")
            is_ours = expected[key].isupper()
            if is_replaced and is_ours and files.source.suffix != ".pot":  # whose key has changed
                assert self.values[key] in marked
        settled = files.all_bytes()
        assert files.problems() == []
        files.run(translate=no_model)
        assert files.all_bytes() == settled


@pytest.mark.parametrize("name", LOCALES)
def test_no_correction_is_lost_and_no_stale_text_stays(tmp_path, name):
    for seed in range(SEEDS):
        (folder := tmp_path / str(seed)).mkdir()
        history = History(Files(folder, name), chance := random.Random(f"{name} {seed}"))
        steps = "add edit delete rename swap reorder correct correct kill run run"
        for step in [*chance.choices(steps.split(), k=30), "run"]:
            getattr(history, step)()
