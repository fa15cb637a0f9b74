"""The details that a request asks for, from the search that gave a sentence its translation."""

from typing import Any

from dragoman.details import Alignment, TokenScore
from dragoman.search.hypothesis import Finished
from dragoman.text.model import Answer, Model, Tokenizer


def label(tokenizer: Tokenizer, token: int) -> str:
    return tokenizer.specials.get(token) or tokenizer.piece(token)


def explain(model: Model, answer: Answer, found: Finished) -> dict[str, Any]:
    """Fields of `SentenceTranslation`."""
    asked, path = answer.attempt.options.include, found.last.path()
    details: dict[str, Any] = {}
    if "tokens" in asked:
        totals = [0.0, *(node.log_prob for node in path)]
        details["tokens"] = [
            TokenScore(label(model.target_tokenizer, node.token), node.log_prob - before)
            for node, before in zip(path, totals, strict=False)
        ]
    if "alignment" in asked and answer.attention is not None:
        details["alignment"] = Alignment(
            [label(model.tokenizer, token) for token in answer.attempt.source],
            [
                step[node.row].astype(float).round(7).tolist()
                for node, step in zip(path, answer.attention, strict=False)
            ],
        )
    if answer.recorder is not None:
        details["trace"] = answer.recorder.trace(found, lambda t: label(model.target_tokenizer, t))
    return details
