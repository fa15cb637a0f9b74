"""One request's texts on their way through the model. It does no waiting of its own."""

from collections.abc import Sequence

from dragoman.errors import TooLarge
from dragoman.languages import Item
from dragoman.options import Options
from dragoman.results import Alternative, Translation, TranslationWarning, WarningCode
from dragoman.search.hypothesis import Finished
from dragoman.text.model import Attempt, Model


class Job:
    def __init__(self, model: Model, items: Sequence[Item], options: Options) -> None:
        self._model, self._items, self._options = model, items, options
        self._attempts = {item.place: self._attempt(item) for item in items if item.text.strip()}
        self._answers: dict[Attempt, list[Finished]] = {}

    def start(self) -> list[Attempt]:
        return list(self._attempts.values())

    def accept(self, attempt: Attempt, answer: list[Finished]) -> list[Attempt]:
        self._answers[attempt] = answer
        return []

    def results(self) -> list[Translation]:
        return [self._result(item) for item in self._items]

    def _attempt(self, item: Item) -> Attempt:
        model, options = self._model, self._options
        tokens = model.tokenizer.encode(item.text)
        source = [*model.prefixes[item.route[1:]], *tokens, model.end_token]
        if len(source) > model.max_length:
            raise TooLarge(
                f"the model takes {model.max_length} tokens, and text {item.place} has"
                f" {len(source)}; split it",
                "text",
            )
        cap = options.token_cap(len(tokens))
        return Attempt(
            source=source,
            options=options,
            max_tokens=min(cap, model.max_length),
            place=(item.place, 0),
        )

    def _result(self, item: Item) -> Translation:
        tokenizer, warnings = self._model.tokenizer, []
        found = [
            Alternative(text=item.text, score=None, log_prob=None, length=0, finish_reason="eos")
        ]
        if attempt := self._attempts.get(item.place):
            answer = self._answers[attempt]
            found = [
                Alternative(
                    text=tokenizer.decode(each.tokens()),
                    score=each.score,
                    log_prob=each.log_prob,
                    length=each.length,
                    finish_reason=each.finish_reason,
                )
                for each in answer
            ]
            if tokenizer.unknown in answer[0].tokens():
                message = "a character that the model cannot write was left out"
                warnings.append(TranslationWarning(WarningCode.UNKNOWN_TOKEN_DROPPED, message))
        return Translation(
            **vars(found[0]),
            **item.route._asdict(),
            alternatives=found[1:],
            warnings=warnings,
            seed=self._options.seed,
        )
