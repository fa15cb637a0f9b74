# mypy: disable-error-code="untyped-decorator"
"""From logits to each row's next tokens, in Triton: `torch_selection.py`, with a seat's own bans.

Only `summarize` reads all the logits, and only a sampled row has its own read again.
"""

import triton
import triton.language as tl

from dragoman.kernels.cuda.search import whole
from dragoman.kernels.cuda.tables import (
    BANNED,
    BANNED_FIRST,
    CANDIDATE_COLUMNS,
    CANDIDATES,
    END_TOKEN,
    FORCED,
    IS_SAMPLED,
    LENGTH,
    MIN_TOKENS,
    NEVER,
    NGRAM,
    NODE_FIELDS,
    ROW_SEAT,
    ROW_SLOT,
    SEAT_FIELDS,
    SOURCE_START,
    TEMPERATURE,
    TOP_K,
    TOP_P,
    UNIFORM,
    WIDTH,
)

CHUNK = tl.constexpr(128)  # logits that share one stored maximum
CHUNKS_A_PROGRAM = tl.constexpr(32)
_SAMPLING_BLOCK = tl.constexpr(4096)
_NO_TOKEN = tl.constexpr(1 << 30)
_ALWAYS = tl.constexpr(float("inf"))


@triton.jit
def _logits_of(
    logits: tl.tensor, token: tl.tensor, VOCABULARY: tl.constexpr, STRIDE: tl.constexpr
) -> tl.tensor:
    """The load is bounded by the padded row, whose round size lets it be a wide one."""
    values = tl.load(logits + token, mask=token < STRIDE, other=0).to(tl.float32)
    return tl.where(token < VOCABULARY, values, NEVER)


@triton.jit
def summarize(
    logits: tl.tensor,
    rows: tl.tensor,
    maxima: tl.tensor,
    sums: tl.tensor,
    VOCABULARY: tl.constexpr,
    STRIDE: tl.constexpr,
    CHUNKS: tl.constexpr,
) -> None:
    """Keeps each chunk's largest logit, and the sum of its exponentials relative to that."""
    row = tl.program_id(0).to(tl.int64)
    if tl.load(rows + ROW_SEAT + row) >= 0:
        chunk = tl.program_id(1) * CHUNKS_A_PROGRAM + tl.arange(0, CHUNKS_A_PROGRAM)
        token = chunk[:, None] * CHUNK + tl.arange(0, CHUNK)[None, :]
        values = _logits_of(logits + row * STRIDE, token, VOCABULARY, STRIDE)
        largest = tl.max(values, 1)
        below = tl.exp(values - tl.where(largest > NEVER, largest, 0.0)[:, None])
        tl.store(maxima + row * CHUNKS + chunk, largest, mask=chunk < CHUNKS)
        tl.store(sums + row * CHUNKS + chunk, tl.sum(below, 1), mask=chunk < CHUNKS)


@triton.jit(do_not_specialize=["suppressed_count"])
def pick(
    logits: tl.tensor,
    maxima: tl.tensor,
    sums: tl.tensor,
    seats: tl.tensor,
    rows: tl.tensor,
    named: tl.tensor,
    history: tl.tensor,
    suppressed: tl.tensor,
    suppressed_count: tl.tensor,
    tokens_out: tl.tensor,
    log_probs_out: tl.tensor,
    VOCABULARY: tl.constexpr,
    STRIDE: tl.constexpr,
    CHUNKS: tl.constexpr,
    PADDED_CHUNKS: tl.constexpr,
) -> None:
    """One row's best allowed tokens, the lower token first in a tie, or else its forced one.

    Bans are written into the logits, after `summarize` has counted those tokens in the softmax.
    A chunk's maximum is then only a bound, which is corrected when the chunk is opened.
    """
    row = tl.program_id(0).to(tl.int64)
    number = tl.load(rows + ROW_SEAT + row)
    if number >= 0:
        seat = seats + number * SEAT_FIELDS
        logits += row * STRIDE
        chunk = tl.arange(0, PADDED_CHUNKS)
        bounds = tl.load(maxima + row * CHUNKS + chunk, mask=chunk < CHUNKS, other=NEVER)
        masses = tl.load(sums + row * CHUNKS + chunk, mask=chunk < CHUNKS, other=0)
        largest = tl.max(bounds, 0)
        log_mass = tl.log(tl.sum(masses * tl.exp(bounds - largest), 0))
        is_sound = log_mass < _ALWAYS  # a row that has overflowed offers nothing
        column = tl.arange(0, CANDIDATE_COLUMNS)
        tokens = tl.zeros([CANDIDATE_COLUMNS], tl.int32)
        values = tl.full([CANDIDATE_COLUMNS], NEVER, tl.float32)
        length, forced = whole(seat + LENGTH), whole(seat + FORCED)
        own_named = named + whole(seat + SOURCE_START)
        if length < forced:
            tokens += tl.load(own_named + length)
            values = tl.where(column == 0, tl.load(logits + tokens).to(tl.float32), values)
        else:
            _ban(logits, suppressed, suppressed_count)
            first_only = tl.where(length == forced, whole(seat + BANNED_FIRST), 0)
            _ban(logits, own_named + forced, whole(seat + BANNED) + first_only)
            tl.store(logits + whole(seat + END_TOKEN), NEVER, length < whole(seat + MIN_TOKENS))
            _ban_repeats(logits, history + tl.load(rows + ROW_SLOT + row), seat)
            tl.debug_barrier()

            wanted = tl.where(is_sound, whole(seat + CANDIDATES), 0)
            taken = 0
            best, last, last_token = largest, largest, wanted * 0 - 1
            while (taken < wanted) & (best > NEVER):
                opened = tl.min(tl.where(bounds == best, chunk, _NO_TOKEN), 0)
                token = opened * CHUNK + tl.arange(0, CHUNK)
                inside = _logits_of(logits, token, VOCABULARY, STRIDE)
                is_left = (inside < last) | ((inside == last) & (token > last_token))
                inside = tl.where(is_left, inside, NEVER)
                winner = tl.min(tl.where(inside == best, token, _NO_TOKEN), 0)
                if winner < _NO_TOKEN:
                    tokens = tl.where(column == taken, winner, tokens)
                    values = tl.where(column == taken, best, values)
                    last, last_token = best, winner
                    taken += 1
                rest = tl.max(tl.where(token == winner, NEVER, inside), 0)
                bounds = tl.where(chunk == opened, rest, bounds)
                best = tl.max(bounds, 0)
        log_probs = tl.where(is_sound, values - largest - log_mass, NEVER)
        tl.store(tokens_out + row * CANDIDATE_COLUMNS + column, tokens)
        tl.store(log_probs_out + row * CANDIDATE_COLUMNS + column, log_probs)


