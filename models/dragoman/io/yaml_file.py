"""Reads the YAML files that people write: configs and recipes."""

import re
from pathlib import Path

import yaml

from dragoman.errors import InvalidField

# In an editor these look like the plain spaces that YAML needs, in an indent or after a mark.
_FALSE_SPACE = re.compile(r"(?:^ *|[:-])([\t\u00a0\u202f\u3000])")


def read_yaml(path: Path, kind: str) -> object:
    try:
        return yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        cause = _false_space(error) or " ".join(str(error).split())
        raise InvalidField(f"the {kind} {path} cannot be read: {cause}") from None


def _false_space(error: Exception) -> str | None:
    """The parser may stumble only on the line after it."""
    mark = error.problem_mark if isinstance(error, yaml.MarkedYAMLError) else None
    if mark is None or not mark.buffer:
        return None
    lines = list(enumerate(mark.buffer.splitlines(), 1))
    for number, line in lines[max(0, mark.line - 1) : mark.line + 1]:
        if found := _FALSE_SPACE.search(line):
            name = "a tab" if found[1] == "\t" else f"the special space U+{ord(found[1]):04X}"
            return f"line {number} has {name} where YAML needs plain spaces"
    return None
