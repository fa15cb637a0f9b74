/* The output layer and `select` in one. Exact logits for all tokens would be half of a step's
 * memory traffic.
 *
 * Every logit is first estimated from 2-bit weights, by table look-ups: one shuffle multiplies two
 * inputs for a vector of tokens. The estimate's error is close to normal, with a known deviation. A token
 * gets its exact int8 logit if it could matter when that error is DOUBT deviations; the rest only
 * add their estimates to the softmax's total, of which they may hold TAIL_SHARE at most.
 */
#include <float.h>

#define SCREEN_TOKENS (8 * LANES) /* in one panel of codes: two vectors of bytes */
#define SCREEN_PANELS (1024 / SCREEN_TOKENS) /* in one task */
#define SCREEN_ROWS (LANES / 2) /* in one tile, whose sums take half the registers */
#define SCREEN_RUN 16    /* look-ups that are summed in 8 bits */
#define DOUBT 4.5f
#define TAIL_SHARE 0.008f
#define SURE_DEPTH 5.5f  /* a token this far under the best moves the total by 0.4% at most */
#define CODE_ERROR 0.322f /* of a 2-bit weight, in units of its token's scale */

typedef uint8_t bytes __attribute__((vector_size(sizeof(vec))));
typedef uint16_t words __attribute__((vector_size(sizeof(vec))));

typedef struct {
    const ScreenOp *op;
    int64_t rows, panels;
} ScreenJob;

/* For each pair of inputs, its product with each of the 16 pairs of 2-bit weights. */
KERNEL void tables_task(const void *context, int row) {
    const ScreenOp *op = context;
    const LinearOp *linear = op->linear;
    int64_t width = linear->padded_inputs;
    float x[width] __attribute__((aligned(64)));
    normalise(linear, linear->x + row * linear->x_stride, x);
    quantise(x, width, (uint8_t *)linear->staged + row * width, linear->ranges + 2 * row);

    const float near = 0.4528f, far = 1.5104f; /* the best four levels for a normal variable */
    float widest = 1e-30f, squares = 0;
    for (int64_t i = 0; i < width; i += 2 * SCREEN_RUN) {
        vec sum = splat(0), square = splat(0);
        for (int64_t at = i; at < i + 2 * SCREEN_RUN; at += LANES) {
            sum += larger(load(x + at), -load(x + at));
            square = multiply_add(load(x + at), load(x + at), square);
        }
        widest = fmaxf(widest, sum_of(sum) * far);
        squares += sum_of(square);
    }
    float step = widest / (127 - SCREEN_RUN / 2); /* so no run's sum leaves a byte, after rounding */
    const __m256 first = {-far, -near, near, far, -far, -near, near, far};
    const __m256 second[2] = {{-far, -far, -far, -far, -near, -near, -near, -near}, {near, near, near, near, far, far, far, far}};
    for (int64_t i = 0; i < width; i += 2) {
        __m256i halves[2];
        UNROLL for (int h = 0; h < 2; h++) halves[h] = _mm256_cvtps_epi32((x[i] * first + x[i + 1] * second[h]) * (1 / step));
        __m256i wide = _mm256_permute4x64_epi64(_mm256_packs_epi32(halves[0], halves[1]), 0xD8);
        __m128i table = _mm_packs_epi16(_mm256_castsi256_si128(wide), _mm256_extracti128_si256(wide, 1));
        if (i % (2 * SCREEN_RUN) == 0) table = _mm_add_epi8(table, _mm_set1_epi8(-128)); /* makes the sum unsigned */
        _mm_storeu_si128((void *)(op->tables + (row * width + i) * 8), table);
    }
    op->table_ranges[2 * row] = step;
    op->table_ranges[2 * row + 1] = sqrtf(CODE_ERROR * CODE_ERROR * squares + step * step * width / 24);
}

