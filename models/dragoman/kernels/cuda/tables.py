"""The tables that hold a search on the card, as the host and the kernels both read them.

A running sentence has a *seat*, and a run of cache slots: first one for each token of its source,
and then `width` for each step. Each of the latter is a *node* of its search tree. The hypothesis in
place q after t tokens is node `t * width + q`, and the keys and values of its last token lie in
that node's slot. Nothing is ever moved, so a sentence can sit out a step at no cost.

A step gives each seat that takes part a *group* of `width` neighbouring rows.
"""

from typing import NamedTuple

import triton.language as tl

from dragoman.options import MAX_WIDTH

MOST_ROWS = 8192  # in a step, which is also the limit of the setting `batch_rows`
PLACES = tl.constexpr(MAX_WIDTH)  # in a seat at most. Each is one bit of an int32.
CANDIDATE_COLUMNS = tl.constexpr(2 * MAX_WIDTH)  # the most that any search asks for
NEVER = tl.constexpr(float("-inf"))  # the log-probability of an empty place or a banned token


class Seat(NamedTuple):
    """One row of the float64 table `seats`. Only the first two fields ever change."""

    runs: bool  # it takes part in the next step that has room for it
    length: int  # steps taken
    width: int
    source_start: int  # its first slot
    source_length: int
    is_hosted: bool  # the host chooses its next nodes, so it stops after each step
    is_sampled: bool
    is_aligned: bool
    candidates: int  # for each row
    end_token: int
    min_tokens: int
    max_tokens: int
    n_best: int
    ngram: int  # the size that may not repeat, or 0
    # From its first slot on, the array `named` has this many tokens of each kind, in this order.
    forced: int
    banned: int
    banned_first: int
    certain: int  # of the forced tokens, which cost nothing
    floor: float
    alpha: float
    is_gnmt: bool
    temperature: float
    top_k: int
    top_p: float


def _of_seat(name: str) -> tl.constexpr:
    return tl.constexpr(Seat._fields.index(name))


SEAT_FIELDS = tl.constexpr(len(Seat._fields))
RUNS, LENGTH, WIDTH = map(_of_seat, ("runs", "length", "width"))
SOURCE_START, SOURCE_LENGTH = map(_of_seat, ("source_start", "source_length"))
IS_HOSTED, IS_SAMPLED, IS_ALIGNED = map(_of_seat, ("is_hosted", "is_sampled", "is_aligned"))
CANDIDATES, END_TOKEN, N_BEST, NGRAM = map(_of_seat, ("candidates", "end_token", "n_best", "ngram"))
MIN_TOKENS, MAX_TOKENS, FLOOR = map(_of_seat, ("min_tokens", "max_tokens", "floor"))
FORCED, BANNED, BANNED_FIRST = map(_of_seat, ("forced", "banned", "banned_first"))
CERTAIN, ALPHA, IS_GNMT = map(_of_seat, ("certain", "alpha", "is_gnmt"))
TEMPERATURE, TOP_K, TOP_P = map(_of_seat, ("temperature", "top_k", "top_p"))

# The float64 table `nodes`, by slot. PARENT is a place of the step before. UNIFORM is the random
# number that draws a sample's next token.
NODE_FIELDS = tl.constexpr(4)
TOKEN, TOTAL, PARENT, UNIFORM = map(tl.constexpr, range(NODE_FIELDS.value))

# The float64 table `pools` is [seats, fields, places]: each seat's finished hypotheses, best first.
POOL_SIZE = tl.constexpr(5 * MAX_WIDTH)
POOL_SCORE, POOL_TOTAL, POOL_LENGTH, POOL_TOKEN, POOL_PARENT = map(
    tl.constexpr, range(0, POOL_SIZE.value, MAX_WIDTH)
)

# The int32 table `rows` is [fields, rows], and each step writes it anew. These are the offsets of
# its fields. A row that holds no live hypothesis has -1 for its seat and its slots.
ROWS_SIZE = tl.constexpr(14 * MOST_ROWS)
(
    ROW_SEAT,
    ROW_TOKEN,
    ROW_POSITION,
    ROW_SLOT,
    ROW_PARENT_SLOT,
    ROW_ALIGNED_SLOT,  # its slot if its seat keeps alignments
    ROW_WIDTH,
    ROW_SOURCE_START,
    ROW_SOURCE_LENGTH,
    ROW_FIRST_NODE,
    ROW_NODES,  # that its seat has so far, this step's included
    GROUP_SEAT,  # these two are by group
    GROUP_ROW,
    GROUP_COUNT,  # one number
) = map(tl.constexpr, range(0, ROWS_SIZE.value, MOST_ROWS))


class WantedResult(NamedTuple):
    """One row of the int64 table that says which finished hypotheses to write out, and where."""

    seat: int
    place: int
    start: int  # of its tokens, and of its totals
    alignment_start: int  # or -1
    alignment_stride: int  # from one step's weights to the next's


WANTED_FIELDS = tl.constexpr(len(WantedResult._fields))
WANTED_SEAT, WANTED_PLACE, WANTED_START, WANTED_ALIGNMENT, WANTED_STRIDE = map(
    tl.constexpr, range(WANTED_FIELDS.value)
)
