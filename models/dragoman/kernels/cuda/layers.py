# mypy: disable-error-code="untyped-decorator"
"""The model's ops in Triton: all but its matrix products and activations. They sum in float32."""

import triton
import triton.language as tl

ROW_BLOCK = tl.constexpr(4)  # in a program of the ops that take each row alone
_QUERIES = tl.constexpr(16)  # the fewest rows that a product on the tensor cores can have
_KEYS = tl.constexpr(32)
_HIDDEN = tl.constexpr(-1e30)  # the score of a key that a query must not see


@triton.jit
def _row_block(rows: tl.tensor, WIDTH: tl.constexpr, PADDED: tl.constexpr) -> tuple[tl.tensor, ...]:
    """This program's rows as a column, the columns as a row, and which of the cells exist."""
    row = (tl.program_id(0) * ROW_BLOCK + tl.arange(0, ROW_BLOCK))[:, None].to(tl.int64)
    column = tl.arange(0, PADDED)[None, :]
    return row, column, (row < rows) & (column < WIDTH)


@triton.jit(do_not_specialize=["rows"])
def embed(
    tokens: tl.tensor,
    table: tl.tensor,
    positions: tl.tensor,
    position_table: tl.tensor,
    out: tl.tensor,
    rows: tl.tensor,
    WIDTH: tl.constexpr,
    PADDED: tl.constexpr,
) -> None:
    row, column, exists = _row_block(rows, WIDTH, PADDED)
    token = tl.load(tokens + row, mask=row < rows, other=0).to(tl.int64)
    x = tl.load(table + token * WIDTH + column, mask=exists).to(tl.float32)
    if position_table is not None:
        position = tl.load(positions + row, mask=row < rows, other=0)
        x += tl.load(position_table + position * WIDTH + column, mask=exists).to(tl.float32)
    tl.store(out + row * WIDTH + column, x, mask=exists)


@triton.jit(do_not_specialize=["rows"])
def add_and_normalize(
    x: tl.tensor,
    residual: tl.tensor,
    gain: tl.tensor,
    shift: tl.tensor,
    epsilon: tl.tensor,
    sum_out: tl.tensor,
    out: tl.tensor,
    rows: tl.tensor,
    WIDTH: tl.constexpr,
    PADDED: tl.constexpr,
) -> None:
    """A layer norm of `x + residual`, or an RMS norm if there is no shift."""
    row, column, exists = _row_block(rows, WIDTH, PADDED)
    cell = row * WIDTH + column
    y = tl.load(x + cell, mask=exists, other=0).to(tl.float32)
    if residual is not None:
        y += tl.load(residual + cell, mask=exists, other=0).to(tl.float32)
    if sum_out is not None:
        tl.store(sum_out + cell, y, mask=exists)
    if shift is not None:
        y = tl.where(exists, y - tl.sum(y, 1)[:, None] / WIDTH, 0.0)
    y *= tl.rsqrt(tl.sum(y * y, 1) / WIDTH + epsilon)[:, None]
    y *= tl.load(gain + column, mask=column < WIDTH).to(tl.float32)
    if shift is not None:
        y += tl.load(shift + column, mask=column < WIDTH).to(tl.float32)
    tl.store(out + cell, y, mask=exists)


@triton.jit(do_not_specialize=["rows"])
def store(
    x: tl.tensor,
    x_stride: tl.tensor,
    cache: tl.tensor,
    slots: tl.tensor,
    rows: tl.tensor,
    WIDTH: tl.constexpr,
    PADDED: tl.constexpr,
) -> None:
    """A row whose slot is -1 is left out."""
    row, column, exists = _row_block(rows, WIDTH, PADDED)
    slot = tl.load(slots + row, mask=row < rows, other=-1).to(tl.int64)
    values = tl.load(x + row * x_stride + column, mask=exists)
    tl.store(cache + slot * WIDTH + column, values, mask=exists & (slot >= 0))


@triton.jit(do_not_specialize=["rows"])
def recur(
    gates: tl.tensor,
    states: tl.tensor,
    state_stride: tl.tensor,
    slots: tl.tensor,
    parent_slots: tl.tensor,
    out: tl.tensor,
    rows: tl.tensor,
    WIDTH: tl.constexpr,
    PADDED: tl.constexpr,
) -> None:
    """`Kernels.recur`, without its residual."""
    row, column, exists = _row_block(rows, WIDTH, PADDED)
    slot = tl.load(slots + row, mask=row < rows, other=-1).to(tl.int64)
    parent = tl.load(parent_slots + row, mask=slot >= 0, other=-1).to(tl.int64)
    gate = gates + row * 2 * WIDTH + column
    new = tl.load(gate, mask=exists).to(tl.float32)
    keep = 1 / (1 + tl.exp(-tl.load(gate + WIDTH, mask=exists).to(tl.float32)))
    previous = tl.load(states + parent * state_stride + column, exists & (parent >= 0), other=0)
    state = keep * previous + (1 - keep) * new
    tl.store(states + slot * state_stride + column, state, mask=exists & (slot >= 0))
    tl.store(out + row * WIDTH + column, tl.maximum(state, 0.0), mask=exists)