INLINE void estimate_tile(const ScreenOp *op, int64_t row, const int height, int64_t panel, int64_t panels) {
    int64_t width = op->linear->padded_inputs, table_bytes = 8 * width;
    const uint8_t *codes = op->codes + panel * SCREEN_TOKENS * width / 4, *tables = op->tables + row * table_bytes;
    /* A 16-bit lane holds two tokens' bytes. `both` sums whole lanes and `odd` their high bytes. */
    words both[SCREEN_ROWS][2], odd[SCREEN_ROWS][2];
    UNROLL for (int r = 0; r < height; r++)
        UNROLL for (int v = 0; v < 2; v++) both[r][v] = odd[r][v] = (words){0};
    words nibbles = (words)splat_int(0x0F0F0F0F);
    for (const uint8_t *end = tables + table_bytes; tables < end;) {
        bytes run[SCREEN_ROWS][2];
        UNROLL for (int i = 0; i < SCREEN_RUN; i++, tables += 16) {
            __asm__("" : "+r"(tables), "+r"(codes), "+m"(nibbles)); /* as in int8_products */
            words index[2];
            UNROLL for (int v = 0; v < 2; v++) {
                index[v] = (words)load_int(codes + sizeof(bytes) * v);
                index[v] = (i % 2 ? index[v] >> 4 : index[v]) & nibbles;
            }
            for (int at = 0; i % 2 && at < SCREEN_TOKENS; at += CACHE_LINE)
                __builtin_prefetch((const void *)((uintptr_t)codes + 2048 + at));
            if (i % 2) codes += SCREEN_TOKENS;
            UNROLL for (int r = 0; r < height; r++) {
                ivec table = splat_table(tables + r * table_bytes);
                UNROLL for (int v = 0; v < 2; v++) {
                    bytes products = (bytes)look_up(table, (ivec)index[v]);
                    run[r][v] = i ? run[r][v] + products : products;
                    __asm__("" : "+v"(run[r][v]));
                }
            }
        }
        UNROLL for (int r = 0; r < height; r++)
            UNROLL for (int v = 0; v < 2; v++) {
                both[r][v] += (words)run[r][v];
                odd[r][v] += (words)run[r][v] >> 8;
            }
        __asm__("" : "+m"(both), "+m"(odd));
    }
    uint16_t offset = 128 * width / (2 * SCREEN_RUN);
    UNROLL for (int r = 0; r < height; r++)
        UNROLL for (int v = 0; v < 2; v++) {
            words sums[2] = {both[r][v] - (odd[r][v] << 8) - offset, odd[r][v] - offset};
            memcpy(op->estimates + ((row + r) * panels + panel) * SCREEN_TOKENS + v * sizeof(bytes), sums, sizeof sums);
        }
}

#define DEFINE_ESTIMATE(HEIGHT)                                                                       \
    KERNEL void estimate_##HEIGHT(const ScreenOp *op, int64_t row, int64_t panel, int64_t panels) {   \
        estimate_tile(op, row, HEIGHT <= SCREEN_ROWS ? HEIGHT : 1, panel, panels);                    \
    }
DEFINE_ESTIMATE(1) DEFINE_ESTIMATE(2) DEFINE_ESTIMATE(3) DEFINE_ESTIMATE(4)
DEFINE_ESTIMATE(5) DEFINE_ESTIMATE(6) DEFINE_ESTIMATE(7) DEFINE_ESTIMATE(8)
static void (*const ESTIMATES[])(const ScreenOp *, int64_t, int64_t, int64_t) = {
    estimate_1, estimate_2, estimate_3, estimate_4, estimate_5, estimate_6, estimate_7, estimate_8};

KERNEL void estimate_task(const void *context, int index) {
    const ScreenJob *job = context;
    int64_t first = index * SCREEN_PANELS, end = least(job->panels, first + SCREEN_PANELS);
    for (int64_t row = 0, tiles = groups_of(SCREEN_ROWS, job->rows); tiles; tiles--) {
        int64_t height = groups_of(tiles, job->rows - row);
        for (int64_t panel = first; panel < end; panel++) ESTIMATES[height - 1](job->op, row, panel, job->panels);
        row += height;
    }
}

