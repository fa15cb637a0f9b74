# mypy: disable-error-code="untyped-decorator"
"""A search's bookkeeping in Triton, by the rules of `search/beam.py` and `search/sampling.py`.

A step runs `lay_out`, `begin`, the model, the kernels of `selection.py`, and then `advance`.
Where a kernel writes what it has read, a barrier between the two waits for all its threads.
No mask is made of a scalar comparison and a vector, which Triton's interpreter cannot combine.
"""

import triton
import triton.language as tl

from dragoman.kernels.cuda.tables import (
    ALPHA,
    CANDIDATE_COLUMNS,
    CANDIDATES,
    CERTAIN,
    END_TOKEN,
    FLOOR,
    GROUP_COUNT,
    GROUP_ROW,
    GROUP_SEAT,
    IS_ALIGNED,
    IS_GNMT,
    IS_HOSTED,
    IS_SAMPLED,
    LENGTH,
    MAX_TOKENS,
    N_BEST,
    NEVER,
    NGRAM,
    NODE_FIELDS,
    PARENT,
    PLACES,
    POOL_LENGTH,
    POOL_PARENT,
    POOL_SCORE,
    POOL_SIZE,
    POOL_TOKEN,
    POOL_TOTAL,
    ROW_ALIGNED_SLOT,
    ROW_FIRST_NODE,
    ROW_NODES,
    ROW_PARENT_SLOT,
    ROW_POSITION,
    ROW_SEAT,
    ROW_SLOT,
    ROW_SOURCE_LENGTH,
    ROW_SOURCE_START,
    ROW_TOKEN,
    ROW_WIDTH,
    RUNS,
    SEAT_FIELDS,
    SOURCE_LENGTH,
    SOURCE_START,
    TOKEN,
    TOTAL,
    WANTED_ALIGNMENT,
    WANTED_FIELDS,
    WANTED_PLACE,
    WANTED_SEAT,
    WANTED_START,
    WANTED_STRIDE,
    WIDTH,
)

_SEAT_BLOCK = tl.constexpr(1024)
_NODE_BLOCK = tl.constexpr(128)


@triton.jit
def whole(field: tl.tensor) -> tl.tensor:
    """A whole number from a float64 table."""
    return tl.load(field).to(tl.int32)


@triton.jit(do_not_specialize=["size"])
def lay_out(
    order: tl.tensor, seats: tl.tensor, rows: tl.tensor, tally: tl.tensor, size: tl.tensor
) -> None:
    """Gives the step's `size` rows to the running seats, in order, for as long as they fit.

    `order` holds a count and then that many seats. So the rows of a sentence that ends go to one
    that stands by, at the very next step. `tally` adds up the steps and their rows.
    """
    first = 0
    while first < size:
        row = first + tl.arange(0, _SEAT_BLOCK)
        tl.store(rows + ROW_SEAT + row, -1, mask=row < size)
        tl.store(rows + ROW_SLOT + row, -1, mask=row < size)
        first += _SEAT_BLOCK
    listed = tl.load(order)
    first, asked, given, groups = listed * 0, listed * 0, listed * 0, listed * 0
    while (first < listed) & (asked < size):
        turn = first + tl.arange(0, _SEAT_BLOCK)
        number = tl.load(order + 1 + turn, mask=turn < listed, other=0)
        seat = seats + number * SEAT_FIELDS
        runs = (turn < listed) & (whole(seat + RUNS) > 0)
        width = tl.where(runs, whole(seat + WIDTH), 0)
        end = asked + tl.cumsum(width, 0)
        fits = runs & (end <= size)
        group = groups + tl.cumsum(fits.to(tl.int32), 0) - 1
        tl.store(rows + GROUP_SEAT + group, number, mask=fits)
        tl.store(rows + GROUP_ROW + group, end - width, mask=fits)
        asked += tl.sum(width, 0)
        given += tl.sum(tl.where(fits, width, 0), 0)
        groups += tl.sum(fits.to(tl.int32), 0)
        first += _SEAT_BLOCK
    tl.store(rows + GROUP_COUNT, groups)
    tl.atomic_add(tally, (groups > 0).to(tl.int64))
    tl.atomic_add(tally + 1, given.to(tl.int64))


