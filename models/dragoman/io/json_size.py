"""Counts the values of JSON without parsing it, which would take many times its size in memory."""

import itertools
import re
from collections.abc import Iterator

# From one comma or opening bracket to the next that is not in a string.
_VALUE = r'(?s)(?:[^"\[{,]++|"(?:[^"\\]++|\\.)*+"?)*+(?:[\[{,]|\Z)'


def has_more_json_values(content: bytes | str, most: int) -> bool:
    values: Iterator[object]
    if isinstance(content, str):
        values = re.finditer(_VALUE, content)
    else:
        values = re.finditer(_VALUE.encode(), content)
    return any(itertools.islice(values, most + 1, None))