@triton.jit
def attend(
    queries: tl.tensor,
    query_stride: tl.tensor,
    memory: tl.tensor,
    memory_stride: tl.tensor,
    group_count: tl.tensor,
    group_rows: tl.tensor,
    sizes: tl.tensor,
    starts: tl.tensor,
    lengths: tl.tensor,
    positions: tl.tensor,
    heirs: tl.tensor,
    bias: tl.tensor,
    bias_width: tl.tensor,
    out: tl.tensor,
    log_masses_out: tl.tensor,
    HEADS: tl.constexpr,
    SIZE: tl.constexpr,
    PADDED: tl.constexpr,
) -> None:
    """One head, for every so many groups. `SharedKeys` describes the arguments.

    A group's rows go through each block of its keys together, with a running softmax. A node that
    no row descends from any longer is not loaded.
    """
    group, head, groups = tl.program_id(0), tl.program_id(1), tl.load(group_count)
    column = (head * SIZE + tl.arange(0, PADDED))[None, :]
    in_head = (tl.arange(0, PADDED) < SIZE)[None, :]
    while group < groups:
        leader = tl.load(group_rows + group)
        size, length = tl.load(sizes + leader), tl.load(lengths + leader)
        start = tl.load(starts + leader)
        first_place = 0
        while first_place < size:
            place = first_place + tl.arange(0, _QUERIES)
            row, is_own = (leader + place).to(tl.int64), place < size
            cells = is_own[:, None] & in_head
            query = tl.load(queries + row[:, None] * query_stride + column, mask=cells, other=0)
            position = tl.load(positions + row, mask=is_own, other=0)
            best, mass = tl.full([_QUERIES], _HIDDEN, tl.float32), tl.zeros([_QUERIES], tl.float32)
            context = tl.zeros([_QUERIES, PADDED], tl.float32)
            first_key = 0
            while first_key < length:
                key = first_key + tl.arange(0, _KEYS)
                is_needed, key_position = key < length, key
                sees = is_own[:, None] & is_needed[None, :]
                if heirs is not None:
                    bits = tl.load(heirs + start + key, mask=is_needed, other=0)
                    is_needed, key_position = bits != 0, key // size
                    sees = (bits[None, :] >> place[:, None]) & 1 != 0
                at = memory + (start + key).to(tl.int64)[:, None] * memory_stride + column
                keys = tl.load(at, mask=is_needed[:, None] & in_head, other=0)
                values = tl.load(at + HEADS * SIZE, mask=is_needed[:, None] & in_head, other=0)
                scores = tl.dot(query, tl.trans(keys), input_precision="ieee")
                if bias is not None:
                    distance = key_position[None, :] - position[:, None]
                    middle = bias + head * bias_width + bias_width // 2
                    scores += tl.load(middle + distance, mask=sees, other=0).to(tl.float32)
                scores = tl.where(sees, scores, _HIDDEN)
                higher = tl.maximum(best, tl.max(scores, 1))
                weights = tl.where(sees, tl.exp(scores - higher[:, None]), 0.0)
                fade, best = tl.exp(best - higher), higher
                mass = mass * fade + tl.sum(weights, 1)
                context *= fade[:, None]
                context = tl.dot(weights.to(values.dtype), values, context, input_precision="ieee")
                first_key += _KEYS
            mass = tl.maximum(mass, 1.0)  # which changes only that of an empty place
            tl.store(out + row[:, None] * (HEADS * SIZE) + column, context / mass[:, None], cells)
            if log_masses_out is not None:
                tl.store(log_masses_out + row * HEADS + head, best + tl.log(mass), mask=is_own)
            first_place += _QUERIES
        group += tl.num_programs(0)


@triton.jit
def align(
    queries: tl.tensor,
    query_stride: tl.tensor,
    memory: tl.tensor,
    memory_stride: tl.tensor,
    group_count: tl.tensor,
    group_rows: tl.tensor,
    sizes: tl.tensor,
    starts: tl.tensor,
    lengths: tl.tensor,
    log_masses: tl.tensor,
    shares: tl.tensor,
    slots: tl.tensor,
    out: tl.tensor,
    out_stride: tl.tensor,
    HEADS: tl.constexpr,
    SIZE: tl.constexpr,
    PADDED: tl.constexpr,
) -> None:
    """The weights of the attention that `attend` has just run, summed over its heads in `shares`.

    A row's weights go to its slot in `out`. A group whose slots are all -1 costs nothing.
    """
    group, groups = tl.program_id(0), tl.load(group_count)
    in_head = (tl.arange(0, PADDED) < SIZE)[None, :]
    while group < groups:
        leader = tl.load(group_rows + group)
        size, start = tl.load(sizes + leader), tl.load(starts + leader)
        first_place = 0
        while first_place < size:
            place = first_place + tl.arange(0, _QUERIES)
            row = (leader + place).to(tl.int64)
            slot = tl.load(slots + row, mask=place < size, other=-1).to(tl.int64)
            is_kept = slot >= 0
            length = tl.where(tl.max(slot, 0) >= 0, tl.load(lengths + leader), 0)
            first_key = 0
            while first_key < length:
                key = first_key + tl.arange(0, _KEYS)
                own_keys = memory + (start + key).to(tl.int64)[:, None] * memory_stride
                mixed = tl.zeros([_QUERIES, _KEYS], tl.float32)
                head = 0
                while head < HEADS:
                    column = (head * SIZE + tl.arange(0, PADDED))[None, :]
                    own_queries = queries + row[:, None] * query_stride + column
                    query = tl.load(own_queries, mask=is_kept[:, None] & in_head, other=0)
                    keys = tl.load(own_keys + column, (key < length)[:, None] & in_head, other=0)
                    scores = tl.dot(query, tl.trans(keys), input_precision="ieee")
                    log_mass = tl.load(log_masses + row * HEADS + head, mask=is_kept, other=0)
                    share = tl.load(shares + head).to(tl.float32)
                    mixed += share * tl.exp(tl.minimum(scores - log_mass[:, None], 0.0))
                    head += 1
                cells = is_kept[:, None] & (key < length)[None, :]
                tl.store(out + slot[:, None] * out_stride + key[None, :], mixed, mask=cells)
                first_key += _KEYS
            first_place += _QUERIES
        group += tl.num_programs(0)
