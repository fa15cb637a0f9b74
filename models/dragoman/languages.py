"""Matches the languages that a caller names to the pairs that models serve."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import langcodes

from dragoman.checks import check_text
from dragoman.errors import InvalidField, UnsupportedPair, brief
from dragoman.results import Pair

_LONGEST_NAME = 64
_PAIRS_LISTED = 40


class Route(NamedTuple):
    model: str
    source: str
    target: str


class Item(NamedTuple):
    """A text that is ready for its model."""

    place: int  # in the request
    text: str
    route: Route


class Router:
    """Of the models that serve a pair, the first wins unless the caller names another."""

    def __init__(self, models: Mapping[str, Sequence[Pair]]) -> None:
        self._routes = {
            name: [Route(name, pair.source, pair.target) for pair in pairs]
            for name, pairs in models.items()
        }

    def route(
        self, texts: Sequence[str], source: str | None, target: str | None, model: str | None = None
    ) -> list[Item]:
        for text in texts:
            check_text("text", text)
        route = self._find(source, target, model)
        return [Item(place, text, route) for place, text in enumerate(texts)]

    def _find(self, source: str | None, target: str | None, model: str | None) -> Route:
        if model is not None and model not in self._routes:
            raise InvalidField(
                f"model must be one of {', '.join(self._routes)}; got {brief(model)}", "model"
            )
        served = [
            route
            for name, routes in self._routes.items()
            if model in (None, name)
            for route in routes
        ]
        routes = served
        for side, wanted in (("source", source), ("target", target)):
            if wanted is None:
                continue
            check_text(side, wanted)
            tag = best_match(wanted, dict.fromkeys(getattr(route, side) for route in routes))
            routes = [route for route in routes if getattr(route, side) == tag]
            if not routes:
                raise UnsupportedPair(
                    f"no model translates {_named(source)} to {_named(target)};"
                    f" the pairs served are {_listed(served)}",
                    side,
                )
        for side in ("target", "source"):
            if len(choices := sorted({getattr(route, side) for route in routes})) > 1:
                raise InvalidField(
                    f"{side} must be given when several fit; send one of {', '.join(choices)}", side
                )
        return routes[0]


def best_match(wanted: str, served: Collection[str]) -> str | None:
    """The most specific served tag that the wanted tag or name may fall back to."""
    if wanted in served:
        return wanted
    asked = _parse(wanted) if len(wanted) <= _LONGEST_NAME else None
    if asked is None:
        return None
    script = asked.maximize().script
    ranked = []
    for tag in served:
        offered = _parse(tag)
        if offered is None or offered.language != asked.language:
            continue
        other_script = offered.maximize().script != script
        if other_script and (asked.script or asked.territory):
            continue  # zh-Hant and zh-TW never become zh-Hans
        other_territory = offered.territory != asked.territory
        ranked.append((other_script, other_territory, offered.territory is not None, tag))
    return min(ranked)[-1] if ranked else None


@lru_cache(maxsize=1024)
def _parse(name: str) -> langcodes.Language | None:
    name = name.strip()
    try:
        valid = langcodes.tag_is_valid(name)
        language = langcodes.Language.get(name) if valid else langcodes.find(name)
    except (LookupError, ValueError):
        return None
    return language.prefer_macrolanguage() if language.language else None


def _named(language: str | None) -> str:
    return "any language" if language is None else brief(language)


def _listed(routes: Sequence[Route]) -> str:
    pairs = list(dict.fromkeys(f"{route.source} to {route.target}" for route in routes))
    more = f" and {len(pairs) - _PAIRS_LISTED} more" if len(pairs) > _PAIRS_LISTED else ""
    return ", ".join(pairs[:_PAIRS_LISTED]) + more
