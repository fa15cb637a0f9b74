"""A flag for each option of a request."""

import argparse
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from dragoman.errors import InvalidUnicode
from dragoman.options import CheckedGlossary
from dragoman.options.fields import OPTION_FIELDS


class _RunGlossary(CheckedGlossary):
    """A resumed run knows its options by their repr, so this one's follows from its entries."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        super().__init__(entries)
        self.digest = hashlib.sha256(json.dumps(entries).encode()).hexdigest()

    def __repr__(self) -> str:
        return f"<glossary {self.digest}>"


class GlossaryFlag:
    def __init__(self, value: str) -> None:
        self._name, self._content, self._inline = value, b"", None
        self._read: dict[str, _RunGlossary] = {}  # by digest
        try:
            if value.lstrip().startswith("{"):
                self._inline = json.loads(value)
            else:
                self._content = Path(value).read_bytes()  # a pipe can be read only once
        except (OSError, ValueError, RecursionError) as error:
            raise argparse.ArgumentTypeError(
                f'give a JSON object such as {{"cart": "Korb"}}, or a CSV, TSV or JSON file:'
                f" {error}"
            ) from None

    def read(self, source: str | None, target: str | None, encoding: str | None) -> CheckedGlossary:
        """Targets whose entries are the same get one glossary, which is compiled once."""
        entries = (
            self._from_file(source, target, encoding) if self._inline is None else self._inline
        )
        glossary = _RunGlossary(entries)
        return self._read.setdefault(glossary.digest, glossary)

    def _from_file(
        self, source: str | None, target: str | None, encoding: str | None
    ) -> dict[str, str]:
        from dragoman.glossaries.reading import read_glossary

        try:
            return read_glossary(
                self._content, self._name, source=source, target=target, encoding=encoding
            )
        except InvalidUnicode as error:
            raise InvalidUnicode(f"{error} (the flag is --glossary-encoding)") from None


def add_option_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the request's options")
    for field in OPTION_FIELDS:
        kind = field.json_type
        reading: dict[str, Any]
        if get_origin(kind) is Literal:
            reading = {"choices": get_args(kind)}
        elif get_origin(kind) is list:
            reading = {"choices": get_args(get_args(kind)[0]), "action": "append"}
        elif field.name == "glossary":
            reading = {"type": GlossaryFlag, "metavar": "JSON_OR_FILE"}
        else:
            reading = {"type": kind, "metavar": {int: "N", float: "X", str: "TEXT"}[kind]}
        group.add_argument("--" + field.name.replace("_", "-"), help=field.description, **reading)
    group.add_argument(
        "--glossary-encoding",
        metavar="NAME",
        help="of a glossary file (CSV, TSV or JSON) with no byte order mark. Default: utf-8.",
    )


def option_fields(arguments: argparse.Namespace, target: str | None) -> dict[str, Any]:
    """The target chooses the column of a glossary file."""
    fields = {field.name: getattr(arguments, field.name) for field in OPTION_FIELDS}
    if arguments.glossary:
        fields["glossary"] = arguments.glossary.read(
            arguments.source, target, arguments.glossary_encoding
        )
    return fields
