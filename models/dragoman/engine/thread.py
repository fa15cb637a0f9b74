"""Steps an engine on a thread of its own for as long as it has work."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

from dragoman.engine.engine import Engine
from dragoman.engine.work import Request, Sentence
from dragoman.errors import EngineStopped


class EngineThread:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.on_step: Callable[[int, float], None] = lambda rows, seconds: None
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="dragoman-engine")
        self._lock = threading.Lock()
        self._step_started: float | None = None  # None while it is idle
        self._death: BaseException | None = None

    def submit(self, request: Request, sentences: Sequence[Sentence]) -> None:
        with self._lock:
            self.check()
            self.engine.submit(request, sentences)
            if self._step_started is None:
                self._executor.submit(self._step_until_idle)
                self._step_started = time.perf_counter()

    def check(self, stuck_seconds: float = float("inf")) -> None:
        """Raises if the thread has died, or has been in one step for too long."""
        if self._death is not None:
            raise EngineStopped(f"the engine died of {type(self._death).__name__}") from self._death
        started = self._step_started
        if started is not None and time.perf_counter() - started > stuck_seconds:
            raise EngineStopped(f"the engine has been in one step for over {stuck_seconds:g} s")

    def _step_until_idle(self) -> None:
        try:
            while True:
                started = self._step_started = time.perf_counter()
                if rows := self.engine.step():
                    self.on_step(rows, time.perf_counter() - started)
                if self.engine.idle:
                    with self._lock:
                        if self.engine.idle:
                            self._step_started = None
                            return
        except BaseException as error:
            with self._lock:
                self._death = error
            for request in self.engine.requests():
                request.deliver(EngineStopped(f"the engine died of {type(error).__name__}"))
