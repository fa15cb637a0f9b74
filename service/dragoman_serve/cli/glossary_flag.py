"""The value of --glossary: a JSON object, or a file that is read once for the whole run."""

import argparse
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from dragoman.errors import InvalidUnicode
from dragoman.options import CheckedGlossary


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
