"""A model's searches as they lie on the card, and the work that the host queues for them.

Queuing waits for the card only at a graph's first use. `kernels/cuda/tables.py` has the layout.
"""

import array
import contextlib
import itertools
import struct
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import torch
import triton
from torch import Tensor

from dragoman.engine.card.checks import Output
from dragoman.engine.card.graphs import Graphs, bucket_for
from dragoman.engine.runners.passes import SOURCE_FIELDS, lay_out_sources
from dragoman.engine.scheduler import BatchBudget
from dragoman.engine.work import Sentence
from dragoman.kernels.cuda import search, selection, tables
from dragoman.kernels.cuda.triton_kernels import SharedKeys, TritonOutput
from dragoman.nn.transformer import Transformer

Array = npt.NDArray[Any]
_FEWEST_TOKENS = 32  # in a graph of the encoder
_USUAL_SOURCE, _USUAL_WIDTH = 16, 4  # fewer rows in a group mean more groups for a program


class HostedRows(NamedTuple):
    """What one step made for the rows whose searches run on the host."""

    tokens: Tensor  # [rows, candidates]
    log_probs: Tensor
    weights: Tensor  # [rows, source tokens]; only an aligned row's mean anything
    states: Tensor  # [rows, width]; it alone stays on the card


@dataclass(frozen=True)
class Burst:
    """Steps that have been queued. Its tensors are filled once `wait` has returned."""

    status: Tensor  # [seats, 2]: whether each still runs, and its length
    tally: Tensor  # the steps and the rows since the card was made
    hosted: HostedRows | None  # of its first step
    ended: torch.cuda.Event | None

    def wait(self) -> None:
        if self.ended is not None:
            self.ended.synchronize()


class Results(NamedTuple):
    """As `tables.WantedResult` places them."""

    lengths: list[int]
    tokens: list[int]
    totals: npt.NDArray[np.float64]
    alignments: npt.NDArray[np.float32]


def _table_of(rows: Sequence[tuple[float, ...]], dtype: type[np.generic]) -> Array:
    """`np.array`, in a fraction of its time."""
    pack = struct.Struct(f"{len(rows[0])}{np.dtype(dtype).char}").pack
    cells = np.frombuffer(bytearray().join(itertools.starmap(pack, rows)), dtype)
    return cells.reshape(len(rows), -1)