@triton.jit
def _ban(logits: tl.tensor, tokens: tl.tensor, count: tl.tensor) -> None:
    first = 0
    while first < count:
        place = first + tl.arange(0, CHUNK)
        token = tl.load(tokens + place, mask=place < count, other=0)
        tl.store(logits + token, NEVER, mask=place < count)
        first += CHUNK


@triton.jit
def _ban_repeats(logits: tl.tensor, newest: tl.tensor, seat: tl.tensor) -> None:
    """Bans each token that would complete an n-gram which the hypothesis already holds.

    `newest` points at its last token in `history`, and each earlier one lies a seat's width before.
    """
    size, width = whole(seat + NGRAM), whole(seat + WIDTH)
    ngrams = tl.where(size > 0, whole(seat + LENGTH) - size + 1, 0)
    first = 0
    while first < ngrams:
        back = first + tl.arange(0, CHUNK)  # from the newest token to an n-gram's last
        matches = back < ngrams
        compared = 0
        while compared < size - 1:
            earlier = tl.load(newest - (back + 1 + compared) * width, mask=matches, other=0)
            matches &= earlier == tl.load(newest - compared * width)
            compared += 1
        token = tl.load(newest - back * width, mask=matches, other=0)
        tl.store(logits + token, NEVER, mask=matches)
        first += CHUNK


@triton.jit
def sample(
    logits: tl.tensor,
    seats: tl.tensor,
    nodes: tl.tensor,
    rows: tl.tensor,
    tokens: tl.tensor,
    log_probs: tl.tensor,
    VOCABULARY: tl.constexpr,
    STRIDE: tl.constexpr,
) -> None:
    """Puts a sampled row's draw, as `SamplingParams` defines it, in place of its best token.

    Nothing is sorted. Each cut in the ranking is a logit, which bisection finds.
    """
    row = tl.program_id(0).to(tl.int64)
    number = tl.load(rows + ROW_SEAT + row)
    seat = seats + tl.maximum(number, 0) * SEAT_FIELDS
    logits += row * STRIDE
    tokens += row * CANDIDATE_COLUMNS
    log_probs += row * CANDIDATE_COLUMNS
    best_log_prob = tl.load(log_probs)
    is_drawn = (whole(seat + IS_SAMPLED) > 0) & (whole(seat + LENGTH) >= whole(seat + FORCED))
    if (number >= 0) & is_drawn & (best_log_prob > NEVER):
        top = tl.load(logits + tl.load(tokens)).to(tl.float32)
        heat = tl.minimum(tl.maximum(tl.load(seat + TEMPERATURE), 1e-30), 1e30).to(tl.float32)
        top_k, top_p = tl.load(seat + TOP_K), tl.load(seat + TOP_P)
        uniform = tl.load(nodes + tl.load(rows + ROW_SLOT + row) * NODE_FIELDS + UNIFORM)
        mass, count, cut, _ = _measure(logits, top, heat, top * 0 + NEVER, VOCABULARY, STRIDE)
        goal, is_filtered = uniform * mass, (top_k > 0) | (top_p < 1)
        if is_filtered:
            # Tokens that tie at a cut weigh the same, and are ranked by their number.
            if (top_k > 0) & (top_k < count):
                cut, weight, above, count = _cut(
                    logits, top, heat, cut, top_k, True, VOCABULARY, STRIDE
                )
                mass = above + (top_k - count) * weight
            if top_p < 1:
                cut, weight, above, count = _cut(
                    logits, top, heat, cut, top_p * mass, False, VOCABULARY, STRIDE
                )
                mass = above + tl.maximum(tl.ceil((top_p * mass - above) / weight), 1.0) * weight
            cut, weight, above, count = _cut(
                logits, top, heat, cut, uniform * mass, False, VOCABULARY, STRIDE
            )
            goal = (uniform * mass - above) / weight
        token = _walk(logits, top, heat, cut, is_filtered, goal, VOCABULARY, STRIDE)
        value = tl.load(logits + token).to(tl.float32)
        tl.debug_barrier()
        tl.store(tokens, token)
        tl.store(log_probs, best_log_prob + (value - top))


