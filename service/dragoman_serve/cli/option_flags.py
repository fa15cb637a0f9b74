"""A flag for each option of a request."""

import argparse
import json
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from dragoman_serve.schemas import OptionFields


def add_option_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the request's options")
    for name, field in OptionFields.model_fields.items():
        kind, description = get_args(field.annotation)[0], field.description
        reading: dict[str, Any]
        if get_origin(kind) is Literal:
            reading = {"choices": get_args(kind)}
        elif get_origin(kind) is list:
            reading = {"choices": get_args(get_args(kind)[0]), "action": "append"}
        elif get_origin(kind) is dict:
            reading = {"type": _json_object, "metavar": "JSON_OR_FILE"}
        else:
            reading = {"type": kind, "metavar": {int: "N", float: "X", str: "TEXT"}[kind]}
        group.add_argument("--" + name.replace("_", "-"), help=description, **reading)


def option_fields(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in OptionFields.model_fields}


def _json_object(value: str) -> object:
    try:
        return json.loads(value if value.lstrip().startswith("{") else Path(value).read_bytes())
    except (OSError, ValueError) as error:
        raise argparse.ArgumentTypeError(
            f'give a JSON object such as {{"cart": "Korb"}}, or a file that holds one: {error}'
        ) from None