@triton.jit(do_not_specialize=["start_token"])
def begin(
    seats: tl.tensor,
    nodes: tl.tensor,
    pools: tl.tensor,
    heirs: tl.tensor,
    history: tl.tensor,
    rows: tl.tensor,
    start_token: tl.tensor,
) -> None:
    """Fills in one group's rows from its seat's newest nodes, and follows the beam's reordering.

    `heirs[slot]` has bit q set while the hypothesis in place q descends from that node. For a seat
    that bans repeats, `history` gets each place's tokens, laid out as the nodes are.
    """
    group = tl.program_id(0)
    if group < tl.load(rows + GROUP_COUNT):
        number = tl.load(rows + GROUP_SEAT + group)
        seat = seats + number * SEAT_FIELDS
        width, length = whole(seat + WIDTH), whole(seat + LENGTH)
        source_start, source_length = whole(seat + SOURCE_START), whole(seat + SOURCE_LENGTH)
        first_node, older = source_start + source_length, length * width
        place = tl.arange(0, PLACES)
        is_own, slot = place < width, first_node + older + place
        node = nodes + slot * NODE_FIELDS
        if length == 0:  # A beam starts from one hypothesis, and each sample from its own.
            has_root = (place == 0) | (whole(seat + IS_SAMPLED) > 0)
            tl.store(node + TOKEN, start_token, mask=is_own)
            tl.store(node + TOTAL, tl.where(has_root, 0.0, NEVER), mask=is_own)
            tl.store(node + PARENT, 0, mask=is_own)
            tl.store(pools + number * POOL_SIZE + POOL_SCORE + place, NEVER)
        tl.debug_barrier()
        is_live = tl.load(node + TOTAL, mask=is_own, other=NEVER) > NEVER
        token = tl.load(node + TOKEN, mask=is_live, other=0).to(tl.int32)
        parent = tl.load(node + PARENT, mask=is_live, other=0).to(tl.int32)

        row = rows + tl.load(rows + GROUP_ROW + group) + place
        parent_slot = tl.where(is_live & (length > 0), slot - place - width + parent, -1)
        is_aligned = is_live & (whole(seat + IS_ALIGNED) > 0)
        tl.store(row + ROW_SEAT, number, mask=is_live)
        tl.store(row + ROW_SLOT, slot, mask=is_live)
        tl.store(row + ROW_TOKEN, token, mask=is_own)
        tl.store(row + ROW_POSITION, length, mask=is_own)
        tl.store(row + ROW_PARENT_SLOT, parent_slot, mask=is_own)
        tl.store(row + ROW_ALIGNED_SLOT, tl.where(is_aligned, slot, -1), mask=is_own)
        tl.store(row + ROW_WIDTH, width, mask=is_own)
        tl.store(row + ROW_SOURCE_START, source_start, mask=is_own)
        tl.store(row + ROW_SOURCE_LENGTH, source_length, mask=is_own)
        tl.store(row + ROW_FIRST_NODE, first_node, mask=is_own)
        tl.store(row + ROW_NODES, older + width, mask=is_own)

        bit, bans_repeats = tl.where(is_live, 1 << place, 0), whole(seat + NGRAM) > 0
        tl.store(heirs + slot, bit, mask=is_own)
        if bans_repeats:
            tl.store(history + slot, token, mask=is_live)
        first = 0
        while first < older:
            old = first + tl.arange(0, _NODE_BLOCK)
            was = tl.load(heirs + first_node + old, mask=old < older, other=0)
            descends = ((was[:, None] >> parent[None, :]) & 1 != 0) & is_live[None, :]
            now = tl.sum(tl.where(descends, bit[None, :], 0), 1)
            tl.debug_barrier()
            tl.store(heirs + first_node + old, now, mask=old < older)
            if bans_repeats:
                tokens = nodes + (first_node + old) * NODE_FIELDS + TOKEN
                written = tl.load(tokens, mask=old < older, other=0).to(tl.int32)
                step = history + first_node + old // width * width
                tl.store(step[:, None] + place[None, :], written[:, None], mask=descends)
            first += _NODE_BLOCK


@triton.jit
def advance(
    seats: tl.tensor,
    nodes: tl.tensor,
    pools: tl.tensor,
    rows: tl.tensor,
    tokens: tl.tensor,
    log_probs: tl.tensor,
) -> None:
    """Ends one group's step. `tokens` and `log_probs` hold each row's candidates, best first."""
    group = tl.program_id(0)
    if group < tl.load(rows + GROUP_COUNT):
        number = tl.load(rows + GROUP_SEAT + group)
        seat = seats + number * SEAT_FIELDS
        length = whole(seat + LENGTH) + 1
        runs = 0
        if whole(seat + IS_HOSTED) == 0:
            first = tl.load(rows + GROUP_ROW + group) * CANDIDATE_COLUMNS
            pool = pools + number * POOL_SIZE
            runs = _extend(seat, nodes, pool, tokens + first, log_probs + first, length)
        tl.debug_barrier()
        tl.store(seat + LENGTH, length)
        tl.store(seat + RUNS, runs)