class Card:
    def __init__(
        self,
        model: Transformer,
        budget: BatchBudget,
        start_token: int,
        suppressed: Collection[int],
        *,
        captures: bool = True,
    ) -> None:
        config, output = model.config, model.decoder.output
        assert isinstance(output, TritonOutput) and budget.rows <= tables.MOST_ROWS
        assert budget.remembered_steps >= config.max_length  # each node has a slot of its own
        self.model, self.device, self._output = model, model.kernels.device, output
        self.suppressed = torch.tensor(sorted(suppressed), dtype=torch.int32)
        self.seat_count = seats = budget.rows + budget.standby_rows
        self.budget, self.start_token = budget, start_token
        self._graphs = Graphs(model, captures=captures)
        self._on_gpu = self.device.type == "cuda"  # or else in Triton's interpreter
        self._side_stream = torch.cuda.Stream(self.device, priority=-1) if self._on_gpu else None

        def zeros(*shape: int, dtype: torch.dtype = torch.int32) -> Tensor:
            return torch.zeros(shape, dtype=dtype, device=self.device)

        # All that one graph leaves for another lies here, outside the graphs' memory pool.
        rows, slots, real = budget.rows, budget.slots, torch.float64
        self._cache = list(model.new_cache(slots))
        self.alignments = torch.empty(slots, config.max_length, device=self.device)
        self.seats = zeros(seats, tables.SEAT_FIELDS.value, dtype=real)
        self._pools = zeros(seats, tables.POOL_SIZE.value, dtype=real)
        self._nodes = zeros(slots, tables.NODE_FIELDS.value, dtype=real)
        self._heirs, self._history, self._named = zeros(slots), zeros(slots), zeros(slots)
        self._order, self._rows = zeros(1 + seats), zeros(tables.ROWS_SIZE.value)
        self._tally = zeros(2, dtype=torch.int64)
        self._sources = zeros(SOURCE_FIELDS + 2, -(-budget.encoder_tokens // 16) * 16)
        self._suppressed = torch.cat((self.suppressed.to(self.device), zeros(1)))  # never empty
        self._states = zeros(rows, config.width, dtype=output.weight.dtype)
        chunks = triton.cdiv(config.vocabulary, selection.CHUNK.value)
        self._maxima, self._sums = (zeros(rows, chunks, dtype=torch.float32) for _ in range(2))
        self.tokens = zeros(rows, tables.CANDIDATE_COLUMNS.value)
        self.log_probs = zeros(rows, tables.CANDIDATE_COLUMNS.value, dtype=torch.float32)

    def current(self) -> contextlib.AbstractContextManager[object]:
        """Use the card within it. Each thread has a current card, where Triton launches."""
        return torch.cuda.device(self.device) if self._on_gpu else contextlib.nullcontext()

    def aside(self) -> contextlib.AbstractContextManager[object]:
        """Work within it does not queue behind the running burst, and must not touch its seats."""
        return torch.cuda.stream(self._side_stream) if self._on_gpu else contextlib.nullcontext()

    def row_field(self, field: Any, size: int) -> Tensor:
        return self._rows[field.value : field.value + size]

    def _upload(self, values: Sequence[Any] | Array, dtype: type[np.generic]) -> Tensor:
        """torch keeps the pinned copy until the card has read it."""
        tensor = torch.from_numpy(np.asarray(values, dtype))
        return tensor.pin_memory().to(self.device, non_blocking=True) if self._on_gpu else tensor

    def _download(self, tensor: Tensor) -> Tensor:
        """The copy holds only once the work that is queued so far has ended."""
        return tensor.contiguous().to("cpu", non_blocking=True, copy=True)

    def write_seats(self, numbers: Sequence[int], seats: Sequence[tables.Seat]) -> None:
        table = self._upload(_table_of(seats, np.float64), np.float64)
        self.seats.index_copy_(0, self._upload(numbers, np.int64), table)

    def write_named(self, slots: Sequence[int], tokens: Sequence[int]) -> None:
        self._named.index_copy_(0, self._upload(slots, np.int64), self._upload(tokens, np.int32))

    def write_nodes(self, slots: Sequence[int] | Array, nodes: Sequence[Any] | Array) -> None:
        self._nodes.index_copy_(0, self._upload(slots, np.int64), self._upload(nodes, np.float64))

    def resume(self, numbers: Sequence[int]) -> None:
        self.seats[:, tables.RUNS.value].index_fill_(0, self._upload(numbers, np.int64), 1)

    def encode(self, sentences: Sequence[Sentence]) -> None:
        tokens = sum([len(sentence.source) for sentence in sentences])
        size = bucket_for(max(tokens, _FEWEST_TOKENS), self._sources.shape[1])
        table = np.zeros((len(self._sources), size), np.int32)
        lay_out_sources(sentences, table)
        _, positions, _, _, slots, group_rows, group_count = table
        slots[tokens:] = -1
        group_rows[: len(sentences)] = np.flatnonzero(positions[:tokens] == 0)
        group_count[0] = len(sentences)
        self._sources[:, :size] = self._upload(table, np.int32)
        self._run_encoder(size, tokens)

    def _run_encoder(self, size: int, tokens: int) -> None:
        def outputs() -> list[Output]:
            slots = self._sources[SOURCE_FIELDS - 1, :tokens]
            return [Output("the source's memory", layer, slots) for layer in self._cache]

        real_rows = partial(torch.arange, tokens, device=self.device)
        self._graphs.run(f"encoder {size}", partial(self._encode, size), real_rows, outputs)

    def _encode(self, size: int, model: Transformer) -> None:
        tokens, positions, starts, lengths, slots, group_rows, group_count = self._sources[:, :size]
        sentences = SharedKeys(
            lengths,
            positions,
            starts,
            group_count=group_count[:1],
            group_rows=group_rows,
            sizes=lengths,
            usual_size=_USUAL_SOURCE,
        )
        for rows, memory in zip(model.encode(tokens, sentences), self._cache, strict=True):
            model.kernels.store(rows, memory, slots)

    def run(
        self, order: Sequence[int], rows: int, steps: int, hosted: Sequence[int], longest: int
    ) -> Burst:
        """Queues steps for the seats in `order`, which have this many rows together.

        `hosted` are the rows of the first step that the host wants back, and `longest` is their
        longest source. Their seats must come first in the order.
        """
        listed = array.array("i", [len(order), *order])
        self._order[: len(listed)] = self._upload(listed, np.int32)
        size = bucket_for(rows, self.budget.rows)
        may_have_rows = self._run_step(size)
        made = self._hosted_rows(hosted, longest, size) if hosted else None
        for _ in range(steps - 1):
            may_have_rows = may_have_rows and self._run_step(size)
        status, tally = self._download(self.seats[:, :2]), self._download(self._tally)
        ended = torch.cuda.Event(blocking=True) if self._on_gpu else None
        if ended is not None:
            ended.record()
        return Burst(status, tally, made, ended)

    def _hosted_rows(self, hosted: Sequence[int], longest: int, size: int) -> HostedRows:
        rows = self._upload(hosted, np.int64)
        weights = self.alignments[self.row_field(tables.ROW_SLOT, size)[rows], :longest]
        tokens, log_probs = self._download(self.tokens[rows]), self._download(self.log_probs[rows])
        return HostedRows(tokens, log_probs, self._download(weights), self._states[rows])

    def logits_of(self, states: Tensor, rows: Sequence[int]) -> Tensor:
        return self._output.padded_logits(states[list(rows)])[:, : self._output.vocabulary]

    def _run_step(self, size: int) -> bool:
        def real_rows() -> Tensor:
            return (self.row_field(tables.ROW_SEAT, size) >= 0).nonzero()[:, 0]

        def outputs() -> list[Output]:
            rows = real_rows()
            seats = self.row_field(tables.ROW_SEAT, size)[rows]
            return [
                Output("the state", self._states, rows),
                Output("the largest logits", self._maxima, rows),
                Output("a search's length", self.seats[:, tables.LENGTH.value, None], seats),
            ]

        carried = (self.seats, self._pools, self._heirs, self._tally)
        step = partial(self._step, size)
        return self._graphs.run(f"step {size}", step, real_rows, outputs, carried)

    def _step(self, size: int, model: Transformer) -> None:
        seats, nodes, pools, rows = self.seats, self._nodes, self._pools, self._rows
        search.lay_out[1,](self._order, seats, rows, self._tally, size)
        search.begin[size,](seats, nodes, pools, self._heirs, self._history, rows, self.start_token)
        self._select(self._logits(size, model))
        search.advance[size,](seats, nodes, pools, rows, self.tokens, self.log_probs, num_warps=1)

    def _logits(self, size: int, model: Transformer) -> Tensor:
        field = partial(self.row_field, size=size)
        grouped = partial(
            SharedKeys,
            positions=field(tables.ROW_POSITION),
            group_count=field(tables.GROUP_COUNT)[:1],
            group_rows=field(tables.GROUP_ROW),
            sizes=field(tables.ROW_WIDTH),
            usual_size=_USUAL_WIDTH,
        )
        history = grouped(
            lengths=field(tables.ROW_NODES),
            starts=field(tables.ROW_FIRST_NODE),
            heirs=self._heirs,
            parent_slots=field(tables.ROW_PARENT_SLOT),
        )
        source = grouped(
            lengths=field(tables.ROW_SOURCE_LENGTH),
            starts=field(tables.ROW_SOURCE_START),
            alignments=self.alignments,
            aligned_slots=field(tables.ROW_ALIGNED_SLOT),
        )
        tokens, slots, output = (
            field(tables.ROW_TOKEN),
            field(tables.ROW_SLOT),
            model.decoder.output,
        )
        assert isinstance(output, TritonOutput)
        x, _ = model.decode(tokens, history, source, self._cache, slots)
        self._states[:size] = output.states(x)
        return output.padded_logits(self._states[:size])

    def _select(self, logits: Tensor) -> None:
        """Fills `tokens` and `log_probs`, and spoils the logits."""
        (size, stride), chunks = logits.shape, self._maxima.shape[1]
        shape, summary = (self._output.vocabulary, stride), (self._maxima, self._sums)
        found, padded_chunks = (self.tokens, self.log_probs), triton.next_power_of_2(chunks)
        parts = triton.cdiv(chunks, selection.CHUNKS_A_PROGRAM.value)
        selection.summarize[size, parts](logits, self._rows, *summary, *shape, chunks)
        selection.pick[size,](
            logits,
            *summary,
            self.seats,
            self._rows,
            self._named,
            self._history,
            self._suppressed,
            len(self.suppressed),
            *found,
            *shape,
            chunks,
            padded_chunks,
            num_warps=max(1, padded_chunks // 512),
        )
        selection.sample[size,](
            logits, self.seats, self._nodes, self._rows, *found, *shape, num_warps=8
        )

    def results(self, wanted: Sequence[tables.WantedResult], tokens: int, weights: int) -> Results:
        """Of seats that a finished burst showed to be over. The sizes are those of the outputs."""
        with self.aside():
            table = self._upload(_table_of(wanted, np.int64), np.int64)
            whole = torch.empty(tokens + len(wanted), dtype=torch.int32, device=self.device)
            totals = torch.empty(tokens, dtype=torch.float64, device=self.device)
            alignments = torch.zeros(weights + 1, device=self.device)  # never empty
            self._collect(table, whole, totals, alignments)
            whole, totals, alignments = map(self._download, (whole, totals, alignments))
            if self._side_stream is not None:
                self._side_stream.synchronize()
        lengths, all_tokens = whole[: len(wanted)].tolist(), whole[len(wanted) :].tolist()
        return Results(lengths, all_tokens, totals.numpy().copy(), alignments.numpy().copy())

    def _collect(self, wanted: Tensor, whole: Tensor, totals: Tensor, alignments: Tensor) -> None:
        longest, state = self.alignments.shape[1], (self.seats, self._nodes, self._pools)
        outputs = (whole, totals, alignments)
        search.collect[len(wanted),](
            wanted, *state, self.alignments, *outputs, longest, triton.next_power_of_2(longest)
        )
