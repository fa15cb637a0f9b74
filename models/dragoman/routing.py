"""Finds the model and the pair for each text of a request."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from dragoman.checks import check_text
from dragoman.errors import InvalidField, UnsupportedPair, brief
from dragoman.items import Item, Route
from dragoman.languages import best_match
from dragoman.options import Options
from dragoman.results import Pair
from dragoman.text.detection import detect

_PAIRS_LISTED = 40


def is_auto(source: str | None) -> bool:
    return isinstance(source, str) and source.lower() == "auto"


class Router:
    """Of the models that serve a pair, the first wins unless the caller names another."""

    def __init__(self, models: Mapping[str, Sequence[Pair]]) -> None:
        self._routes: dict[str | None, list[Route]] = {
            name: [Route(name, pair.source, pair.target) for pair in pairs]
            for name, pairs in models.items()
        }
        self._routes[None] = [route for routes in self._routes.values() for route in routes]
        # A multilingual model has tens of thousands of routes.
        self._find = lru_cache(1024)(lambda model, *pair: _find(self._routes[model], *pair))

    def route(
        self,
        texts: Sequence[str],
        options: Options,
        source: str | None,
        target: str | None,
        model: str | None = None,
    ) -> list[Item]:
        """A route whose source is its target leaves the text as it is."""
        for text in texts:
            check_text("text", text)
        if options.target_prefix and len(texts) > 1:
            raise InvalidField(
                f"target_prefix is for one sentence; got {len(texts)} texts", "target_prefix"
            )
        for field, value in (("source", source), ("target", target), ("model", model)):
            if value is not None:
                check_text(field, value)
        if model not in self._routes:
            names = ", ".join(filter(None, self._routes))
            raise InvalidField(f"model must be one of {names}; got {brief(model)}", "model")
        served = self._routes[model]
        if not is_auto(source):
            route = self._find(model, source, target)
            return [Item(place, text, route) for place, text in enumerate(texts)]
        target = _target(served, target)
        sources = dict.fromkeys(route.source for route in served if route.target == target)
        items = []
        for place, text in enumerate(texts):
            language, chance = detect(text, options, sources, target)
            try:
                route = self._find(model, language, target)
            except UnsupportedPair as error:
                message = f"text {place} was detected as {language!r}, and {error.message}"
                raise UnsupportedPair(message, "source") from None
            items.append(Item(place, text, route, confidence=chance))
        return items


def to_score(items: Sequence[Item], translations: str | Sequence[str]) -> list[Item]:
    translations = [translations] if isinstance(translations, str) else translations
    if len(translations) != len(items):
        raise InvalidField(
            f"translation must hold one string for each of the {len(items)} texts;"
            f" got {len(translations)}",
            "translation",
        )
    for item, translation in zip(items, translations, strict=True):
        check_text("translation", translation)
        if item.route.source == item.route.target:
            raise UnsupportedPair(f"no model scores {item.route.source} against itself", "target")
    return [item._replace(translation=each) for item, each in zip(items, translations, strict=True)]


def _target(served: Sequence[Route], wanted: str | None) -> str:
    if wanted is None:
        return _only(served, "target")
    tags = [*(route.target for route in served), *(route.source for route in served)]
    if tag := best_match(wanted, dict.fromkeys(tags)):
        return tag
    raise _unsupported(served, None, wanted, "target")


def _find(served: Sequence[Route], source: str | None, target: str | None) -> Route:
    routes = served
    for side, wanted in (("source", source), ("target", target)):
        if wanted is None:
            continue
        tag = best_match(wanted, dict.fromkeys(getattr(route, side) for route in routes))
        routes = [route for route in routes if getattr(route, side) == tag]
        if not routes:
            if unchanged := _unchanged(served, source, target):
                return unchanged
            raise _unsupported(served, source, target, side)
    _only(routes, "target"), _only(routes, "source")
    return routes[0]


def _unchanged(served: Sequence[Route], source: str | None, target: str | None) -> Route | None:
    """The route for text that is in its target language already, if a model knows that language."""
    models = {tag: route.model for route in reversed(served) for tag in route[1:]}
    if not isinstance(source, str) or not isinstance(target, str):
        return None
    tag = best_match(source, models)
    return Route(models[tag], tag, tag) if tag and tag == best_match(target, models) else None


def _only(routes: Sequence[Route], side: str) -> str:
    choices: list[str] = sorted({getattr(route, side) for route in routes})
    if len(choices) > 1:
        raise InvalidField(
            f"{side} must be given when several fit; send one of {', '.join(choices)}", side
        )
    return choices[0]


def _unsupported(
    served: Sequence[Route], source: str | None, target: str | None, field: str
) -> UnsupportedPair:
    pairs = list(dict.fromkeys(f"{route.source} to {route.target}" for route in served))
    more = f" and {len(pairs) - _PAIRS_LISTED} more" if len(pairs) > _PAIRS_LISTED else ""
    names = ["any language" if name is None else brief(name) for name in (source, target)]
    return UnsupportedPair(
        f"no model translates {' to '.join(names)};"
        f" the pairs served are {', '.join(pairs[:_PAIRS_LISTED])}{more}",
        field,
    )
