"""A source, its output and their record, with a translator whose work can be foreseen."""

import contextlib
import re
from dataclasses import dataclass

from dragoman.catalog.routes import Route, RoutedText
from dragoman.options.keywords import options_from_keywords
from dragoman.runtime.pipeline import Pipeline
from dragoman.sync.file_pair import FilePair
from dragoman.sync.record import FOLDER_RECORD, Record
from dragoman.text.segment import Candidate


class Project:
    """Its translator runs the real pipeline, and adds an ö to each word."""

    def __init__(self, folder, extension):
        self.source, self.output = folder / f"en.{extension}", folder / f"de.{extension}"
        self.record, self.keywords = folder / FOLDER_RECORD, {"source": "en", "target": "de"}
        self.sent, self.is_failing = [], False

    @contextlib.contextmanager
    def pair(self):
        with Record(self.record) as record:
            yield FilePair(self.source, self.output, self.keywords, record)

    def run(self, **options):
        self.sent = []
        with self.pair() as pair:
            return pair.update(self.translate, **options)

    def check(self):
        with self.pair() as pair:
            return pair.check()

    def files(self):
        return {path: path.read_bytes() for path in self.source.parent.iterdir()}

    def translate(self, texts, keywords, progress):
        if self.is_failing:
            raise KeyboardInterrupt
        route = Route("words", "en", "de")
        items = [RoutedText(place, text, route) for place, text in enumerate(texts)]
        pipeline = Pipeline(items, options_from_keywords(keywords))
        for direction in pipeline.parse():
            pipeline.prepare(direction, route, {"words": _Words(self.sent)})
        return pipeline.results()


@dataclass
class _Words:
    sent: list
    abilities = ()

    def segments(self, sentence):
        return filter(None, [sentence.segment()])

    def translate(self, occurrences, leg, place):
        self.sent.append(occurrences[0].text)
        yield from ()
        return [
            [Candidate([german(p) if isinstance(p, str) else p for p in each.pieces()])]
            for each in occurrences
        ]


def german(text):
    return re.sub(r"[^\W\d_]+", r"\g<0>ö", text)
