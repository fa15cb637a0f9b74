/* From a row of logits to its best tokens, or to one sampled token, with log-probabilities. */
#include <stdlib.h>

typedef struct {
    float logit;
    int32_t token;
} Candidate;

typedef uint32_t unsigned_ivec __attribute__((vector_size(sizeof(vec))));

/* The sum of e^((x - best) * sharpness), to which a logit of -inf adds nothing. */
INLINE float mass_in(const float *x, int64_t size, float best, float sharpness) {
    double total = 0;
    for (int64_t block = 0; block < size; block += 64 * LANES) {
        vec sum = splat(0);
        for (int64_t i = block; i < least(size, block + 64 * LANES); i += LANES) {
            vec logits = load_some(x + i, size - i, -INFINITY);
            sum += exponential((logits - splat(best)) * splat(sharpness));
        }
        total += sum_of(sum);
    }
    return total;
}

/* The same at a sharpness of 1, with half the work and an error of up to 4e-6. `best` is the largest. */
INLINE float total_in(const float *x, int64_t size, float best) {
    const vec rounder = splat(3 << 22 | 127); /* leaves a power of two's exponent in a float's low bits */
    double total = 0;
    for (int64_t block = 0; block < size; block += 64 * LANES) {
        vec sums[2] = {splat(0), splat(0)};
        for (int64_t i = block, end = least(size, block + 64 * LANES); i < end; i += 2 * LANES) {
            fetch_later((uintptr_t)(x + size + i)); /* the next row, where x is a whole one */
            UNROLL for (int v = 0; v < 2; v++) {
                vec below = larger(splat(-60), load_some(x + i + v * LANES, size - i - v * LANES, -INFINITY) - splat(best));
                vec whole = multiply_add(below, splat(1.44269504f), rounder);
                vec part = multiply_add(below, splat(1.44269504f), rounder - whole);
                vec series = multiply_add(splat(0.00958285577f), part, splat(0.0559064402f));
                series = multiply_add(series, part, splat(0.240240987f));
                series = multiply_add(series, part, splat(0.693124192f));
                series = multiply_add(series, part, splat(1));
                sums[v] = multiply_add(series, (vec)((unsigned_ivec)whole << 23), sums[v]);
            }
        }
        total += sum_of(sums[0] + sums[1]);
    }
    return total;
}

INLINE float log_total_of(const float *x, int64_t size) {
    float best = max_in(x, size);
    return best + logf(total_in(x, size, best));
}

/* Puts a candidate among the best so far, which are best first, if it belongs there. */
INLINE void insert_if_best(Candidate candidate, int64_t count, int32_t *tokens, float *logits) {
    int64_t place = count - 1;
    if (!(candidate.logit > logits[place])) return;
    for (; place > 0 && logits[place - 1] < candidate.logit; place--) {
        logits[place] = logits[place - 1];
        tokens[place] = tokens[place - 1];
    }
    logits[place] = candidate.logit;
    tokens[place] = candidate.token;
}

/* Of equal logits, the lower token comes first. */
INLINE void keep_best(const float *x, int64_t size, int64_t count, int32_t *tokens, float *logits) {
    float worst = logits[count - 1];
    for (int64_t i = 0; i < size; i += LANES) {
        while (i + 5 * LANES <= size && !above(larger(larger(load(x + i), load(x + i + LANES)),
                                                      larger(load(x + i + 2 * LANES), load(x + i + 3 * LANES))), splat(worst)))
            i += 4 * LANES;
        for (unsigned lanes = above(load_some(x + i, size - i, -INFINITY), splat(worst)); lanes; lanes &= lanes - 1) {
            int64_t token = i + __builtin_ctz(lanes);
            insert_if_best((Candidate){x[token], token}, count, tokens, logits);
            worst = logits[count - 1];
        }
    }
}

static int by_rank(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    return a->logit != b->logit ? (a->logit < b->logit ? 1 : -1) : a->token - b->token;
}

INLINE int64_t gather_above(const float *x, int64_t size, float cut, Candidate *out) {
    int64_t count = 0;
    for (int64_t i = 0; i < size; i += LANES)
        for (unsigned lanes = above(load_some(x + i, size - i, -INFINITY), splat(cut)); lanes; lanes &= lanes - 1) {
            int64_t token = i + __builtin_ctz(lanes);
            out[count++] = (Candidate){x[token], token};
        }
    return count;
}

INLINE double mass_of(const Candidate *candidates, int64_t count, float best, float sharpness) {
    double mass = 0;
    for (int64_t i = 0; i < count; i++) mass += expf((candidates[i].logit - best) * sharpness);
    return mass;
}

/* The sampling filter: whether top-k and top-p keep the token at `rank`. `before` is the mass of the
 * tokens that rank before it, and `total` the mass of all that top-k keeps. */
INLINE int filter_keeps(const SamplingParams *draw, int64_t rank, double before, double total) {
    return (!(draw->top_k > 0) || rank < draw->top_k) && (!rank || before < draw->top_p * total);
}

/* Walks the tokens that the filters keep, best first. Only those above a cut are sorted; the cut is
 * lowered until they are enough. */
