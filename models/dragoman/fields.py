"""Turns the flat fields of an HTTP request or a command line into `Options`."""

from collections.abc import Mapping
from typing import Any

from dragoman.checks import check_choice
from dragoman.errors import InvalidField
from dragoman.options import Beam, Greedy, Options, Sampling, Strategy

_STRATEGIES = {"greedy": Greedy, "beam": Beam, "sampling": Sampling}
# A field that belongs to one strategy: that strategy, and its own name for the field.
_OWNERS = {
    "beam_size": ("beam", "size"),
    "temperature": ("sampling", "temperature"),
    "top_k": ("sampling", "top_k"),
    "top_p": ("sampling", "top_p"),
    "seed": ("sampling", "seed"),
}


def options_from_fields(fields: Mapping[str, Any]) -> Options:
    """A field that is None counts as left out."""
    given = {name: value for name, value in fields.items() if value is not None}
    strategy = given.pop("strategy", "beam")
    check_choice("strategy", strategy, _STRATEGIES)
    arguments = {}
    for name, (owner, argument) in _OWNERS.items():
        if name not in given:
            continue
        if owner != strategy:
            raise InvalidField(
                f"{name} belongs to the {owner} strategy, and the strategy is {strategy!r};"
                f" set strategy to {owner!r}, or leave {name} out",
                name,
            )
        arguments[argument] = given.pop(name)
    return Options(strategy=_STRATEGIES[strategy](**arguments), **given)


def strategy_name(strategy: Strategy) -> str:
    return next(name for name, kind in _STRATEGIES.items() if isinstance(strategy, kind))


def strategy_fields(strategy: Strategy) -> dict[str, Any]:
    """The fields that ask for this strategy."""
    name = strategy_name(strategy)
    own = {field: argument for field, (owner, argument) in _OWNERS.items() if owner == name}
    return {"strategy": name} | {field: getattr(strategy, own[field]) for field in own}
