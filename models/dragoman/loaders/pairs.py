"""The pairs that a checkpoint serves, which are those that an operator states or else its own, and
the tokens by which it is told a language, such as >>fra<< or __fr__."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from dragoman.catalog.languages import (
    best_match,
    codes_by_tag,
    parse_pairs,
    same_script,
    standard_tag,
)
from dragoman.errors import LoadError, brief

STATE_THEM = 'State its pairs in the config file, as in pairs: {MODEL: ["de:en"]}'
_MOST_PAIRS = 50_000  # NLLB's 202 languages make 40,602

Pairs = Sequence[tuple[str, str]]
_NAMES_LISTED = 60


class StatedLanguages(NamedTuple):
    """What an operator or the catalogue says of a model, in standard tags."""

    pairs: Pairs  # empty leaves them to the checkpoint
    target_tokens: Mapping[str, str]  # by target, as the vocabulary writes them


def parse_stated(pairs: Iterable[str], target_tokens: Mapping[str, str]) -> StatedLanguages:
    tokens = {}
    for target, token in target_tokens.items():
        if (tag := standard_tag(target)) is None:
            raise LoadError(f"a target token's key must be a language tag; got {brief(target)}")
        tokens[tag] = token
    return StatedLanguages(parse_pairs(pairs), tokens)


def pairs_between(sources: Collection[str], targets: Collection[str]) -> Pairs:
    """Every source with every other target, unless that makes too many to list and to route.

    MADLAD-400 would have 200,000. Such a model offers each language with English, and every pair
    of the widely written languages, which are those with two-letter codes.
    """
    if len(sources) * len(targets) <= _MOST_PAIRS:
        return [(source, target) for source in sources for target in targets if source != target]
    common = [target for target in targets if _is_widely_written(target)]
    english = ["en"] if "en" in targets else []
    pairs = []
    for source in sources:
        reached = targets if source == "en" else common if _is_widely_written(source) else english
        pairs += [(source, target) for target in reached if source != target]
    return pairs


def _is_widely_written(tag: str) -> bool:
    return len(tag) == 2 or tag in ("fil", "sr-Cyrl", "sr-Latn", "zh-Hans", "zh-Hant")


class LanguageTokens:
    def __init__(self, folder: Path, ids: Mapping[str, int], code_of: Callable[[str], str]) -> None:
        """`ids` has each token as it is written, and `code_of` finds the language's code in one."""
        self.ids, self._folder, self._code_of = ids, folder, code_of
        written = {code_of(token): token for token in ids}
        self.by_tag = {tag: written[code] for tag, code in codes_by_tag(written).items()}

    def find(self, language: str, stated: str | None = None) -> str:
        """The language's token as it is written. A stated one is used if the model has it."""
        if stated is None:
            if tag := best_match(language, self.by_tag):
                return self.by_tag[tag]
            raise self._lacks(f"for the language {language!r}", sorted(self.by_tag))
        if stated in self.ids:
            return stated
        code = self._code_of(stated)
        if (tag := best_match(code, self.by_tag)) and same_script(code, tag):
            return self.by_tag[tag]
        raise self._lacks(f"{brief(stated)}, which was stated for {language!r}", sorted(self.ids))

    def on_both_sides(
        self, stated: StatedLanguages
    ) -> tuple[dict[tuple[str, str], list[int]], dict[str, list[int]]]:
        """A checkpoint's `prefixes` and `forced`, if each side starts with its language's token."""
        pairs = stated.pairs or pairs_between(self.by_tag, self.by_tag)
        first = {tag: [self.ids[self.find(tag)]] for tag in dict.fromkeys(s for s, _ in pairs)}
        forced = {
            tag: [self.ids[self.find(tag, stated.target_tokens.get(tag))]]
            for tag in dict.fromkeys(target for _, target in pairs)
        }
        return {pair: first[pair[0]] for pair in pairs}, forced

    def _lacks(self, wanted: str, known: list[str]) -> LoadError:
        more = f" and {len(known) - _NAMES_LISTED} more" if len(known) > _NAMES_LISTED else ""
        listed = ", ".join(known[:_NAMES_LISTED]) or "none"
        return LoadError(f"{self._folder} has no token {wanted}; it has {listed}{more}")
