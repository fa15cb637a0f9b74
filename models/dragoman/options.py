"""What a caller can ask of a translation. Every rule is checked here, once, for all front ends."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self, get_args

from dragoman.checks import check_choice, check_integer, check_number, check_text
from dragoman.errors import InvalidField, brief

MAX_WIDTH = 32  # of a beam, and of the samples drawn for one sentence
_LONGEST_TERM = 200  # characters on either side of a glossary entry

PenaltyStyle = Literal["average", "gnmt"]
Format = Literal["text", "html", "markdown", "raw"]
Splitting = Literal["all", "nonewlines", "none"]
Detail = Literal["sentences", "tokens", "alignment", "trace"]


@dataclass(frozen=True)
class Greedy:
    """The most likely token at each step: beam search at width 1."""


@dataclass(frozen=True)
class Beam:
    size: int = 4

    def __post_init__(self) -> None:
        check_integer("beam_size", self.size, 1, MAX_WIDTH)


@dataclass(frozen=True, kw_only=True)
class Sampling:
    """Temperature, top-k (0 is off) and top-p, applied in that order. No seed means a drawn one."""

    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0
    seed: int | None = None

    def __post_init__(self) -> None:
        check_number("temperature", self.temperature, allow_zero=False)
        check_integer("top_k", self.top_k, 0, 2**31 - 1)
        check_number("top_p", self.top_p, allow_zero=False, highest=1)
        if self.seed is not None:
            check_integer("seed", self.seed, -(2**63), 2**64 - 1)


Strategy = Greedy | Beam | Sampling


@dataclass(frozen=True, kw_only=True)
class Tags:
    """How the format `html` is read."""

    xml: bool = False  # no name has HTML's meaning
    ignored: frozenset[str] = frozenset()  # more elements to leave alone, in lower case
    lines: bool = False  # a line's end parts sentences, as in plain text


@dataclass(frozen=True, kw_only=True)
class Options:
    strategy: Strategy = field(default_factory=Beam)
    length_penalty: float = 1.0
    length_penalty_style: PenaltyStyle = "average"
    n_best: int = 1
    max_tokens: int | None = None
    min_tokens: int = 0
    no_repeat_ngram_size: int = 0
    format: Format = "text"
    split_sentences: Splitting = "all"
    glossary: Mapping[str, str] | None = None
    include: Sequence[Detail] = ()
    target_prefix: str = ""
    tags: Tags = field(default_factory=Tags)
    max_html_depth: int = 256  # the operator's to set, not the caller's

    def __post_init__(self) -> None:
        if not isinstance(self.strategy, Strategy):
            raise InvalidField(
                f"strategy must be Greedy(), Beam() or Sampling(); got {self.strategy!r}",
                "strategy",
            )
        check_number("length_penalty", self.length_penalty, allow_zero=True)
        check_choice("length_penalty_style", self.length_penalty_style, get_args(PenaltyStyle))
        check_integer("n_best", self.n_best, 1, MAX_WIDTH)
        if self.n_best > self.width:
            raise InvalidField(
                f"n_best must be at most the beam's width, {self.width}; got {self.n_best}."
                f" Use beam search with a beam_size of {self.n_best} or more, or sampling",
                "n_best",
            )
        if self.max_tokens is not None:
            check_integer("max_tokens", self.max_tokens, 1)
        check_integer("min_tokens", self.min_tokens, 0, self.max_tokens)
        check_integer("no_repeat_ngram_size", self.no_repeat_ngram_size, 0)
        check_choice("format", self.format, get_args(Format))
        check_choice("split_sentences", self.split_sentences, get_args(Splitting))
        if not isinstance(self.include, list | tuple):
            raise InvalidField(f"include must be a list; got {brief(self.include)}", "include")
        for detail in self.include:
            check_choice("include", detail, get_args(Detail))
        check_text("target_prefix", self.target_prefix)
        if self.target_prefix and self.has_markup:
            raise InvalidField(
                f"target_prefix needs the format 'text' or 'raw'; got {self.format!r}",
                "target_prefix",
            )
        if self.glossary is not None:
            self._check_glossary(self.glossary)

    def _check_glossary(self, glossary: object) -> None:
        if not isinstance(glossary, Mapping):
            raise InvalidField(
                f"glossary must map terms to terms; got {brief(glossary)}", "glossary"
            )
        if glossary and self.format == "raw":
            raise InvalidField(
                "a glossary cannot apply to the format 'raw', which leaves text untouched;"
                " use the format 'text'",
                "glossary",
            )
        for term in (*glossary, *glossary.values()):
            check_text("glossary", term)
            if not term.strip() or len(term) > _LONGEST_TERM or term.splitlines() != [term]:
                raise InvalidField(
                    f"a glossary term must be one line of 1 to {_LONGEST_TERM} characters, and not"
                    f" blank; got {brief(term)}",
                    "glossary",
                )

    @classmethod
    def for_scoring(cls, length_penalty: float, length_penalty_style: PenaltyStyle) -> Self:
        """Scoring is a search whose every token is given."""
        return cls(
            strategy=Greedy(),
            format="raw",
            include=["tokens"],
            length_penalty=length_penalty,
            length_penalty_style=length_penalty_style,
        )

    @property
    def has_markup(self) -> bool:
        return self.format in ("html", "markdown")

    @property
    def width(self) -> int:
        """The most rows that one sentence occupies."""
        if isinstance(self.strategy, Sampling):
            return self.n_best
        return self.strategy.size if isinstance(self.strategy, Beam) else 1

    @property
    def seed(self) -> int | None:
        return self.strategy.seed if isinstance(self.strategy, Sampling) else None

    def token_cap(self, source_tokens: int) -> int:
        """The most tokens to generate for a sentence. It never depends on the sentence's batch."""
        return self.max_tokens or max(source_tokens * 5 // 2 + 16, 2 * self.min_tokens)

    def seeded(self) -> Self:
        """These options, with a seed drawn if they sample and have none."""
        if not isinstance(self.strategy, Sampling) or self.seed is not None:
            return self
        return replace(self, strategy=replace(self.strategy, seed=secrets.randbits(32)))
