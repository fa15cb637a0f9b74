/* Samples a screened row by rejection, at a temperature of 1 or less.
 *
 * A token is proposed from the scored ones' exact mass plus a bound on the unscored ones', and is
 * kept if top-k and top-p allow it. More tokens are scored only when either answer depends on them,
 * so the distribution is the unscreened one, though a seed takes another token.
 */
#define TAIL_DOUBT 2.0 /* the unscored tokens hold at most this many times their estimated mass */

typedef struct {
    Screened *s;
    const uint8_t *banned;
    float cut, lower; /* no unscored logit is above the cut, which next falls by `lower` */
    float top, sharpness;
    int64_t weighed; /* of s->masses, in which a banned token has none */
    double known, unknown; /* the scored tokens' mass, and the most that the others have */
} Urn;

INLINE void score_deeper(Urn *urn) {
    score_above(urn->s, urn->cut -= urn->lower, DOUBT);
    urn->lower = urn->lower < 16 ? urn->lower * 1.5f : INFINITY;
}

/* `tail` is tail_mass. Room is left for one token that was estimated far too low. */
INLINE void weigh(Urn *urn, double tail) {
    const Screened *s = urn->s;
    double known = urn->known;
    weigh_from(s, urn->weighed, urn->top, urn->sharpness);
    for (int64_t i = urn->weighed; i < s->scored; i++)
        if (urn->banned[s->exact[i].token]) s->masses[i] = 0;
        else known += s->masses[i];
    urn->weighed = s->scored, urn->known = known;
    double depth = urn->cut - urn->top, flat = TAIL_DOUBT * tail * exp(urn->s->best - urn->top) + exp(depth);
    urn->unknown = isinf(depth) ? 0 : fmin(flat, urn->s->size) * exp(depth * (urn->sharpness - 1.0));
}

KERNEL void deepen(Urn *urn) {
    score_deeper(urn);
    weigh(urn, tail_mass(urn->s));
}

/* The mass of the scored tokens that rank before this one, and how many of them are allowed. */
INLINE double mass_before(const Urn *urn, Candidate token, int64_t *count) {
    double mass = *count = 0;
    for (int64_t i = 0; i < urn->weighed; i++)
        if (by_rank(urn->s->exact + i, &token) < 0) mass += urn->s->masses[i], *count += !urn->banned[urn->s->exact[i].token];
    return mass;
}

/* One of the tokens that rank before `limit`, by its mass; NULL if the draw fell in the bound's slack. */
KERNEL const Candidate *propose(Urn *urn, Candidate limit, double uniform) {
    int64_t count, i = 0;
    double known = isinf(limit.logit) ? urn->known : mass_before(urn, limit, &count);
    double left = uniform * (known + (limit.logit > urn->cut ? 0 : urn->unknown));
    for (;; deepen(urn)) {
        for (; i < urn->weighed; i++)
            if (by_rank(urn->s->exact + i, &limit) < 0 && (left -= urn->s->masses[i]) < 0) return urn->s->exact + i;
        if (limit.logit > urn->cut || !(left < urn->unknown)) return NULL;
    }
}

/* The mass of the best `top_k` scored tokens, or of all if that is 0. */
INLINE double leading_mass(const Urn *urn, int64_t top_k) {
    if (!top_k) return urn->known;
    int32_t tokens[top_k];
    float masses[top_k];
    double total = 0;
    for (int64_t i = 0; i < top_k; i++) masses[i] = tokens[i] = 0;
    for (int64_t i = 0; i < urn->weighed; i++) offer((Candidate){urn->s->masses[i], 0}, top_k, tokens, masses);
    for (int64_t i = 0; i < top_k; i++) total += masses[i];
    return total;
}

KERNEL int passes_filters(Urn *urn, Candidate token, const Draw *draw) {
    for (int64_t rank; is_filtered(draw); deepen(urn)) {
        double before = mass_before(urn, token, &rank), known = draw->top_p < 1 ? leading_mass(urn, draw->top_k) : INFINITY;
        if (draw->top_k > 0 && rank >= draw->top_k) return 0;
        if (rank && !(before < draw->top_p * (known + urn->unknown))) return 0;
        if (token.logit > urn->cut && (!rank || before < draw->top_p * known)) break;
    }
    return 1;
}

/* SplitMix64. */
INLINE double next_uniform(uint64_t *state) {
    uint64_t z = *state += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return ((z ^ z >> 31) >> 11) * 0x1p-53;
}

KERNEL Candidate draw_screened(Screened *s, float cut, float tail, const uint8_t *banned, const Draw *draw) {
    Urn urn = {s, banned, cut, 1, -INFINITY, 1 / draw->temperature, 0, 0, 0};
    Candidate best = {-INFINITY, 0}, limit = best;
    for (int64_t i = 0;; score_deeper(&urn), tail = tail_mass(s)) {
        for (; i < s->scored; i++)
            if (!banned[s->exact[i].token] && s->exact[i].logit > best.logit) best = s->exact[i];
        if (best.logit > urn.cut || !isfinite(urn.cut)) break;
    }
    urn.top = best.logit;
    weigh(&urn, tail);
    uint64_t state = draw->uniform * 0x1p63;
    /* A token that fails rules out all below it, so few turns are needed unless a logit is NaN. */
    for (int turn = 0; turn < 1000 && isfinite(best.logit); turn++) {
        const Candidate *token = propose(&urn, limit, next_uniform(&state));
        if (token && passes_filters(&urn, *token, draw)) return *token;
        if (token) limit = *token;
    }
    return best;
}
