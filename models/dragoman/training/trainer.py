"""The training loop. Each step depends only on the seed and its number, so a run can resume."""

import hashlib
import json
import math
import random
import sys
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from tqdm import tqdm

from dragoman.errors import DragomanError, InvalidField
from dragoman.io.corpus import read_split
from dragoman.training.baselines import build_network
from dragoman.training.batches import Example, by_length
from dragoman.training.loss import backward, teacher_forced
from dragoman.training.recipe import Recipe
from dragoman.training.run_folder import RunFolder, locked
from dragoman.training.vocabulary import END_TOKEN, open_vocabulary, write_vocabulary

_SAVE_SECONDS = 60


def train(recipe: Recipe, data: Path, output: Path, device: torch.device) -> None:
    """Writes a model's folder at `output`, or goes on with the run that was stopped there."""
    splits = [
        read_split(data, split, recipe.source, recipe.target)
        for split in (recipe.train, recipe.validation)
    ]
    with locked(output):
        _train(recipe, splits, output, device)


def _train(
    recipe: Recipe, splits: Sequence[list[tuple[str, str]]], output: Path, device: torch.device
) -> None:
    digest = hashlib.sha256(json.dumps(splits).encode()).hexdigest()
    folder = RunFolder(output, asdict(recipe) | {"data": digest})
    if (state := folder.state()) is None:
        write_vocabulary(output, splits[0], recipe)
    tokenizer = open_vocabulary(output)
    usable = []
    for name, pairs in zip((recipe.train, recipe.validation), splits, strict=True):
        encoded = [
            ([*tokenizer.encode(source), END_TOKEN], [*tokenizer.encode(target), END_TOKEN])
            for source, target in pairs
        ]
        usable.append([pair for pair in encoded if max(map(len, pair)) <= recipe.max_tokens])
        if not usable[-1]:
            raise InvalidField(f"no pair of {name} is within max_tokens, {recipe.max_tokens}")
        _say(f"{name}: {len(usable[-1])} pairs; {len(pairs) - len(usable[-1])} were too long.")
    trainer = Trainer(recipe, tokenizer.size, device, *usable)
    if state is not None:
        trainer.restore(state)
        _say(f"Resuming at step {trainer.step}.")
    trainer.run(folder)
    folder.finish(recipe, trainer.network, trainer.history, usable[1])


class Trainer:
    def __init__(
        self,
        recipe: Recipe,
        vocabulary: int,
        device: torch.device,
        examples: Sequence[Example],
        held_out: Sequence[Example],
    ) -> None:
        self._recipe, self._examples, self._held_out = recipe, examples, held_out
        self.network = build_network(recipe, vocabulary, device)
        self._parameters = parameters = list(self.network.parameters.values())
        groups: list[dict[str, Any]] = [
            {"params": [p for p in parameters if p.dim() > 1]},
            {"params": [p for p in parameters if p.dim() == 1], "weight_decay": 0},
        ]
        self._optimizer = torch.optim.AdamW(
            groups,
            betas=(0.9, 0.98),
            weight_decay=recipe.weight_decay,
            fused=True,
        )
        self._epoch_steps = math.ceil(len(examples) / recipe.batch_sentences)
        self._steps = recipe.epochs * self._epoch_steps
        self.step = 0
        self.history: list[dict[str, float]] = []  # an entry for each epoch
        self._tally = {"loss": 0.0, "tokens": 0.0, "seconds": 0.0}  # of this epoch so far
        self._sums: dict[str, Tensor] = {}  # of the weights to be averaged

    def state(self) -> dict[str, Any]:
        return {
            "weights": {name: p.detach() for name, p in self.network.parameters.items()},
            "optimizer": self._optimizer.state_dict(),
            "progress": (self.step, self.history, self._tally, self._sums),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self.network.load(state["weights"])
        self._optimizer.load_state_dict(state["optimizer"])
        self.step, self.history, self._tally, self._sums = state["progress"]

    def run(self, folder: RunFolder) -> None:
        recipe, saved = self._recipe, time.monotonic()
        _say(f"{sum(p.numel() for p in self._parameters):,} parameters, {self._steps} steps.")
        with tqdm(total=self._steps, initial=self.step, unit="step", disable=None) as bar:
            for epoch in range(len(self.history), recipe.epochs):
                batches = by_length(
                    self._examples, recipe.batch_sentences, f"{recipe.seed}/{epoch}"
                )
                for batch in batches[self.step - epoch * self._epoch_steps :]:
                    bar.set_postfix_str(f"loss {self._learn(batch):.2f}", refresh=False)
                    bar.update()
                    if time.monotonic() - saved > _SAVE_SECONDS:
                        folder.save(self.state())
                        saved = time.monotonic()
                self._end_epoch()
                folder.save(self.state())
        if (count := min(recipe.average_epochs, recipe.epochs)) > 1:
            self.network.load({name: total / count for name, total in self._sums.items()})
            _say(f"The average of the last {count}: validation loss {self._validate():.3f}.")

    def _learn(self, batch: Sequence[Example]) -> float:
        recipe, started = self._recipe, time.perf_counter()
        warm_up = min(recipe.warm_up_steps, self._steps // 2)
        rising = (self.step + 1) / (warm_up + 1)
        falling = (self._steps - self.step) / (self._steps - warm_up)
        for group in self._optimizer.param_groups:
            group["lr"] = recipe.learning_rate * min(rising, falling)
        self.network.dropout.stream = random.Random(f"{recipe.seed}/{self.step}")
        states, targets = teacher_forced(self.network, batch)
        loss = float(backward(self.network, states, targets, recipe.label_smoothing))
        if not math.isfinite(loss):
            raise DragomanError(f"training diverged at step {self.step}; lower learning_rate")
        torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()
        self.step += 1
        self._tally["loss"] += loss
        self._tally["tokens"] += len(targets)
        self._tally["seconds"] += time.perf_counter() - started
        return loss / len(targets)

    @torch.no_grad()
    def _validate(self) -> float:
        """Nats for each target token, with no smoothing."""
        self.network.dropout.stream, total = None, 0.0
        for batch in by_length(self._held_out, self._recipe.batch_sentences, ""):
            states, targets = teacher_forced(self.network, batch)
            total += float(F.cross_entropy(self.network.logits(states), targets, reduction="sum"))
        return total / sum(len(target) for _, target in self._held_out)

    def _end_epoch(self) -> None:
        entry = {
            "epoch": len(self.history) + 1,
            "training_loss": round(self._tally["loss"] / self._tally["tokens"], 4),
            "validation_loss": round(self._validate(), 4),
            "seconds": round(self._tally["seconds"], 1),
        }
        self.history.append(entry)
        self._tally = dict.fromkeys(self._tally, 0.0)
        if len(self.history) > self._recipe.epochs - self._recipe.average_epochs:
            for name, parameter in self.network.parameters.items():
                self._sums[name] = parameter.detach().cpu() + self._sums.get(name, 0)
        _say(", ".join(f"{name.replace('_', ' ')} {value}" for name, value in entry.items()))


def _say(message: str) -> None:
    tqdm.write(message, sys.stderr)