/* One row's tokens: those scored exactly so far, and the estimates of the others. */
typedef struct {
    const ScreenOp *op;
    int64_t row, size, scored;
    float *estimates; /* [size]; -inf once scored, and for padding */
    Candidate *exact; /* [scored] */
    float *masses;    /* [scored], as `weigh_from` leaves them */
    float best;
} Screened;

/* Scores every token whose estimate, raised by `doubt` deviations, is above the cut. */
KERNEL void score_above(Screened *s, float cut, float doubt) {
    const LinearOp *linear = s->op->linear;
    const float *code_scales = s->op->code_scales, *range = linear->ranges + 2 * s->row;
    float *estimates = s->estimates;
    Candidate *exact = s->exact;
    int64_t width = linear->padded_inputs, first = s->scored, end = first;
    vec margin = splat(doubt * s->op->table_ranges[2 * s->row + 1]);
    for (int64_t i = 0, size = s->size; i < size; i += 64) {
        uint64_t lanes = 0;
        UNROLL for (int at = 0; at < 64; at += LANES)
            lanes |= (uint64_t)above(multiply_add(load(code_scales + i + at), margin, load(estimates + i + at)), splat(cut)) << at;
        for (; lanes; lanes &= lanes - 1) exact[end++].token = i + __builtin_ctzll(lanes);
    }
    const uint8_t *x = (const uint8_t *)linear->staged + s->row * width;
    for (int64_t n = first; n < end; n++) {
        int64_t token = exact[n].token, later = exact[least(n + 6, end - 1)].token;
        ivec sums = splat_int(0);
        for (int64_t i = 0; i < width; i += CACHE_LINE) {
            const int8_t *weights = s->op->by_token + token * width + i;
            __builtin_prefetch(s->op->by_token + later * width + i);
            UNROLL for (int at = 0; at < CACHE_LINE; at += sizeof(bytes)) {
                ivec products = dot4(splat_int(0), load_int(x + i + at), load_int(weights + at));
                sums += NARROW_SUMS ? widen(products) : products;
            }
        }
        exact[n].logit = fmaf(sum_of_ints(sums), range[0] * linear->scales[token], range[1] * linear->sums[token]);
        if (linear->bias) exact[n].logit += linear->bias[token];
        if (exact[n].logit > s->best) s->best = exact[n].logit;
        estimates[token] = -INFINITY;
    }
    s->scored = end;
}

/* Gives the scored tokens from `first` on their e^((logit - top) * sharpness), and sums those. */
INLINE float weigh_from(const Screened *s, int64_t first, float top, float sharpness) {
    for (int64_t i = first; i < s->scored; i++) s->masses[i] = s->exact[i].logit;
    vec sum = splat(0);
    for (int64_t i = first; i < s->scored; i += LANES) {
        vec masses = exponential((load_some(s->masses + i, s->scored - i, -INFINITY) - splat(top)) * splat(sharpness));
        store_some(s->masses + i, s->scored - i, masses);
        sum += masses;
    }
    return sum_of(sum);
}

