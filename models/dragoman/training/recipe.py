"""What to train, and how. A recipe is a YAML file of these fields."""

import contextlib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, get_args

from dragoman.catalog.languages import standard_tag
from dragoman.errors import InvalidField, brief
from dragoman.io.yaml_file import read_yaml
from dragoman.options.checks import check_choice, check_integer, check_number, check_text
from dragoman.options.runtime import LONGEST_SENTENCE

Architecture = Literal["transformer", "firefox", "first-state", "lstm"]  # the first two serve


@dataclass(frozen=True, kw_only=True)
class Recipe:
    source: str
    target: str
    train: str = "train"  # the data folder holds train.SOURCE and train.TARGET, or each with .gz
    validation: str = "val"
    vocabulary: int = 6000  # BPE pieces, shared by both languages
    max_tokens: int = 128  # longer pairs are left out

    architecture: Architecture = "transformer"
    width: int = 128
    heads: int = 4
    feed_forward: int = 256
    encoder_layers: int = 4
    decoder_layers: int = 4
    lstm_size: int = 98  # of each direction of the encoder; the decoder has twice that

    epochs: int = 10
    batch_sentences: int = 96
    learning_rate: float = 3e-3  # at its peak, from where it falls linearly to nothing
    warm_up_steps: int = 600
    weight_decay: float = 0.05
    dropout: float = 0.1
    label_smoothing: float = 0.1
    average_epochs: int = 1  # the weights after this many last epochs are averaged
    seed: int = 1

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if field.type is str:
                check_text(name, value)
            elif field.type is int:
                check_integer(name, value, int(name not in ("seed", "warm_up_steps")), 2**31 - 1)
            elif field.type is float:
                check_number(name, value, allow_zero=name != "learning_rate", highest=0.9)
        check_choice("architecture", self.architecture, get_args(Architecture))
        check_integer("max_tokens", self.max_tokens, 2, LONGEST_SENTENCE)
        tags = [standard_tag(self.source), standard_tag(self.target)]
        if None in tags or tags[0] == tags[1]:
            raise InvalidField(
                f"source and target must be two language tags; got {self.source!r}, {self.target!r}"
            )
        if self.width % self.heads or self.width % 2:
            raise InvalidField(
                f"width must be even and a multiple of the {self.heads} heads; got {self.width}"
            )
        if self.architecture == "firefox" and (self.width % 64 or self.feed_forward % 64):
            raise InvalidField(
                "Mozilla's engine needs width and feed_forward to be multiples of 64;"
                f" got {self.width} and {self.feed_forward}"
            )


def read_recipe(path: Path, **changes: Any) -> Recipe:
    """A change that is None is no change."""
    content = read_yaml(path, "recipe")
    if not isinstance(content, dict) or not {"source", "target"} <= set(content):
        raise InvalidField(f"the recipe {path} must be a YAML mapping with a source and a target")
    kinds = {field.name: field.type for field in fields(Recipe)}
    for name, value in content.items():
        if name not in kinds:
            raise InvalidField(f"{path}: {brief(name)} is not one of {', '.join(kinds)}")
        if kinds[name] is float and isinstance(value, str):  # YAML takes 3e-3 for a string
            with contextlib.suppress(ValueError):
                content[name] = float(value)
    try:
        return Recipe(**content | {k: v for k, v in changes.items() if v is not None})
    except InvalidField as error:
        raise InvalidField(f"{path}: {error.message}", error.field) from None