@triton.jit
def _measure(
    logits: tl.tensor,
    top: tl.tensor,
    heat: tl.tensor,
    least: tl.tensor,
    VOCABULARY: tl.constexpr,
    STRIDE: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor, tl.tensor]:
    """Of the allowed logits from `least` up: their weight, their number, and the lowest. Then the
    highest of the others."""
    mass, count = tl.zeros([_SAMPLING_BLOCK], tl.float32), tl.zeros([_SAMPLING_BLOCK], tl.int32)
    lowest = tl.full([_SAMPLING_BLOCK], _ALWAYS, tl.float32)
    highest_other = tl.full([_SAMPLING_BLOCK], NEVER, tl.float32)
    first = 0
    while first < VOCABULARY:
        values = _logits_of(logits, first + tl.arange(0, _SAMPLING_BLOCK), VOCABULARY, STRIDE)
        is_in = (values >= least) & (values > NEVER)
        mass += tl.where(is_in, tl.exp((values - top) / heat), 0.0)
        count += is_in.to(tl.int32)
        lowest = tl.minimum(lowest, tl.where(is_in, values, _ALWAYS))
        highest_other = tl.maximum(highest_other, tl.where(is_in, NEVER, values))
        first += _SAMPLING_BLOCK
    total, number = tl.sum(mass.to(tl.float64), 0), tl.sum(count, 0).to(tl.float64)
    return total, number, tl.min(lowest, 0), tl.max(highest_other, 0)


@triton.jit
def _cut(
    logits: tl.tensor,
    top: tl.tensor,
    heat: tl.tensor,
    low: tl.tensor,
    goal: tl.tensor,
    BY_COUNT: tl.constexpr,
    VOCABULARY: tl.constexpr,
    STRIDE: tl.constexpr,
) -> tuple[tl.tensor, tl.tensor, tl.tensor, tl.tensor]:
    """The logit at which the running weight or count, from the best down to `low`, reaches `goal`.

    With it come its own weight, and the weight and the number of the logits above it. Both bounds
    are always logits of the row, so each round leaves out at least one.
    """
    high = top
    mass_above, count_above = goal * 0, goal * 0
    while low < high:
        middle = low / 2 + high / 2
        middle = tl.where((middle > low) & (middle < high), middle, high)
        mass, count, lowest, below = _measure(logits, top, heat, middle, VOCABULARY, STRIDE)
        if (count if BY_COUNT else mass) >= goal:
            low = lowest
        else:
            high, mass_above, count_above = below, mass, count
    weight = tl.maximum(tl.exp((high - top) / heat), 1e-30).to(tl.float64)
    return high, weight, mass_above, count_above


@triton.jit
def _walk(
    logits: tl.tensor,
    top: tl.tensor,
    heat: tl.tensor,
    cut: tl.tensor,
    counts_ties: tl.tensor,
    goal: tl.tensor,
    VOCABULARY: tl.constexpr,
    STRIDE: tl.constexpr,
) -> tl.tensor:
    """The token at which a running sum in the vocabulary's order passes `goal`.

    The sum is of all weights, or counts the logits that equal `cut`. If rounding keeps it short,
    the last token that added to it is taken.
    """
    found = 0
    first = 0
    while (first < VOCABULARY) & (goal >= 0):
        token = first + tl.arange(0, _SAMPLING_BLOCK)
        values = _logits_of(logits, token, VOCABULARY, STRIDE)
        ties = (values == cut).to(tl.float32)
        weights = tl.where(counts_ties, ties, tl.exp((values - top) / heat)).to(tl.float64)
        before = tl.cumsum(weights, 0) - weights
        found = tl.maximum(found, tl.max(tl.where((weights > 0) & (before <= goal), token, 0), 0))
        goal -= tl.sum(weights, 0)
        first += _SAMPLING_BLOCK
    return found
