"""Hands out runs of cache slots."""

import bisect


class SlotAllocator:
    """First fit, so that a lightly loaded engine touches only the start of its cache."""

    def __init__(self, slots: int) -> None:
        self._free = [(0, slots)]  # (start, end), in order, never adjacent

    @property
    def free(self) -> int:
        return sum(end - start for start, end in self._free)

    def take(self, count: int) -> int | None:
        """The start of a run of `count` slots, or None if no run is that long."""
        for index, (start, end) in enumerate(self._free):
            if end - start >= count:
                self._free[index : index + 1] = [(start + count, end)] * (start + count < end)
                return start
        return None

    def give_back(self, start: int, count: int) -> None:
        end = start + count
        index = bisect.bisect(self._free, (start, end))
        if index < len(self._free) and self._free[index][0] == end:
            end = self._free.pop(index)[1]
        if index and self._free[index - 1][1] == start:
            index -= 1
            start = self._free.pop(index)[0]
        self._free.insert(index, (start, end))
