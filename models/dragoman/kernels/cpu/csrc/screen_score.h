/* Screening's second pass: exact logits for the tokens of one row that could matter, and for a
 * sample of the others. */

#define ERROR_DEVIATIONS 3.5f
#define SCORE_AHEAD 8 /* tokens whose weights are on their way */
#define LIST_SLACK 4
#define MASK_TOKENS (SCREEN_TOKENS < 64 ? SCREEN_TOKENS : 64) /* compared with a cut in one go */

/* One row's tokens: those scored exactly so far, and the estimates of the others. */
typedef struct {
    const ScreenOp *op;
    int64_t row, size, scored;
    int64_t work;     /* exact logits computed, whether they were kept or not */
    float deviation;  /* of an estimate, in units of its token's scale */
    float *estimates; /* [size]; -inf once scored, and for padding */
    vec *ceilings;    /* [size / SCREEN_TOKENS]: by lane, the most that a panel's logits could be */
    int32_t *tokens;  /* [scored], with room for all and LIST_SLACK more */
    float *logits;    /* [scored] */
    float *spare;     /* [size], for one function at a time */
    float best;
} ScreenedRow;

/* Fills the estimates and ceilings from the first pass's sums, and gives the best estimate. */
INLINE float scale_estimates(const ScreenedRow *s, const int16_t *sums, float step) {
    const float *scales = s->op->sign_scales, *priors = s->op->priors;
    float *estimates = s->estimates;
    vec *ceiling = s->ceilings, best = splat(-INFINITY), margin = splat(ERROR_DEVIATIONS * s->deviation);
    for (int64_t first = 0, size = s->size; first < size; first += SCREEN_TOKENS) {
        vec highest = splat(-INFINITY), possible = highest;
        UNROLL for (int64_t v = 0, i = first; v < SCREEN_TOKENS / LANES; v++, i += LANES) {
            vec scale = load(scales + i);
            vec estimate = multiply_add(to_float(load_shorts(sums + i)), scale * splat(step), load(priors + i));
            store(estimates + i, estimate);
            highest = larger(estimate, highest);
            possible = larger(multiply_add(scale, margin, estimate), possible);
        }
        *ceiling++ = possible;
        best = larger(best, highest);
    }
    return max_of(best);
}

KERNEL void score_exactly(ScreenedRow *s, const int32_t *tokens, int64_t count, float *logits) {
    const LinearOp *linear = s->op->linear;
    int64_t width = linear->padded_inputs;
    const float step = linear->ranges[2 * s->row], zero = linear->ranges[2 * s->row + 1];
    const uint8_t *x = (const uint8_t *)linear->staged + s->row * width;
    const int8_t *by_token = s->op->by_token;
    const TokenTerms *terms = s->op->terms;
    for (int64_t n = 0; n < least(count, SCORE_AHEAD); n++)
        for (int64_t line = 0; line < width; line += CACHE_LINE) __builtin_prefetch(by_token + tokens[n] * width + line);
    for (int64_t n = 0; n < count; n++) {
        int64_t later = tokens[least(n + SCORE_AHEAD, count - 1)];
        __builtin_prefetch(terms + later);
        const int8_t *weights = by_token + tokens[n] * width, *ahead = by_token + later * width;
        ivec sums = splat_int(0);
        for (int64_t line = 0; line < width; line += CACHE_LINE) {
            __builtin_prefetch(ahead + line);
            UNROLL for (int64_t v = 0, i = line; v < CACHE_LINE / (int)sizeof(bytes); v++, i += sizeof(bytes)) {
                ivec products = dot4(splat_int(0), load_int(x + i), load_int(weights + i));
                sums += NARROW_SUMS ? widen(products) : products;
            }
        }
        const TokenTerms *own = terms + tokens[n];
        logits[n] = fmaf(sum_of_ints(sums), step * own->scale, zero * own->sum) + own->bias;
    }
    s->work += count;
}

/* Lists the tokens of these groups whose `estimates + weight * extra` is above the cut.
 * It writes a few entries too many, since a branch for each would often be mispredicted. */
