"""Random histories of a page or of subtitles, judged by a model of the file that is only a list.

Each block and each of a person's edits has a word that nothing else has.
"""

import contextlib
import itertools
import random
import re
from collections import Counter
from dataclasses import dataclass

import pytest

from dragoman.errors import InvalidFile
from support.block_files import Project, german


@dataclass(eq=False)
class Block:
    shape: str
    words: str
    time: int


SHAPES = {
    "md": ["{}", "{}", "{}", "## {}", "- {}", "> {}", "```\n{}\n```"],
    "html": ["<p>{}</p>", "<p>\n  {}\n</p>", "<h2>{}</h2>", "<script>\n{}\n</script>"],
    "srt": ["{}"],
    "vtt": ["{}", "{}", "{}", "<i>{}</i>"],
}


def is_code(block):
    return block.shape.startswith(("```", "<script"))


def cue(extension, seconds, text):
    times = (f"00:{each // 60:02}:{each % 60:02},000" for each in (seconds, seconds + 1))
    timing = " --> ".join(times)
    return f"{timing if extension == 'srt' else timing.replace(',', '.')}\n{text}"


class History:
    def __init__(self, folder, extension, seed):
        self.random, self.extension = random.Random(seed), extension
        self.project, self.has_cues = Project(folder, extension), extension in ("srt", "vtt")
        self.names = map("".join, itertools.product("bcdfghklmnp", "aeiou", "rstvwz", "aeiou"))
        self.times = iter(self.random.sample(range(0, 3500, 5), 700))
        self.blocks = [self.new_block() for _ in range(self.random.randint(3, 9))]
        self.corrections = {}  # by the source's words
        self.known = set()  # the source's words at the last run
        self.is_reshaped = False
        self.counts = Counter()
        self.run()

    def sentence(self, first):
        return f"{first} {next(self.names)}{' and so' * self.random.randrange(3)}."

    def new_block(self):
        shape = self.random.choice(SHAPES[self.extension])
        return Block(shape, self.sentence("Say"), next(self.times))

    def written(self, parts):
        if self.extension == "srt":
            parts = [f"{number}\n{part}" for number, part in enumerate(parts, 1)]
        return "WEBVTT\n\n" * (self.extension == "vtt") + "\n\n".join(parts) + "\n"

    def parts_of_output(self):
        parts = self.project.output.read_text().strip().split("\n\n")[self.extension == "vtt" :]
        return [part.partition("\n")[2] for part in parts] if self.extension == "srt" else parts

    def part(self, block, words):
        text = block.shape.format(words)
        return cue(self.extension, block.time, text) if self.has_cues else text

    def change_source(self):
        blocks, at = self.blocks, self.random.randrange(len(self.blocks))
        match self.random.choice(["edit", "add", "delete", "move", "retime"]):
            case "edit":
                blocks[at].words = self.sentence("Say")
            case "add":
                blocks.insert(self.random.randint(0, len(blocks)), self.new_block())
            case "delete" if len(blocks) > 2:
                del blocks[at]
            case "move":
                blocks.insert(self.random.randrange(len(blocks)), blocks.pop(at))
            case "retime":
                blocks[at].time = next(self.times)

    def correct(self):
        text = self.project.output.read_text()
        for words in sorted(self.known):
            old = self.corrections.get(words, german(words))
            if old in text and self.random.random() < 0.4:
                self.corrections[words] = f"Sag {next(self.names)}{' und so' * words.count('so.')}."
                text = text.replace(old, self.corrections[words])
        self.project.output.write_text(text)

    def reshape(self):
        """A person adds, removes, splits, merges or moves a block, or edits code."""
        parts = self.parts_of_output()
        at, plain = self.random.randrange(len(parts)), SHAPES[self.extension][0]
        new = [self.part(Block(plain, "", next(self.times)), self.sentence("Sag")) for _ in "12"]
        match self.random.choice(["add", "remove", "split", "merge", "move", "code"]):
            case "add":
                parts.insert(at, new[0])
            case "remove" if len(parts) > 2:
                del parts[at]
            case "split":
                parts[at : at + 1] = new
            case "merge" if len(parts) > 2:
                parts[at : at + 2] = new[:1]
            case "move":
                parts.insert(self.random.randrange(len(parts)), parts.pop(at))
            case "code":
                parts[at] = re.sub(r"(?m)^Say \w+\b(?<!ö)", f"Sag {next(self.names)}", parts[at])
        self.project.output.write_text(self.written(parts))
        self.is_reshaped = True

    def run(self):
        project = self.project
        project.source.write_text(self.written([self.part(b, b.words) for b in self.blocks]))
        before = project.files()
        theirs = set(re.findall(r"Sag \w+", before.get(project.output, b"").decode()))
        if self.known and self.random.random() < 0.2:
            project.is_failing = True
            with contextlib.suppress(KeyboardInterrupt, InvalidFile):
                project.run()
                project.is_failing = False
            assert not project.is_failing or project.files() == before
            project.is_failing = False
        try:
            project.run()
        except InvalidFile as error:
            assert self.is_reshaped and "--overwrite" in error.message
            assert project.files() == before
            self.counts["refused"] += 1
            project.run(overwrite=True)
        self.counts["runs"] += 1
        self.judge(theirs)
        self.known = {block.words for block in self.blocks if not is_code(block)}
        before = project.files()
        project.run()
        after = project.files()
        # If the source has just made a move that a person had made, the record finds that out now.
        if after[project.record].count(b"held=") < before[project.record].count(b"held="):
            before[project.record] = after[project.record]
        assert (after, project.sent, project.check()) == (before, [], [])

    def judge(self, theirs):
        output, record = self.project.output.read_text(), self.project.record.read_text()
        assert [each for each in theirs if each not in output and each not in record] == []
        now = {block.words for block in self.blocks}
        for words in self.known - now:  # no stale text of ours is left
            assert german(words) not in output
        for block in self.blocks:
            if block.words not in self.known and not is_code(block):
                assert german(block.words) in output
        if self.is_reshaped:
            return
        assert {*self.project.sent} <= now - self.known
        expected = [
            self.part(b, b.words if is_code(b) else self.corrections.get(b.words, german(b.words)))
            for b in self.blocks
        ]
        assert re.sub('<a id="[^"]*"></a>', "", output) == self.written(expected)


def play(folder, extension, seed, *, reshapes):
    history = History(folder, extension, seed)
    steps = [history.change_source] * 3 + [history.correct] + [history.reshape] * reshapes
    for _ in range(6):
        for step in history.random.choices(steps, k=history.random.randint(1, 4)):
            step()
        history.run()
    return history.counts


@pytest.mark.parametrize("extension", SHAPES)
@pytest.mark.parametrize("seed", range(8))
def test_the_output_is_the_source_with_every_correction_in_it(tmp_path, extension, seed):
    play(tmp_path, extension, seed, reshapes=False)


@pytest.mark.parametrize("extension", SHAPES)
def test_whatever_a_person_does_their_words_are_kept_and_no_stale_text_is(tmp_path, extension):
    counts = Counter()
    for seed in range(18):
        (folder := tmp_path / str(seed)).mkdir()
        counts += play(folder, extension, seed, reshapes=True)
    assert 0 < counts["refused"] < counts["runs"] / 3
