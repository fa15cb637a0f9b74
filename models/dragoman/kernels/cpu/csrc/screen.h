/* The output layer and `select` in one, with about a third of the arithmetic.
 *
 * Every logit is first estimated from the signs of its weights. The estimate has no bias, and its
 * error is normal, with a known deviation. A token gets its exact int8 logit if it could matter when
 * that error is ERROR_DEVIATIONS times as large. The rest only add their estimates to the softmax's
 * total, corrected by a sample: label smoothing leaves a tenth of the total spread over all of them.
 */
#define FIRST_DEPTH 2      /* under the best estimate: the tokens that give the total a first value */
#define BOTTOMLESS 50      /* a cut that must fall by this much takes every token */
#define SURE_DEPTH 5.5f    /* a token this far under the total's logarithm has a chance of 0.4% */
/* The deviation that the sample leaves in the total: the least, if a share of the vocabulary is enough
 * for that, and never more than the most. */
#define LEAST_ERROR 0.001f
#define MOST_ERROR 0.003f
#define CHEAP_SHARE (1.0f / 32)
#define FEWEST_SAMPLED 32
#define RUNNERS_UP 192     /* the fewest tokens that are scored to find the best few */
#define SCREEN_BLOCK 48    /* rows whose estimates are held at once; screening.py has it too */

/* Scores the likely tokens. Gives the logarithm of the softmax's total, and a cut that an unscored
 * logit is above only if its estimate errs by over ERROR_DEVIATIONS. */
INLINE float weigh_row(ScreenedRow *s, float *cut) {
    float head = total_in(s->logits, s->scored, s->best);
    float typical = s->op->typical_scale * s->deviation, variance = typical * typical;
    *cut = s->best + (head > 1 ? fminf(logf(head), SURE_DEPTH - 1) : 0) - SURE_DEPTH;
    for (;;) {
        score_above(s, *cut, ERROR_DEVIATIONS);
        head = total_in(s->logits, s->scored, s->best);
        float tail = tail_mass(s);
        if (!(tail > LEAST_ERROR / 3 * head) || isinf(*cut)) return s->best + logf(head + tail);
        /* A token's ratio of true to estimated mass is log-normal, and a sample's mean has that variance
         * over its size. The 0.001 is for the errors of `tail_mass`. Estimates overstate a mass by up
         * to e^(variance / 2), and half of that exponent is taken off. */
        float likely = tail * expf(-0.25f * variance), share = likely / (head + likely);
        float spread = (expm1f(variance) + 0.001f) * share * share;
        float size = fminf(spread / (LEAST_ERROR * LEAST_ERROR), CHEAP_SHARE * s->size);
        size = fmaxf(size, fmaxf(FEWEST_SAMPLED, spread / (MOST_ERROR * MOST_ERROR)));
        float bar = s->best + logf(tail / size), excess = *cut - ERROR_DEVIATIONS * typical - bar;
        /* Tokens that are over the bar would all be sampled, and once scored they need no sample. So the
         * cut goes about halfway to the bar, which moves as the tail shrinks, until the two are close. */
        float heaviest = s->best + logf(head + likely) - SURE_DEPTH;
        if (excess < 0.5f) return s->best + logf(head + tail * tail_correction(s, bar, heaviest));
        *cut = excess < BOTTOMLESS ? *cut - excess / 2 - 0.25f : -INFINITY;
    }
}

/* The cut falls, in growing steps, until the first is above it. So are the others, if their chances
 * are over e^-SURE_DEPTH. Below that a flat tail has thousands of rivals, and the best scored ones do. */
INLINE void take_best(ScreenedRow *s, float cut, const uint8_t *banned, int64_t count, int32_t *tokens, float *logits) {
    int64_t seen = 0;
    for (float lower = 0.7f;; lower *= 1.2f) {
        for (; seen < s->scored; seen++)
            if (s->logits[seen] > logits[count - 1] && !banned[s->tokens[seen]])
                insert_if_best((Candidate){s->logits[seen], s->tokens[seen]}, count, tokens, logits);
        int has_enough = logits[count - 1] > -INFINITY && s->scored >= RUNNERS_UP;
        if (!(logits[has_enough ? 0 : count - 1] < cut)) return;
        cut = lower < BOTTOMLESS ? cut - lower : -INFINITY;
        score_above(s, cut, ERROR_DEVIATIONS);
    }
}

KERNEL void screen_task(const void *context, int index) {
    const ScreenJob *job = context;
    const ScreenOp *op = job->op;
    const SelectOp *select = op->select;
    int64_t size = job->panels * SCREEN_TOKENS, row = job->first_row + index;
    ScreenedRow s = {.op = op, .row = row, .size = size, .deviation = op->table_ranges[2 * index + 1], .best = -INFINITY};
    s.ceilings = pool_room(job->panels * sizeof(vec) + (4 * size + LIST_SLACK) * sizeof(float) + size);
    s.estimates = (float *)(s.ceilings + job->panels), s.logits = s.estimates + size, s.spare = s.logits + size;
    uint8_t *banned = (uint8_t *)(s.spare + size);
    s.tokens = (int32_t *)(banned + size);
    float best_estimate = scale_estimates(&s, op->estimates + index * size, op->table_ranges[2 * index]), cut;
    score_above(&s, best_estimate - FIRST_DEPTH, 0);
    float log_total = weigh_row(&s, &cut);

    /* The total is now fixed, so neither bans nor the number of tokens wanted can change it. */
    memset(banned, 0, size);
    for (int64_t i = 0; i < select->suppressed_count; i++) banned[select->suppressed[i]] = 1;
    if (select->ban_offsets)
        for (int64_t i = select->ban_offsets[row]; i < select->ban_offsets[row + 1]; i++) banned[select->banned[i]] = 1;
    int32_t *tokens = select->tokens + row * select->columns;
    float *log_probs = select->log_probs + row * select->columns;
    for (int64_t i = 0; i < select->columns; i++) tokens[i] = 0, log_probs[i] = -INFINITY;
    if (select->ask_offsets) {
        const int32_t *offset = select->ask_offsets + row;
        score_exactly(&s, select->asked + offset[0], offset[1] - offset[0], log_probs + select->count);
    }
    const SamplingParams *draw = draw_of(select, row);
    if (select->forced && select->forced[row] >= 0) {
        tokens[0] = select->forced[row];
        score_exactly(&s, tokens, 1, log_probs);
    } else if (draw) {
        Candidate drawn = draw_screened(&s, cut, banned, draw);
        tokens[0] = drawn.token, log_probs[0] = drawn.logit;
    } else {
        take_best(&s, cut, banned, op->counts[row], tokens, log_probs);
    }
    for (int64_t i = 0; i < select->columns; i++) log_probs[i] -= log_total;
    op->work[row] = s.work;
}

KERNEL void run_screen(const void *arguments, int rows, int threads) {
    const ScreenOp *op = arguments;
    pool_for(threads, groups_of(STAGE_ROWS, rows), stage_task, &(LinearJob){.op = op->linear, .rows = rows});
    ScreenJob job = {op, 0, 0, groups_of(SCREEN_TOKENS, op->select->vocabulary)};
    for (; (job.rows = least(SCREEN_BLOCK, rows - job.first_row)); job.first_row += job.rows) {
        pool_for(threads, job.rows, tables_task, &job);
        pool_for(threads, groups_of(SCREEN_PANELS, job.panels), estimate_task, &job);
        pool_for(threads, job.rows, screen_task, &job);
    }
}
