/* The output layer and `select` in one, for AVX2, where exact logits for all tokens cost too much.
 *
 * Every logit is first estimated from 2-bit weights, by table look-ups: one shuffle multiplies two
 * inputs for 32 tokens. The estimate's error is close to normal, with a known deviation. A token
 * gets its exact int8 logit if it could matter when that error is DOUBT deviations; the rest only
 * add their estimates to the softmax's total, of which they may hold TAIL_SHARE at most.
 */
#define SCREEN_TOKENS 64 /* in one panel of codes */
#define SCREEN_PANELS 16 /* in one task */
#define SCREEN_RUN 16    /* look-ups that are summed in 8 bits */
#define DOUBT 4.5f
#define TAIL_SHARE 0.008f
#define SURE_DEPTH 5.5f  /* a token this far under the best moves the total by 0.4% at most */
#define CODE_ERROR 0.322f /* of a 2-bit weight, in units of its token's scale */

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
    const vec first = {-far, -near, near, far, -far, -near, near, far};
    const vec second[2] = {{-far, -far, -far, -far, -near, -near, -near, -near}, {near, near, near, near, far, far, far, far}};
    for (int64_t i = 0; i < width; i += 2) {
        __m256i halves[2];
        UNROLL for (int h = 0; h < 2; h++)
            halves[h] = _mm256_cvtps_epi32((splat(x[i]) * first + splat(x[i + 1]) * second[h]) * splat(1 / step));
        __m256i words = _mm256_permute4x64_epi64(_mm256_packs_epi32(halves[0], halves[1]), 0xD8);
        __m128i bytes = _mm_packs_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256(words, 1));
        if (i % (2 * SCREEN_RUN) == 0) bytes = _mm_add_epi8(bytes, _mm_set1_epi8(-128)); /* makes the sum unsigned */
        _mm_storeu_si128((void *)(op->tables + (row * width + i) * 8), bytes);
    }
    op->table_ranges[2 * row] = step;
    op->table_ranges[2 * row + 1] = sqrtf(CODE_ERROR * CODE_ERROR * squares + step * step * width / 24);
}

INLINE void estimate_tile(const ScreenOp *op, int64_t row, const int height, int64_t panel, int64_t panels) {
    int64_t width = op->linear->padded_inputs, table_bytes = 8 * width;
    const uint8_t *codes = op->codes + panel * SCREEN_TOKENS * width / 4, *tables = op->tables + row * table_bytes;
    /* A 16-bit lane holds two tokens' bytes. `both` sums whole lanes and `odd` their high bytes. */
    __m256i both[TILE_ROWS][2], odd[TILE_ROWS][2];
    UNROLL for (int r = 0; r < height; r++)
        UNROLL for (int v = 0; v < 2; v++) both[r][v] = odd[r][v] = _mm256_setzero_si256();
    __m256i nibble = _mm256_set1_epi8(15);
    for (const uint8_t *end = tables + table_bytes; tables < end;) {
        __m256i run[TILE_ROWS][2];
        UNROLL for (int i = 0; i < SCREEN_RUN; i++, tables += 16) {
            __asm__("" : "+r"(tables), "+r"(codes), "+m"(nibble)); /* as in int8_products */
            __m256i index[2];
            UNROLL for (int v = 0; v < 2; v++) {
                index[v] = (__m256i)load_int(codes + 32 * v);
                index[v] = (i % 2 ? _mm256_srli_epi16(index[v], 4) : index[v]) & nibble;
            }
            if (i % 2) __builtin_prefetch((const void *)((uintptr_t)codes + 2048)), codes += SCREEN_TOKENS;
            UNROLL for (int r = 0; r < height; r++) {
                __m256i table = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)(tables + r * table_bytes)));
                UNROLL for (int v = 0; v < 2; v++) {
                    __m256i products = _mm256_shuffle_epi8(table, index[v]);
                    run[r][v] = i ? _mm256_add_epi8(run[r][v], products) : products;
                    __asm__("" : "+x"(run[r][v]));
                }
            }
        }
        UNROLL for (int r = 0; r < height; r++)
            UNROLL for (int v = 0; v < 2; v++) {
                both[r][v] = _mm256_add_epi16(both[r][v], run[r][v]);
                odd[r][v] = _mm256_add_epi16(odd[r][v], _mm256_srli_epi16(run[r][v], 8));
            }
        __asm__("" : "+m"(both), "+m"(odd));
    }
    __m256i offset = _mm256_set1_epi16((int16_t)(128 * width / (2 * SCREEN_RUN)));
    UNROLL for (int r = 0; r < height; r++)
        UNROLL for (int v = 0; v < 2; v++) {
            __m256i *out = (__m256i *)(op->estimates + ((row + r) * panels + panel) * SCREEN_TOKENS) + 2 * v;
            __m256i even = _mm256_sub_epi16(both[r][v], _mm256_slli_epi16(odd[r][v], 8));
            _mm256_storeu_si256(out, _mm256_sub_epi16(even, offset));
            _mm256_storeu_si256(out + 1, _mm256_sub_epi16(odd[r][v], offset));
        }
}

