/* Samples a screened row by rejection, at a temperature of 1 or less.
 *
 * A scored token is proposed by its mass. Any other is proposed by the most that its mass could be,
 * and stands with the chance that its exact logit then gives it. The token is kept if top-k and top-p
 * allow it, and more tokens are scored only when that depends on them. So the distribution is the
 * unscreened one, though a seed takes another token.
 */
#define FAR_ABOVE 30 /* keeps a mass finite if a token turns up above the top */
#define TAIL_BOUND 3.0 /* the unscored tokens hold at most this many times their estimated mass */

typedef struct {
    ScreenedRow *s;
    const uint8_t *banned;
    float cut, lower; /* no unscored logit is above the cut, which next falls by `lower` */
    float top, sharpness;
    uint64_t state;  /* of the random numbers */
    float *masses;   /* [weighed] of the scored tokens. A banned one has none. */
    int64_t weighed;
    double known; /* their sum */
} Sampler;

/* SplitMix64. */
INLINE double next_uniform(Sampler *sampler) {
    uint64_t z = sampler->state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return ((z ^ z >> 31) >> 11) * 0x1p-53;
}

INLINE vec tempered(const Sampler *sampler, vec logits) {
    return exponential(smaller((logits - splat(sampler->top)) * splat(sampler->sharpness), splat(FAR_ABOVE)));
}

INLINE Candidate scored_token(const ScreenedRow *s, int64_t index) { return (Candidate){s->logits[index], s->tokens[index]}; }

INLINE int ranks_before(Candidate token, Candidate other) { return by_rank(&token, &other) < 0; }

INLINE void score_deeper(Sampler *sampler) {
    score_above(sampler->s, sampler->cut -= sampler->lower, ERROR_DEVIATIONS);
    sampler->lower = sampler->lower < 16 ? sampler->lower * 1.5f : INFINITY;
}

INLINE void weigh(Sampler *sampler) {
    const ScreenedRow *s = sampler->s;
    for (int64_t i = sampler->weighed; i < s->scored; i += LANES)
        store_some(sampler->masses + i, s->scored - i, tempered(sampler, load_some(s->logits + i, s->scored - i, -INFINITY)));
    for (int64_t i = sampler->weighed; i < s->scored; i++)
        if (sampler->banned[s->tokens[i]]) sampler->masses[i] = 0;
        else sampler->known += sampler->masses[i];
    sampler->weighed = s->scored;
}

/* The most mass that the unscored tokens have, with room for one that was estimated far too low. */
INLINE double unknown_mass(const Sampler *sampler) {
    const ScreenedRow *s = sampler->s;
    double depth = sampler->cut - sampler->top, flat = TAIL_BOUND * tail_mass(s) * exp(s->best - sampler->top) + exp(depth);
    return isinf(depth) ? 0 : fmin(flat, s->size) * exp(depth * (sampler->sharpness - 1.0));
}

/* The mass of the scored tokens that rank before this one, and how many of them are allowed. */
INLINE double mass_before(const Sampler *sampler, Candidate token, int64_t *count) {
    const ScreenedRow *s = sampler->s;
    double mass = *count = 0;
    for (int64_t i = 0; i < s->scored; i++)
        if (ranks_before(scored_token(s, i), token)) mass += sampler->masses[i], *count += !sampler->banned[s->tokens[i]];
    return mass;
}

/* By lane, the most mass that an unscored token of this panel has. */
INLINE vec most_mass(const Sampler *sampler, int64_t panel) {
    return tempered(sampler, smaller(sampler->s->ceilings[panel], splat(sampler->cut)));
}

/* One of the tokens that rank before `limit`, by its mass. The best token must be among them. */
KERNEL Candidate propose(Sampler *sampler, Candidate limit) {
    ScreenedRow *s = sampler->s;
    const int in_lane = SCREEN_TOKENS / LANES;
    int64_t count, panels = limit.logit > sampler->cut ? 0 : s->size / SCREEN_TOKENS;
    double ends[panels + 1]; /* of the scored tokens' share of a line, and then of each panel's */
    ends[0] = mass_before(sampler, limit, &count);
    for (int64_t panel = 0; panel < panels; panel++) ends[panel + 1] = ends[panel] + in_lane * sum_of(most_mass(sampler, panel));
    for (;;) {
        double at = next_uniform(sampler) * ends[panels];
        if (at < ends[0]) {
            for (int64_t i = 0; i < s->scored; i++)
                if (ranks_before(scored_token(s, i), limit) && (at -= sampler->masses[i]) < 0) return scored_token(s, i);
            continue;
        }
        int64_t panel = 0, lane = 0;
        for (int64_t end = panels, middle; (middle = (panel + end) / 2) > panel;)
            if (at < ends[middle]) end = middle;
            else panel = middle;
        vec most = most_mass(sampler, panel);
        for (at = (at - ends[panel]) / in_lane; lane < LANES - 1 && at >= most[lane]; lane++) at -= most[lane];
        Candidate token = {0, panel * SCREEN_TOKENS + (int)(next_uniform(sampler) * in_lane) * LANES + lane};
        if (!(s->estimates[token.token] > -INFINITY) || sampler->banned[token.token]) continue;
        score_exactly(s, &token.token, 1, &token.logit);
        float mass = expf((token.logit - sampler->top) * sampler->sharpness);
        if (ranks_before(token, limit) && next_uniform(sampler) * most[lane] < mass) return token;
    }
}

/* The mass of the best `top_k` scored tokens, or of all if that is 0. */
INLINE double leading_mass(const Sampler *sampler, int64_t top_k) {
    if (!top_k) return sampler->known;
    int32_t tokens[top_k];
    float masses[top_k];
    double total = 0;
    for (int64_t i = 0; i < top_k; i++) masses[i] = tokens[i] = 0;
    for (int64_t i = 0; i < sampler->weighed; i++) insert_if_best((Candidate){sampler->masses[i], 0}, top_k, tokens, masses);
    for (int64_t i = 0; i < top_k; i++) total += masses[i];
    return total;
}

/* The true total lies between two bounds. Tokens are scored until both give the same answer. */
KERNEL int passes_filters(Sampler *sampler, Candidate token, const SamplingParams *draw) {
    for (int64_t rank; is_filtered(draw); score_deeper(sampler), weigh(sampler)) {
        double before = mass_before(sampler, token, &rank), known = draw->top_p < 1 ? leading_mass(sampler, draw->top_k) : INFINITY;
        if (token.logit > sampler->cut && filter_keeps(draw, rank, before, known)) break;
        if (!filter_keeps(draw, rank, before, known + unknown_mass(sampler))) return 0;
    }
    return 1;
}

KERNEL Candidate draw_screened(ScreenedRow *s, float cut, const uint8_t *banned, const SamplingParams *draw) {
    Sampler sampler = {s, banned, cut, 1, -INFINITY, 1 / draw->temperature, draw->uniform * 0x1p63, s->spare, 0, 0};
    Candidate best = {-INFINITY, 0}, limit = best;
    for (int64_t i = 0;; score_deeper(&sampler)) {
        for (; i < s->scored; i++)
            if (!banned[s->tokens[i]] && s->logits[i] > best.logit) best = scored_token(s, i);
        if (best.logit > sampler.cut || !isfinite(sampler.cut)) break;
    }
    if (!isfinite(sampler.top = best.logit)) return best;
    weigh(&sampler);
    /* A token that fails rules out all below it, and the best never fails. */
    while (!passes_filters(&sampler, limit = propose(&sampler, limit), draw)) {}
    return limit;
}
