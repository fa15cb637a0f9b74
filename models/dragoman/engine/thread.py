"""Steps the engines that have work, in turn, on one thread of their own."""

import logging
import threading
import time
import weakref
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from dragoman.engine.engine import Engine
from dragoman.engine.work import Request, Sentence
from dragoman.errors import EngineStopped

logger = logging.getLogger("dragoman")

_KEPT_WARM = 2  # idle engines that keep their scratch memory: both legs of one route
# While interactive work runs with no queue, it gets this many times as long as batch work. While it
# has a queue, batch work gets nothing.
_INTERACTIVE_FOR_BATCH_TIME = 4


class EngineThread:
    """Busy engines split the rows and the cache evenly, so together they keep to one's budget."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="dragoman-engine")
        self._lock = threading.Lock()
        self._busy: list[Engine] = []
        self._warm: list[weakref.ref[Engine]] = []  # the last to fall idle comes last
        self._step_started: float | None = None  # None while it is idle
        self._owed = 0.0  # seconds of interactive steps before the next batch step
        self._death: BaseException | None = None
        self._closed: EngineStopped | None = None

    def submit(self, engine: Engine, request: Request, sentences: Sequence[Sentence]) -> None:
        with self._lock:
            self.check()
            if (failure := self._closed or engine.failure) is not None:
                raise _stopped(failure)
            engine.submit(request, sentences)
            if engine not in self._busy:
                self._busy.append(engine)
            if self._step_started is None:
                self._executor.submit(self._step_until_idle)
                self._step_started = time.perf_counter()

    def check(self, stuck_seconds: float = float("inf")) -> None:
        """Raises if the thread has died, or has been in one step for too long."""
        if self._death is not None:
            raise _stopped(self._death) from self._death
        started = self._step_started
        if started is not None and time.perf_counter() - started > stuck_seconds:
            raise EngineStopped(f"the engine has been in one step for over {stuck_seconds:g} s")

    def close(self) -> None:
        """Fails what is running, and returns once the thread has let go of every engine."""
        with self._lock:
            self._closed = EngineStopped("the translator was closed")
            for engine in self._busy:
                engine.failure = self._closed
        self._executor.shutdown()

    def _step_until_idle(self) -> None:
        try:
            while engines := self._busy_engines():
                self._take_turns(engines)
        except BaseException as error:
            with self._lock:
                self._death = error
            for engine in self._busy:
                _fail_requests(engine, error)

    def _take_turns(self, engines: Sequence[Engine]) -> None:
        """Steps each interactive engine once, and one batch engine if it is its turn.

        Batch rows have steps of their own, so they never lengthen a step that somebody awaits.
        """
        interactive = [engine for engine in engines if not engine.is_batch]
        for engine in interactive:
            engine.scheduler.share = 1 / len(interactive)
            self._owed -= self._step(engine) * (not engine.scheduler.waiting)
        batch = next((engine for engine in engines if engine.is_batch), None)
        if batch and (not interactive or self._owed <= 0):
            batch.scheduler.share = 1 / len(engines)
            self._owed = _INTERACTIVE_FOR_BATCH_TIME * self._step(batch)
            with self._lock:
                self._busy.append(self._busy.pop(self._busy.index(batch)))

    def _busy_engines(self) -> list[Engine]:
        with self._lock:
            for engine in [each for each in self._busy if each.idle or each.failure]:
                self._busy.remove(engine)
                if engine.failure:
                    _fail_requests(engine, engine.failure)
                else:
                    self._keep_warm(engine)
            if not self._busy:
                self._step_started = None
            return list(self._busy)

    def _keep_warm(self, engine: Engine) -> None:
        self._warm = [each for each in self._warm if each() not in (None, engine)]
        self._warm.append(weakref.ref(engine))
        if len(self._warm) > _KEPT_WARM and (cold := self._warm.pop(0)()):
            others = [*self._busy, *filter(None, (each() for each in self._warm))]
            if all(other.model is not cold.model for other in others):  # a model has two engines
                cold.model.kernels.release_scratch()

    def _step(self, engine: Engine) -> float:
        """Returns the seconds that it took."""
        started = self._step_started = time.perf_counter()
        try:
            rows = engine.step()
            steps, seconds = engine.steps_taken, time.perf_counter() - started
            for _ in range(steps):
                engine.on_step(rows // steps, seconds / steps)
            if rows == 1:
                self._step_alone(engine)
        except torch.AcceleratorError:  # the device is lost to every model
            raise
        except Exception as error:
            logger.exception("a model's engine died; the other models go on")
            engine.failure = error.with_traceback(None)
        return time.perf_counter() - started

    def _step_alone(self, engine: Engine) -> None:
        def may_go_on() -> bool:
            self._step_started = time.perf_counter()
            return len(self._busy) == 1 and not engine.failure

        started = time.perf_counter()
        steps = engine.step_alone(may_go_on)
        seconds = time.perf_counter() - started
        for _ in range(steps):
            engine.on_step(1, seconds / steps)


def _fail_requests(engine: Engine, cause: BaseException) -> None:
    for request in engine.requests():
        request.deliver(_stopped(cause))


def _stopped(cause: BaseException) -> EngineStopped:
    is_ours = isinstance(cause, EngineStopped)
    return EngineStopped(str(cause) if is_ours else f"the engine died of {type(cause).__name__}")