#define DEFINE_ESTIMATE(HEIGHT)                                                                       \
    KERNEL void estimate_##HEIGHT(const ScreenOp *op, int64_t row, int64_t panel, int64_t panels) {   \
        estimate_tile(op, row, HEIGHT, panel, panels);                                                \
    }
DEFINE_ESTIMATE(1) DEFINE_ESTIMATE(2) DEFINE_ESTIMATE(3) DEFINE_ESTIMATE(4)
static void (*const ESTIMATES[])(const ScreenOp *, int64_t, int64_t, int64_t) = {estimate_1, estimate_2, estimate_3, estimate_4};

KERNEL void estimate_task(const void *context, int index) {
    const ScreenJob *job = context;
    int64_t first = index * SCREEN_PANELS, end = least(job->panels, first + SCREEN_PANELS);
    for (int64_t row = 0, tiles = groups_of(4, job->rows); tiles; tiles--) {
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
    for (int64_t i = 0, size = s->size; i < size; i += SCREEN_TOKENS) {
        uint64_t lanes = 0;
        UNROLL for (int at = 0; at < SCREEN_TOKENS; at += LANES)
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
            UNROLL for (int at = 0; at < CACHE_LINE; at += 32) sums += widen(dot4(splat_int(0), load_int(x + i + at), load_int(weights + at)));
        }
        __m128i four = _mm_add_epi32(_mm256_castsi256_si128((__m256i)sums), _mm256_extracti128_si256((__m256i)sums, 1));
        four = _mm_add_epi32(four, _mm_srli_si128(four, 8));
        int32_t total = _mm_cvtsi128_si32(four) + _mm_extract_epi32(four, 1);
        exact[n].logit = fmaf(total, range[0] * linear->scales[token], range[1] * linear->sums[token]);
        if (exact[n].logit > s->best) s->best = exact[n].logit;
        estimates[token] = -INFINITY;
    }
    s->scored = end;
}

/* The unscored tokens' sum of e^(estimate - best). A float's own bits give each term within 4%. */
INLINE float tail_mass(const Screened *s) {
    const float per_unit = 1.44269504f * (1 << 23), one = (127 - 0.0573f) * (1 << 23);
    vec sums[4] = {splat(0), splat(0), splat(0), splat(0)}, shift = splat(one - s->best * per_unit);
    for (int64_t i = 0; i < s->size; i += 4 * LANES)
        UNROLL for (int v = 0; v < 4; v++) {
            vec bits = larger(multiply_add(load(s->estimates + i + v * LANES), splat(per_unit), shift), splat(1 << 28));
            sums[v] += _mm256_castsi256_ps(_mm256_cvtps_epi32(bits));
        }
    return sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

KERNEL void screen_task(const void *context, int row) {
    const ScreenJob *job = context;
    const ScreenOp *op = job->op;
    const SelectOp *select = op->select;
    int64_t size = job->panels * SCREEN_TOKENS, vocabulary = select->vocabulary;
    float estimates[size] __attribute__((aligned(64)));
    Candidate exact[size];
    vec step = splat(op->table_ranges[2 * row]);
    for (int64_t i = 0; i < size; i += LANES) {
        __m256i whole = _mm256_cvtepi16_epi32(_mm_loadu_si128((const void *)(op->estimates + row * size + i)));
        store(estimates + i, to_float((ivec)whole) * step * load(op->code_scales + i));
    }
    for (int64_t i = vocabulary; i < size; i++) estimates[i] = -INFINITY;
    Screened s = {op, row, size, 0, estimates, exact, -INFINITY};
    score_above(&s, max_in(estimates, size) - 2, 0);

    float cut = s.best - SURE_DEPTH, head, tail;
    for (float lower = 1.5f;; cut -= lower, lower *= 1.5f) {
        score_above(&s, cut, DOUBT);
        head = mass_of(exact, s.scored, s.best, 1), tail = tail_mass(&s);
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
