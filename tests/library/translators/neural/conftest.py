"""A model given as a table, which keeps to bans and scores the tokens that it is given."""

import copy
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import pytest

from dragoman.catalog.routes import Route, RoutedText
from dragoman.options import Options
from dragoman.runtime.pipeline import Pipeline
from dragoman.search.hypothesis import Finished, Hypothesis
from dragoman.translators.neural.searches import SearchResult
from dragoman.translators.neural.translator import NeuralTranslator


class Reply(NamedTuple):
    text: str
    surprise: float  # of each token, given the source
    without_source: float = 4.0
    width: int = 1  # of the narrowest beam that finds it


class TableModel:
    """For each source, the fields of its `Reply`s, in the order in which a search finds them."""

    def __init__(self, profile, table):
        self.profile, self.tasks = copy.copy(profile), []
        self.profile.spec = replace(profile.spec, prefixes=defaultdict(list))
        self._tokenizer, self._end = profile.spec.tokenizer, profile.spec.end_token
        self._table = {source: [Reply(*each) for each in table[source]] for source in table}

    def __call__(self, text, source="en", target="de", via=None, **options):
        route = Route("last", source, target, via)
        pipeline = Pipeline([RoutedText(0, text, route)], Options(**options))
        [direction] = pipeline.parse()
        [task] = pipeline.prepare(
            direction, route, dict.fromkeys(route.models, NeuralTranslator(self.profile))
        )
        while task:
            self.tasks.append(task)
            task = pipeline.accept(task, SearchResult(task, self._answer(task), None))
        return pipeline.results()[0]

    def _answer(self, task):
        source = self._tokenizer.decode(task.source[:-1])
        if len(task.given) == task.max_tokens:
            every = [reply for replies in self._table.values() for reply in replies]
            known = {tuple(self._tokens(reply)): reply for reply in every}
            reply = known.get(tuple(task.given), Reply("", 2.0))
            return [self._found(task.given, reply.surprise if source else reply.without_source)]
        found = [
            self._found(self._tokens(reply)[: task.max_tokens], reply.surprise)
            for reply in self._table[source]
            if reply.width <= task.options.width and not {*self._tokens(reply)} & {*task.banned}
        ]
        return found[: task.options.n_best] or [self._found([self._end], 1.0)]

    def _tokens(self, reply):
        return [*self._tokenizer.encode(reply.text), self._end]

    def _found(self, tokens, surprise):
        node = Hypothesis()
        for token in tokens:
            node = Hypothesis(token, node.log_prob - surprise, node)
        reason = "eos" if tokens[-1] == self._end else "length"
        return Finished(node, len(tokens), len(tokens), reason)


@pytest.fixture
def table_model(translator):
    return lambda table: TableModel(translator.model.profile, table)
