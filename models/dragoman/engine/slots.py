"""Hands out runs of cache slots."""

import bisect


class SlotAllocator:
    """Best fit, so that a lightly loaded engine touches only the start of its cache."""

    def __init__(self, slots: int) -> None:
        self.free = slots
        # The free runs, which are never adjacent.
        self._by_size = [(slots, 0)]  # each with its start, in order
        self._end_of, self._start_of = {0: slots}, {slots: 0}

    def take(self, count: int) -> int | None:
        """The start of a run of `count` slots, or None if no run is that long."""
        index = bisect.bisect_left(self._by_size, (count, 0))
        if index == len(self._by_size):
            return None
        size, start = self._by_size.pop(index)
        del self._start_of[self._end_of.pop(start)]
        if size > count:
            self._add(start + count, start + size)
        self.free -= count
        return start

    def give_back(self, start: int, count: int) -> None:
        end = start + count
        if (later_end := self._end_of.get(end)) is not None:
            self._remove(end, later_end)
            end = later_end
        if (earlier_start := self._start_of.get(start)) is not None:
            self._remove(earlier_start, start)
            start = earlier_start
        self._add(start, end)
        self.free += count

    def _add(self, start: int, end: int) -> None:
        bisect.insort(self._by_size, (end - start, start))
        self._end_of[start], self._start_of[end] = end, start

    def _remove(self, start: int, end: int) -> None:
        del self._by_size[bisect.bisect_left(self._by_size, (end - start, start))]
        del self._end_of[start], self._start_of[end]