INLINE int64_t list_above(const float *estimates, const float *extra, float weight, float cut,
                          const int32_t *groups, int64_t count, int32_t *out) {
    int32_t *next = out;
    for (int64_t n = 0; n < count; n++) {
        int32_t first = groups[n];
        uint64_t lanes = 0;
        UNROLL for (int at = 0; at < MASK_TOKENS; at += LANES)
            lanes |= (uint64_t)above(multiply_add(load(extra + first + at), splat(weight), load(estimates + first + at)), splat(cut)) << at;
        int32_t *end = next + __builtin_popcountll(lanes);
        do UNROLL for (int i = 0; i < LIST_SLACK; i++, lanes &= lanes - 1) next[i] = first + __builtin_ctzll(lanes | 1ull << 63);
        while ((next += LIST_SLACK) < end);
        next = end;
    }
    return next - out;
}

/* Scores every token whose estimate, raised by this many `deviations`, is above the cut. */
KERNEL void score_above(ScreenedRow *s, float cut, float deviations) {
    float *estimates = s->estimates;
    int32_t *tokens = s->tokens, groups[s->size / MASK_TOKENS];
    int64_t first = s->scored, count = 0;
    for (int64_t i = 0, size = s->size; i < size; i += MASK_TOKENS) {
        groups[count] = i;
        count += above(s->ceilings[i / SCREEN_TOKENS], splat(cut)) != 0;
    }
    int64_t end = first + list_above(estimates, s->op->sign_scales, deviations * s->deviation, cut, groups, count, tokens + first);
    score_exactly(s, tokens + first, end - first, s->logits + first);
    for (int64_t n = first; n < end; n++) estimates[tokens[n]] = -INFINITY;
    s->best = fmaxf(s->best, max_in(s->logits + first, end - first));
    s->scored = end;
}

#define LOG2_E 1.44269504f
#define MEAN_BULGE 0.0573f /* of log2(1 + f) over f, for f from 0 to 1 */

/* The unscored tokens' e^(estimate - best), summed. A float's own bits give each within 4%, since they
 * take 2^f for 1 + f. */
KERNEL float tail_mass(const ScreenedRow *s) {
    const float per_unit = LOG2_E * (1 << 23), one = (127 - MEAN_BULGE) * (1 << 23);
    const vec offset = splat(one - s->best * per_unit);
    vec sums[4] = {splat(0), splat(0), splat(0), splat(0)};
    for (const float *at = s->estimates, *end = at + s->size; at < end; at += SCREEN_TOKENS)
        UNROLL for (int v = 0; v < SCREEN_TOKENS / LANES; v++)
            sums[v % 4] += (vec)to_int(larger(multiply_add(load(at + v * LANES), splat(per_unit), offset), splat(1 << 28)));
    return sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

/* What `tail_mass` in effect adds to an estimate. A flat tail's tokens would all get much the same. */
INLINE float tail_mass_error(const ScreenedRow *s, float estimate) {
    float power = (estimate - s->best) * LOG2_E - MEAN_BULGE, f = power - floorf(power);
    return MEAN_BULGE * (6 * f * (1 - f) - 1) / LOG2_E;
}

/* The unscored tokens' true mass over their estimated one, by a sample. A token is taken if its luck
 * lifts its estimate over the bar, so with a chance of e^(estimate - bar). Its luck is the same in
 * every row, and so the rows of a batch mostly read the same weights.
 *
 * A token that was estimated far too low stands for far too much. If any stands for a logit over
 * `heaviest`, the sample is taken again at a lower bar. */
KERNEL float tail_correction(ScreenedRow *s, float bar, float heaviest) {
    const float *estimates = s->estimates, *luck = s->op->luck;
    int32_t *sample = s->tokens + s->scored; /* which is free, as are the logits beside it */
    float *logits = s->logits + s->scored;
    int32_t groups[s->size / MASK_TOKENS];
    for (int64_t n = 0; n < s->size / MASK_TOKENS; n++) groups[n] = n * MASK_TOKENS;
    int64_t count = list_above(estimates, luck, 1, bar, groups, s->size / MASK_TOKENS, sample);
    score_exactly(s, sample, count, logits);
    float *estimated = s->spare; /* in both, each mass is divided by its chance and by e^bar */
    for (int64_t n = 0; n < count; n++) {
        float estimate = estimates[sample[n]], lower = estimate < bar ? estimate : bar;
        logits[n] -= lower, estimated[n] = estimate + tail_mass_error(s, estimate) - lower;
        if (estimate < bar && logits[n] + bar > heaviest && bar - 1 < bar) return tail_correction(s, bar - 1, heaviest);
    }
    return count ? expf(log_total_of(logits, count) - log_total_of(estimated, count)) : 1;
}
