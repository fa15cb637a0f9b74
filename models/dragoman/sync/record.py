"""The record of what was translated from what, and of whose each text in an output is."""

from pathlib import Path
from typing import Self


class Record:
    """Use it in a `with`, whose end saves what was written, even after an error."""

    def __init__(self, path: Path) -> None:
        """Reads it, if it exists. A damaged one raises `InvalidFile`."""
        self.path = path

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        raise NotImplementedError
