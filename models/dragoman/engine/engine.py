"""The step loop. Sentences of any strategy share each step, and join and leave between steps."""

from collections import deque
from collections.abc import Collection, Sequence

import torch

from dragoman.engine.runner import Runner
from dragoman.engine.scheduler import Budget, Scheduler
from dragoman.engine.work import Request, Sentence
from dragoman.nn.transformer import Transformer
from dragoman.options import MAX_WIDTH
from dragoman.runtime import Runtime
from dragoman.search.driver import sampling_offers, selection_for


class Engine:
    """`submit` may be called from any thread. One thread at a time owns `step`."""

    def __init__(
        self, model: Transformer, runtime: Runtime, *, start_token: int, suppressed: Collection[int]
    ) -> None:
        longest = model.config.max_length
        slots = (runtime.cache_megabytes << 20) // model.slot_bytes
        budget = Budget(
            rows=runtime.batch_rows,
            slots=max(slots, longest * (1 + MAX_WIDTH)),
            encoder_tokens=longest,
        )
        self.scheduler = Scheduler(budget)
        self.model = model
        self._runner = Runner(model, budget, start_token)
        self._suppressed = torch.tensor(sorted(suppressed), dtype=torch.int32)
        self._arrivals: deque[tuple[Request, Sequence[Sentence]]] = deque()

    @property
    def idle(self) -> bool:
        return not self._arrivals and self.scheduler.idle

    def submit(self, request: Request, sentences: Sequence[Sentence]) -> None:
        # The kernels trust lengths and ids, so this is the last place to check them.
        longest, vocabulary = self.model.config.max_length, self.model.config.source_vocabulary
        for sentence in sentences:
            source, max_tokens = sentence.source, sentence.search.max_tokens
            if not (0 < len(source) <= longest and 0 < max_tokens <= longest):
                raise ValueError(f"lengths {len(source)} and {max_tokens} must be 1 to {longest}")
            if min(source) < 0 or max(source) >= vocabulary:
                raise ValueError(f"a source token lies outside the vocabulary of {vocabulary}")
        self._arrivals.append((request, sentences))

    def step(self) -> int:
        """Gives every live hypothesis one more token, and returns how many there were."""
        scheduler = self.scheduler
        while self._arrivals:
            scheduler.enqueue(*self._arrivals.popleft())
        for sentence in [s for s, request in scheduler.running.items() if request.cancelled]:
            scheduler.retire(sentence)
        admitted = scheduler.admit()
        running = list(scheduler.running)
        if not running:
            return 0
        try:
            rows = self._advance(admitted, running)
        except Exception as error:
            self._isolate(running, error)
            return 0
        for sentence in running:
            if not sentence.search.live:
                scheduler.retire(sentence).deliver(sentence)
        return rows

    def _isolate(self, running: Sequence[Sentence], error: Exception) -> None:
        """Nothing says which sentence broke a step, so each starts again by itself."""
        for sentence in running:
            request = self.scheduler.retire(sentence)
            if sentence.alone:
                request.cancelled = True
                request.deliver(error)
                continue
            sentence.alone = True
            sentence.search.restart()
            sentence.attention = sentence.attention and []
            self.scheduler.enqueue(request, [sentence])

    def requests(self) -> set[Request]:
        return self.scheduler.requests() | {request for request, _ in self._arrivals}

    def _advance(self, admitted: Sequence[Sentence], running: Sequence[Sentence]) -> int:
        if admitted:
            self._runner.encode(admitted)
        states = self._runner.decode(running)
        searches = [sentence.search for sentence in running]
        output, selection = self.model.decoder.output, selection_for(searches, self._suppressed)
        selected = output.select(states, selection)
        tokens, log_probs = selected[0].tolist(), selected[1].tolist()
        end = 0
        for search in searches:
            start, end = end, end + len(search.live)
            if search.recorder and not search.recorder.truncated and start in selection.draws:
                own = selection.of_rows(range(start, end))
                search.recorder.offers = sampling_offers(output.logits(states[start:end]), own)
            search.advance(tokens[start:end], log_probs[start:end])
        return end
