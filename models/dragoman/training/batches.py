"""Pads sentences of like length into batches."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

Example = tuple[list[int], list[int]]  # source and target, each with its end token

_POOL_BATCHES = 50  # sorted together: few enough that batches differ from epoch to epoch


class Padded(NamedTuple):
    tokens: Tensor  # [sentences, longest]
    lengths: Tensor  # [sentences]


def pad(rows: Sequence[Sequence[int]], token: int, device: torch.device | str = "cpu") -> Padded:
    tokens = np.full((len(rows), max(map(len, rows))), token)
    for padded, row in zip(tokens, rows, strict=True):
        padded[: len(row)] = row
    lengths = torch.tensor(list(map(len, rows)), device=device)
    return Padded(torch.from_numpy(tokens).to(device), lengths)


def by_length(examples: Sequence[Example], size: int, seed: str) -> list[list[Example]]:
    """One epoch's batches, in a random order."""
    stream = random.Random(seed)
    shuffled, batches = stream.sample(examples, len(examples)), []
    for start in range(0, len(shuffled), size * _POOL_BATCHES):
        pool = shuffled[start : start + size * _POOL_BATCHES]
        pool.sort(key=lambda example: max(map(len, example)))
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    stream.shuffle(batches)
    return batches