/* The unscored tokens' sum of e^(estimate - best). A float's own bits give each term within 4%. */
INLINE float tail_mass(const Screened *s) {
    const float per_unit = 1.44269504f * (1 << 23), one = (127 - 0.0573f) * (1 << 23);
    vec sums[4] = {splat(0), splat(0), splat(0), splat(0)}, shift = splat(one - s->best * per_unit);
    for (int64_t i = 0; i < s->size; i += 4 * LANES)
        UNROLL for (int v = 0; v < 4; v++) {
            vec bits = larger(multiply_add(load(s->estimates + i + v * LANES), splat(per_unit), shift), splat(1 << 28));
            sums[v] += (vec)to_int(bits);
        }
    return sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

#include "screen_draw.h"

KERNEL void screen_task(const void *context, int row) {
    const ScreenJob *job = context;
    const ScreenOp *op = job->op;
    const SelectOp *select = op->select;
    int64_t size = job->panels * SCREEN_TOKENS, vocabulary = select->vocabulary;
    float estimates[size] __attribute__((aligned(64)));
    Candidate exact[size];
    vec step = splat(op->table_ranges[2 * row]);
    for (int64_t i = 0; i < size; i += LANES)
        store(estimates + i, to_float(load_shorts(op->estimates + row * size + i)) * step * load(op->code_scales + i));
    for (int64_t i = 0; op->linear->bias && i < vocabulary; i += LANES)
        store(estimates + i, load(estimates + i) + load_some(op->linear->bias + i, vocabulary - i, 0));
    for (int64_t i = vocabulary; i < size; i++) estimates[i] = -INFINITY;
    Screened s = {op, row, size, 0, estimates, exact, op->linear->out + row * vocabulary, -INFINITY};
    score_above(&s, max_in(estimates, size) - 2, 0);

    float cut = s.best - SURE_DEPTH, head, tail;
    for (;; cut -= 0.2f + 1.2f * logf(tail / (TAIL_SHARE * head))) { /* the tail falls about as e^cut */
        score_above(&s, cut, DOUBT);
        head = weigh_from(&s, 0, s.best, 1), tail = tail_mass(&s);
        if (!(tail > TAIL_SHARE * head) || isinf(cut)) break;
    }
    float best = s.best, log_total = logf(head + tail);

    /* The total is now fixed, so neither bans nor the number of tokens wanted can change it. */
    uint8_t banned[size];
    memset(banned, 0, size);
    for (int64_t i = 0; i < select->suppressed_count; i++) banned[select->suppressed[i]] = 1;
    if (select->ban_offsets)
        for (int64_t i = select->ban_offsets[row]; i < select->ban_offsets[row + 1]; i++) banned[select->banned[i]] = 1;
    int64_t count = op->counts[row], seen = 0;
    int32_t *tokens = select->tokens + row * select->count;
    float *log_probs = select->log_probs + row * select->count;
    for (int64_t i = 0; i < select->count; i++) tokens[i] = 0, log_probs[i] = -INFINITY;
    if (select->forced && select->forced[row] >= 0) {
        tokens[0] = select->forced[row];
        if (estimates[tokens[0]] > -INFINITY) estimates[tokens[0]] = INFINITY;
        score_above(&s, FLT_MAX, 0);
        for (int64_t i = 0; i < s.scored; i++)
            if (exact[i].token == tokens[0]) log_probs[0] = exact[i].logit - best - log_total;
        return;
    }
    const Draw *draw = draw_of(select, row);
    if (draw) {
        Candidate drawn = draw_screened(&s, cut, tail, banned, draw);
        tokens[0] = drawn.token, log_probs[0] = drawn.logit - best - log_total;
        return;
    }
    for (float lower = 2;; lower *= 2) {
        for (; seen < s.scored; seen++)
            if (!banned[exact[seen].token]) offer(exact[seen], count, tokens, log_probs);
        if (!(log_probs[count - 1] < cut)) break;
        cut = fmaxf(log_probs[count - 1], cut - lower);
        score_above(&s, cut, DOUBT);
    }
    for (int64_t i = 0; i < count; i++) log_probs[i] = log_probs[i] - best - log_total;
}

KERNEL void run_screen(const void *arguments, int rows, int threads) {
    const ScreenOp *op = arguments;
    ScreenJob job = {op, rows, groups_of(SCREEN_TOKENS, op->select->vocabulary)};
    pool_for(threads, rows, tables_task, op);
    pool_for(threads, groups_of(SCREEN_PANELS, job.panels), estimate_task, &job);
    pool_for(threads, rows, screen_task, &job);
}
