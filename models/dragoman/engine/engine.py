"""The step loop. Sentences of any strategy share each step, and join and leave between steps."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from dragoman.engine.runners.runner import GraphFailed, Runner
from dragoman.engine.scheduler import Scheduler
from dragoman.engine.work import Request, Sentence
from dragoman.options import MAX_WIDTH

logger = logging.getLogger("dragoman")

_STEPS_BEFORE_GROWING = 1000


class Engine:
    """`submit` may be called from any thread. One thread at a time owns `step`."""

    def __init__(self, runner: Runner, *, is_batch: bool = False) -> None:
        self.is_batch = is_batch  # it steps only in the time that the other engines leave
        self.model = runner.model
        self.scheduler = Scheduler(runner.budget)
        self.on_step: Callable[[int, float], None] = lambda rows, seconds: None
        self.failure: Exception | None = None  # that it could not recover from
        self.fallback = runner.fallback  # why the GPU's fast path was given up, if it was
        self.steps_taken = 0  # by the last call of `step`
        self._runner = runner
        self._sound_steps = 0  # since the budget last changed
        self._arrivals: deque[tuple[Request, Sequence[Sentence]]] = deque()

    @property
    def idle(self) -> bool:
        return not self._arrivals and self.scheduler.idle

    def submit(self, request: Request, sentences: Sequence[Sentence]) -> None:
        # The kernels trust lengths and ids, so this is the last place to check them.
        config, longest = self.model.config, self.model.config.max_length
        source_tokens, target_tokens, slots = set[int](), set[int](), self.scheduler.budget.slots
        for sentence in sentences:
            source, search = sentence.source, sentence.search
            if not (0 < len(source) <= longest and 0 < search.max_tokens <= longest):
                lengths = f"{len(source)} and {search.max_tokens}"
                raise ValueError(f"lengths {lengths} must be 1 to {longest}")
            if len(named := search.named_tokens) > slots:
                raise ValueError(f"a search names {len(named)} tokens, which is too many")
            source_tokens.update(source)
            target_tokens.update(named)
        for tokens, size in (
            (source_tokens, config.source_vocabulary),
            (target_tokens, config.vocabulary),
        ):
            if tokens and (min(tokens) < 0 or max(tokens) >= size):
                raise ValueError(f"a token lies outside the vocabulary of {size}")
        self._arrivals.append((request, sentences))

    def requests(self) -> set[Request]:
        return self.scheduler.requests() | {request for request, _ in self._arrivals}

    def step(self) -> int:
        """Admits sentences, runs the model, and delivers those that are over.

        On a CPU that is one step, and on a card a short burst of them. Returns their rows in all.
        """
        scheduler, self.steps_taken = self.scheduler, 0
        while self._arrivals:
            scheduler.enqueue(*self._arrivals.popleft())
        for sentence in [s for s, request in scheduler.running.items() if request.cancelled]:
            self._retire(sentence)
        admitted = scheduler.admit()
        running = list(scheduler.running)
        if not running:
            return 0
        try:
            if admitted:
                self._runner.encode(admitted)
            self.steps_taken, rows, over = self._runner.advance(running)
        except Exception as error:
            self._recover(running, error)
            return 0
        self._grow_back()
        for sentence in over:
            self._retire(sentence).deliver(sentence)
        return rows

    def step_alone(self, may_go_on: Callable[[], bool]) -> int:
        """Call it after a step of one row. That row may take more, at less cost, for as long as
        nothing else needs the engine. Returns how many it took."""
        if len(self.scheduler.running) != 1 or self.scheduler.waiting:
            return 0
        [(sentence, request)], arrivals = self.scheduler.running.items(), self._arrivals
        try:
            steps = self._runner.advance_alone(
                sentence, lambda: not (arrivals or request.cancelled) and may_go_on()
            )
        except Exception as error:
            self._recover([sentence], error)
            return 0
        if not sentence.search.live:
            self._retire(sentence).deliver(sentence)
        return steps

    def _retire(self, sentence: Sentence) -> Request:
        self._runner.forget(sentence)
        return self.scheduler.retire(sentence)

    def _recover(self, running: Sequence[Sentence], error: Exception) -> None:
        """Starts the step's sentences again: on the eager path, in a smaller batch, or in halves.

        The half that fails is halved again, until one sentence is left to take the blame.
        """
        if isinstance(error, torch.AcceleratorError):  # the device is lost to this process
            raise error
        shrunk = isinstance(error, torch.OutOfMemoryError | MemoryError) and self._shrink(running)
        suspects = [(sentence, self._retire(sentence)) for sentence in running]
        if isinstance(error, GraphFailed):
            self._runner = self._runner.without_graphs(error)
            self.fallback, self.scheduler.budget = self._runner.fallback, self._runner.budget
        is_explained = shrunk or isinstance(error, GraphFailed)
        if len(suspects) == 1 and self.scheduler.is_isolating and not is_explained:
            suspects[0][1].cancelled = True
            suspects[0][1].deliver(error)
            return
        for sentence, request in suspects:
            sentence.search.restart()
            sentence.attention = sentence.attention and []
            if is_explained:
                self.scheduler.enqueue(request, [sentence])
        middle = len(suspects) // 2
        for half in () if is_explained else filter(None, (suspects[middle:], suspects[:middle])):
            self.scheduler.isolate(half)

    def _grow_back(self) -> None:
        """What took the memory may have gone. If it has not, the batch shrinks again."""
        self._sound_steps += 1
        budget, whole = self.scheduler.budget, self._runner.budget
        if budget is not whole and self._sound_steps >= _STEPS_BEFORE_GROWING:
            self._sound_steps = 0
            tokens = min(whole.encoder_tokens, 2 * budget.encoder_tokens)
            larger = replace(budget, rows=2 * budget.rows, encoder_tokens=tokens)
            self.scheduler.budget = whole if larger.rows >= whole.rows else larger

    def _shrink(self, running: Sequence[Sentence]) -> bool:
        budget = self.scheduler.budget
        rows = min(budget.rows, sum(each.search.width for each in running))
        self.scheduler.budget = smaller = replace(
            budget,
            rows=max(MAX_WIDTH, rows // 2),
            encoder_tokens=max(self.model.config.max_length, budget.encoder_tokens // 2),
            group_rows=0,
            standby_rows=0,
        )
        self._sound_steps = 0
        logger.warning("Out of memory; the batch is now %d rows at most.", smaller.rows)
        return smaller != budget