@triton.jit
def _extend(
    seat: tl.tensor,
    nodes: tl.tensor,
    pool: tl.tensor,
    tokens: tl.tensor,
    log_probs: tl.tensor,
    length: tl.tensor,
) -> tl.tensor:
    """Writes the seat's nodes of `length` tokens, and its pool. Returns 1 if its search goes on.

    Each row offers its best candidate that is left, so taking the best offer again and again
    visits a beam's extensions in order, for any width. Samples are taken row by row.
    """
    width, end_token = whole(seat + WIDTH), whole(seat + END_TOKEN)
    is_sampled = whole(seat + IS_SAMPLED) > 0
    place = tl.arange(0, PLACES)
    is_own, column = place < width, place * CANDIDATE_COLUMNS
    first_node = whole(seat + SOURCE_START) + whole(seat + SOURCE_LENGTH)
    node = nodes + (first_node + (length - 1) * width + place) * NODE_FIELDS
    before = tl.load(node + TOTAL, mask=is_own, other=NEVER)
    is_live = before > NEVER
    step = tl.load(log_probs + column, mask=is_live, other=NEVER)
    offer = before + tl.where(length <= whole(seat + CERTAIN), 0.0, step).to(tl.float64)
    offered = tl.load(tokens + column, mask=is_live, other=0)

    # The pool's entries stay in their lanes, and `rank` says where each stands.
    rank = place
    scores = tl.load(pool + POOL_SCORE + place, mask=is_own, other=NEVER)
    totals = tl.load(pool + POOL_TOTAL + place)
    lengths = tl.load(pool + POOL_LENGTH + place)
    lasts = tl.load(pool + POOL_TOKEN + place)
    parents = tl.load(pool + POOL_PARENT + place)

    best = tl.max(offer, 0)
    cap = whole(seat + MAX_TOKENS)
    at_cap = (length >= cap) | (~is_sampled & (best < tl.load(seat + FLOOR)))
    # If the bans leave a beam no token and no result, its rows finish as they are, as samples do.
    by_row = is_sampled | ((best == NEVER) & (tl.max(scores, 0) == NEVER))
    turn = tl.where(by_row & is_live, 0.0, offer)
    end_column = column + tl.where(by_row, 1, whole(seat + CANDIDATES))
    penalty, shorter_penalty = _penalty(seat, length), _penalty(seat, tl.maximum(length - 1, 1))

    next_tokens, next_parents = tl.zeros([PLACES], tl.int32), tl.zeros([PLACES], tl.int32)
    next_totals = tl.full([PLACES], NEVER, tl.float64)
    visited = 0
    kept = 0
    best = tl.max(turn, 0)
    while (best > NEVER) & (kept < width) & (by_row | ~at_cap | (visited < width)):
        row = tl.min(tl.where(turn == best, place, PLACES), 0)
        is_row = place == row
        total = tl.max(tl.where(is_row, offer, NEVER), 0)
        token = tl.sum(tl.where(is_row, offered, 0), 0)
        is_stuck = total == NEVER
        if is_stuck | (token == end_token) | at_cap:
            parent, score = row, total / penalty
            if is_stuck:
                own = nodes + (first_node + (length - 1) * width + row) * NODE_FIELDS
                token, total, parent = whole(own + TOKEN), tl.load(own + TOTAL), whole(own + PARENT)
                score = total / shorter_penalty
            ahead = tl.sum((scores >= score).to(tl.int32), 0)
            if (by_row | (visited < width)) & (ahead < width):
                is_worst = rank == width - 1
                rank = tl.where(is_worst, ahead, rank + (rank >= ahead).to(tl.int32))
                scores = tl.where(is_worst, score, scores)
                totals = tl.where(is_worst, total, totals)
                size = length - is_stuck.to(tl.int32)
                lengths = tl.where(is_worst, size.to(tl.float64), lengths)
                lasts = tl.where(is_worst, token.to(tl.float64), lasts)
                parents = tl.where(is_worst, parent.to(tl.float64), parents)
        else:
            is_next = place == tl.where(is_sampled, row, kept)
            next_tokens = tl.where(is_next, token, next_tokens)
            next_totals = tl.where(is_next, total, next_totals)
            next_parents = tl.where(is_next, row, next_parents)
            kept += 1
        visited += 1
        column += is_row.to(tl.int32)
        has_more = is_row & (column < end_column)
        step = tl.load(log_probs + column, mask=has_more, other=NEVER)
        offer = tl.where(is_row, before + step.to(tl.float64), offer)
        offered = tl.where(is_row, tl.load(tokens + column, mask=has_more, other=0), offered)
        turn = tl.where(is_row, offer, turn)
        best = tl.max(turn, 0)

    best = tl.max(next_totals, 0)
    worst = tl.max(tl.where(rank == width - 1, scores, NEVER), 0)
    last_wanted = tl.max(tl.where(rank == whole(seat + N_BEST) - 1, scores, NEVER), 0)
    can_stop = (best / penalty <= worst) | (best / _penalty(seat, cap) <= last_wanted)
    runs = (kept > 0) & (is_sampled | ~can_stop)

    tl.debug_barrier()
    tl.store(pool + POOL_SCORE + rank, scores, mask=is_own)
    tl.store(pool + POOL_TOTAL + rank, totals, mask=is_own)
    tl.store(pool + POOL_LENGTH + rank, lengths, mask=is_own)
    tl.store(pool + POOL_TOKEN + rank, lasts, mask=is_own)
    tl.store(pool + POOL_PARENT + rank, parents, mask=is_own)
    if runs:
        child = node + width * NODE_FIELDS
        tl.store(child + TOKEN, next_tokens, mask=is_own)
        tl.store(child + TOTAL, next_totals, mask=is_own)
        tl.store(child + PARENT, next_parents, mask=is_own)
    return runs.to(tl.int32)