KERNEL int32_t draw_filtered(const float *x, int64_t size, float best, const SamplingParams *draw) {
    Candidate *kept = pool_room(size * sizeof *kept);
    float sharpness = 1 / draw->temperature;
    int64_t top_k = draw->top_k, count = 0;
    double total = top_k ? 0 : mass_in(x, size, best, sharpness);
    for (float depth = 4;; depth += depth < 32 ? 2 : INFINITY) {
        count = gather_above(x, size, best - depth, kept);
        int enough = top_k ? count >= top_k : mass_of(kept, count, best, sharpness) >= draw->top_p * total;
        if (enough || isinf(depth)) break;
    }
    if (!count) return 0;
    qsort(kept, count, sizeof *kept, by_rank);
    if (top_k) total = mass_of(kept, count = least(count, top_k), best, sharpness);
    double nucleus = 0;
    int64_t members = 0, chosen = 0;
    while (members < count && filter_keeps(draw, members, nucleus, total))
        nucleus += mass_of(kept + members++, 1, best, sharpness);
    for (double left = draw->uniform * nucleus; chosen < members - 1; chosen++)
        if ((left -= mass_of(kept + chosen, 1, best, sharpness)) < 0) break;
    return kept[chosen].token;
}

/* Walks the whole vocabulary in its own order, skipping a block at a time where it can. */
INLINE int32_t draw_unfiltered(const float *x, int64_t size, float best, const SamplingParams *draw) {
    const int64_t block = 16 * LANES, blocks = groups_of(block, size);
    float sharpness = 1 / draw->temperature, masses[blocks];
    double total = 0;
    for (int64_t b = 0; b < blocks; b++)
        total += masses[b] = mass_in(x + b * block, least(block, size - b * block), best, sharpness);
    double left = draw->uniform * total;
    int64_t first = 0, chosen = 0;
    for (int64_t b = 0; b < blocks; b++) {
        if (masses[b] > 0) first = b * block;
        if (left < masses[b]) break;
        left -= masses[b];
    }
    for (int64_t token = first; token < least(size, first + block) && left >= 0; token++) {
        float mass = expf((x[token] - best) * sharpness);
        if (mass > 0) chosen = token;
        left -= mass;
    }
    return chosen;
}

INLINE int is_filtered(const SamplingParams *draw) { return draw->top_k > 0 || draw->top_p < 1; }

/* NULL for a row that is not sampled. */
INLINE const SamplingParams *draw_of(const SelectOp *op, int64_t row) {
    return op->draws && op->draws[row].temperature > 0 ? op->draws + row : NULL;
}

KERNEL void select_task(const void *context, int row) {
    const SelectOp *op = context;
    int64_t size = op->vocabulary, count = op->count;
    float *x = op->logits + row * size, *log_probs = op->log_probs + row * op->columns;
    int32_t *tokens = op->tokens + row * op->columns;

    /* Tokens are banned after the softmax, so the others keep the model's own probabilities. */
    float best = max_in(x, size), log_total = logf(total_in(x, size, best));
    for (int64_t i = 0; i < count; i++) tokens[i] = 0, log_probs[i] = -INFINITY;
    if (op->ask_offsets)
        for (int64_t first = op->ask_offsets[row], i = first; i < op->ask_offsets[row + 1]; i++)
            log_probs[count + i - first] = x[op->asked[i]] - best - log_total;
    if (op->forced && op->forced[row] >= 0) {
        tokens[0] = op->forced[row];
        log_probs[0] = x[tokens[0]] - best - log_total;
        return;
    }
    for (int64_t i = 0; i < op->suppressed_count; i++) x[op->suppressed[i]] = -INFINITY;
    if (op->ban_offsets)
        for (int64_t i = op->ban_offsets[row]; i < op->ban_offsets[row + 1]; i++) x[op->banned[i]] = -INFINITY;

    const SamplingParams *draw = draw_of(op, row);
    if (draw) {
        float best_allowed = max_in(x, size);
        tokens[0] = is_filtered(draw) ? draw_filtered(x, size, best_allowed, draw)
                                      : draw_unfiltered(x, size, best_allowed, draw);
        log_probs[0] = x[tokens[0]];
    } else {
        keep_best(x, size, count, tokens, log_probs);
    }
    for (int64_t i = 0; i < count; i++) log_probs[i] = log_probs[i] - best - log_total;
}

KERNEL void run_select(const void *op, int rows, int threads) { pool_for(threads, rows, select_task, op); }

/* A small layer's weights stay in a core's own cache, and so can a few rows' logits. */
#define SMALL_LAYER_BYTES (1 << 20)
#define OUTPUT_ROWS (2 * TILE_ROWS)

typedef struct {
    const OutputOp *op;
    int rows;
} OutputJob;

KERNEL void output_task(const void *context, int index) {
    const OutputJob *job = context;
    int first = index * OUTPUT_ROWS, rows = least(OUTPUT_ROWS, job->rows - first);
    LinearOp linear = linear_from(*job->op->linear, first);
    SelectOp select = select_from(*job->op->select, first);
    float logits[rows * linear.outputs] __attribute__((aligned(64)));
    select.logits = linear.out = logits;
    run_linear(&linear, rows, 1);
    run_select(&select, rows, 1);
}

KERNEL void run_output(const void *arguments, int rows, int threads) {
    const OutputOp *op = arguments;
    int64_t bytes = op->linear->outputs * row_bytes_of(op->linear);
    if (bytes <= SMALL_LAYER_BYTES && rows >= 2 * OUTPUT_ROWS * threads) {
        pool_for(threads, groups_of(OUTPUT_ROWS, rows), output_task, &(OutputJob){op, rows});
        return;
    }
    run_linear(op->linear, rows, threads);
    run_select(op->select, rows, threads);
}
