"""Gathers the command line's input into batches as it arrives."""

import queue
import threading
from collections.abc import Iterable, Iterator

from dragoman.io.lines import BATCH_CHARACTERS, BATCH_TEXTS, InputText


def batches(texts: Iterable[InputText]) -> Iterator[list[InputText]]:
    """Each holds what has arrived so far, so a slow pipe or a person gets each line's answer."""
    arrived: queue.SimpleQueue[InputText | Exception | None] = queue.SimpleQueue()
    room = threading.Semaphore(BATCH_TEXTS)

    def weight(text: InputText) -> int:
        return min(BATCH_TEXTS // 2, 1 + len(text.text) * BATCH_TEXTS // BATCH_CHARACTERS // 2)

    def read() -> None:
        try:
            for text in texts:
                for _ in range(weight(text)):
                    room.acquire()
                arrived.put(text)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        found = [arrived.get()]
        found += [arrived.get() for _ in range(arrived.qsize())]
        if batch := [each for each in found if isinstance(each, InputText)]:
            room.release(sum(map(weight, batch)))
            yield batch
        if isinstance(found[-1], Exception):
            raise found[-1]
        if found[-1] is None:
            return
