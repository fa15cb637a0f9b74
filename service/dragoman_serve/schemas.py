"""The HTTP bodies, as the OpenAPI document shows them.

These models check types. Ranges are the library's rules, and are stated here only as documentation.
"""

import difflib
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from dragoman.errors import ErrorCode, InvalidField, brief
from dragoman.fields import options_from_fields
from dragoman.options import MAX_WIDTH, Detail, Format, Options, PenaltyStyle, Splitting
from dragoman.results import ModelInfo, Score, Translation
from dragoman_serve.settings import Limits

Body = TypeVar("Body", bound=BaseModel)


def _optional(description: str, **schema: Any) -> Any:
    return Field(default=None, description=description, json_schema_extra=schema)


class OptionFields(BaseModel):
    """A request's options. `dragoman translate` makes a flag of each."""

    model_config = ConfigDict(extra="forbid", strict=True)

    strategy: Literal["greedy", "beam", "sampling"] | None = _optional("Default: beam.")
    beam_size: int | None = _optional("Beam only. Default: 4.", minimum=1, maximum=MAX_WIDTH)
    length_penalty: float | None = _optional("The exponent α. Default: 1.", minimum=0)
    length_penalty_style: PenaltyStyle | None = _optional(
        "average (the default) divides the log-probability by n^α, and gnmt by ((5+n)/6)^α."
    )
    temperature: float | None = _optional("Sampling only. Default: 1.", exclusiveMinimum=0)
    top_k: int | None = _optional("Sampling only. Default: 0, which is off.", minimum=0)
    top_p: float | None = _optional("Sampling only. Default: 1.", exclusiveMinimum=0, maximum=1)
    seed: int | None = _optional("Sampling only. Default: drawn, and stated in the reply.")
    n_best: int | None = _optional(
        "Hypotheses to return, at most the beam's width; or independent samples. Default: 1.",
        minimum=1,
        maximum=MAX_WIDTH,
    )
    max_tokens: int | None = _optional("For each sentence. Default: from its length.", minimum=1)
    min_tokens: int | None = _optional("Tokens before a sentence may end. Default: 0.", minimum=0)
    no_repeat_ngram_size: int | None = _optional(
        "No run of this many tokens occurs twice in a sentence. Default: 0, which is off.",
        minimum=0,
    )
    format: Format | None = _optional("Default: text. raw sends the string to the model untouched.")
    split_sentences: Splitting | None = _optional(
        "all (the default) splits at line ends and punctuation, nonewlines is for hard-wrapped"
        " text, and none does not split."
    )
    glossary: dict[str, str] | None = _optional("Source terms, and what to write for each.")
    include: list[Detail] | None = _optional("Details to add to each translation.")
    target_prefix: str | None = _optional("For one sentence: its translation starts with this.")

    def options(self, limits: Limits) -> Options:
        given = {name: getattr(self, name) for name in OptionFields.model_fields}
        return options_from_fields(given | {"max_html_depth": limits.max_html_depth})


class TextFields(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    text: str | list[str] = Field(description="A string, or a list of strings.")
    source: str | None = _optional("A language tag or name, or auto. Optional when only one fits.")
    target: str | None = _optional("A language tag or name. Optional when only one fits.")
    model: str | None = _optional("Picks among the models that serve the pair.")

    @property
    def texts(self) -> list[str]:
        return [self.text] if isinstance(self.text, str) else self.text


_EXAMPLE: dict[str, Any] = {"text": "Good morning.", "source": "en", "target": "de"}


class TranslateRequest(OptionFields, TextFields):
    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})


class ScoreRequest(TextFields):
    model_config = ConfigDict(
        json_schema_extra={"examples": [_EXAMPLE | {"translation": "Guten Morgen."}]}
    )

    translation: str | list[str] = Field(description="One for each text.")
    length_penalty: float | None = _optional("As for /translate.", minimum=0)
    length_penalty_style: PenaltyStyle | None = _optional("As for /translate.")


class ExampleRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    name: Literal["ab", "negation", "cat"]
    beam_size: int = 2
    length_penalty: float = 0
    length_penalty_style: PenaltyStyle = "gnmt"
    keep_worst: bool = False
    chances: dict[str, float] = Field(default={}, description="In ab: of A, after each prefix.")


class ScoreReply(BaseModel):
    scores: list[Score]


class TranslateReply(BaseModel):
    seed: int | None
    translations: list[Translation]


class ModelsReply(BaseModel):
    models: list[ModelInfo]
    limits: Limits


class StatusReply(BaseModel):
    status: Literal["ok", "ready"]


class ErrorDetail(BaseModel):
    code: ErrorCode
    message: str
    field: str | None


class ErrorReply(BaseModel):
    error: ErrorDetail


def parse_body(body: object, kind: type[Body]) -> Body:
    if not isinstance(body, dict):
        raise InvalidField(
            f'the body must be an object such as {{"text": "Hi"}}; got {brief(body)}'
        )
    known = kind.model_fields
    for name in body:
        if name not in known:
            close = difflib.get_close_matches(name[:80], known, n=1)
            hint = f"did you mean {close[0]!r}? The" if close else "leave it out. The"
            raise InvalidField(
                f"{brief(name)} is not a field; {hint} fields are {', '.join(known)}", name[:80]
            )
    try:
        return kind.model_validate(body)
    except ValidationError as error:
        problem = error.errors()[0]
        field = str(problem["loc"][0])
        if field in ("text", "translation"):
            rule = f"{field} must be a string or a list of strings"
        elif field == "glossary":
            rule = "glossary must be an object whose values are strings"
        else:
            rule = problem["msg"].replace("Input should", f"{field} must", 1)
        received = brief(body[field]) if field in body else "none"
        raise InvalidField(f"{rule}; got {received}", field) from None