@triton.jit
def _penalty(seat: tl.tensor, length: tl.tensor) -> tl.tensor:
    """`search.base.length_penalty`. It has the same bits for the exponents 0 and 1."""
    size, alpha = length.to(tl.float64), tl.load(seat + ALPHA)
    base = tl.where(whole(seat + IS_GNMT) > 0, (size + 5) / 6, size)
    return tl.where(alpha == 1, base, tl.exp(tl.minimum(alpha * tl.log(base), 600.0)))


@triton.jit
def collect(
    wanted: tl.tensor,
    seats: tl.tensor,
    nodes: tl.tensor,
    pools: tl.tensor,
    alignments: tl.tensor,
    lengths_out: tl.tensor,  # and after them the tokens
    totals_out: tl.tensor,
    alignments_out: tl.tensor,
    LONGEST: tl.constexpr,
    PADDED_LONGEST: tl.constexpr,
) -> None:
    """Writes out one finished hypothesis, from its end back. Its length is -1 if there is none."""
    result, tokens_out = tl.program_id(0), lengths_out + tl.num_programs(0)
    wanted += result * WANTED_FIELDS
    number = tl.load(wanted + WANTED_SEAT)
    seat = seats + number * SEAT_FIELDS
    entry = pools + number * POOL_SIZE + tl.load(wanted + WANTED_PLACE)
    length = tl.where(tl.load(entry + POOL_SCORE) > NEVER, whole(entry + POOL_LENGTH), -1)
    tl.store(lengths_out + result, length)
    token, total = tl.load(entry + POOL_TOKEN), tl.load(entry + POOL_TOTAL)
    parent = whole(entry + POOL_PARENT)
    width, source_length = whole(seat + WIDTH), whole(seat + SOURCE_LENGTH)
    first_node, start = whole(seat + SOURCE_START) + source_length, tl.load(wanted + WANTED_START)
    weights_start, stride = tl.load(wanted + WANTED_ALIGNMENT), tl.load(wanted + WANTED_STRIDE)
    key = tl.arange(0, PADDED_LONGEST)
    is_wanted = key < tl.where(weights_start >= 0, source_length, 0)
    step = length - 1
    while step >= 0:
        tl.store(tokens_out + start + step, token)
        tl.store(totals_out + start + step, total)
        slot = (first_node + step * width + parent).to(tl.int64)
        weights = tl.load(alignments + slot * LONGEST + key, mask=is_wanted)
        tl.store(alignments_out + weights_start + step * stride + key, weights, mask=is_wanted)
        node = nodes + slot * NODE_FIELDS
        token, total, parent = tl.load(node + TOKEN), tl.load(node + TOTAL), whole(node + PARENT)
        step -= 1
