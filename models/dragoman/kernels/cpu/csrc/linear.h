/* A linear layer with the norm before it and the activation, gate and residual after it.
 *
 * First each row is staged: normalised and, for int8 weights, rotated and quantised on a scale of
 * its own. Then each task multiplies a block of staged rows by one panel of weights, tile by tile.
 */
#define PANEL (LANES * TILE_VECTORS)
#define ROTATION 64
#define STAGE_ROWS 8
#define BLOCK_BYTES (256 * 1024) /* of staged rows, which stay in L2 while the panels stream by */
#define RUN 16 /* inputs between two additions to a tile's totals; see avx2.c */

typedef struct {
    const LinearOp *op;
    int64_t rows, block_rows, panels;
} LinearJob;

/* `whole` says that there is no padding, and is a constant where this is inlined. */
INLINE void normalise_row(const LinearOp *op, const float *x, float *out, const int whole) {
    int64_t inputs = op->inputs, padded = op->padded_inputs;
    const float *gain = op->gain, *shift = op->shift, *balance = op->balance;
    vec totals[4] = {splat(0), splat(0), splat(0), splat(0)}, squares[4] = {splat(0), splat(0), splat(0), splat(0)};
#define EACH_VECTOR                                \
    for (int64_t i = 0; i < padded; i += 4 * LANES) \
        UNROLL for (int64_t v = 0, at = i; v < 4; v++, at += LANES)
#define LOAD(array, fill) (whole ? load(array + at) : load_some(array + at, inputs - at, fill))
    if (shift) EACH_VECTOR totals[v] += LOAD(x, 0);
    float mean = sum_of((totals[0] + totals[1]) + (totals[2] + totals[3])) / inputs;
    if (gain) EACH_VECTOR {
        vec value = LOAD(x, mean) - splat(mean);
        squares[v] = multiply_add(value, value, squares[v]);
    }
    float variance = sum_of((squares[0] + squares[1]) + (squares[2] + squares[3])) / inputs;
    vec scale = splat(1 / sqrtf(variance + (float)op->epsilon));
    EACH_VECTOR {
        vec value = LOAD(x, 0);
        if (gain) value = (value - splat(mean)) * scale * LOAD(gain, 0);
        if (shift) value += LOAD(shift, 0);
        if (balance) value *= LOAD(balance, 0);
        store(out + at, value);
    }
#undef LOAD
#undef EACH_VECTOR
}

KERNEL void normalise(const LinearOp *op, const float *x, float *out) {
    if (op->inputs == op->padded_inputs) normalise_row(op, x, out, 1);
    else normalise_row(op, x, out, 0);
}

/* An unscaled Hadamard transform of each 64 values spreads outliers before they are rounded. */
INLINE void quantise(float *x, int64_t count, uint8_t *out, float range[2]) {
    vec low = splat(INFINITY), high = splat(-INFINITY);
    for (int64_t i = 0; i < count; i += ROTATION) {
        vec block[ROTATION / LANES];
        UNROLL for (int v = 0; v < ROTATION / LANES; v++) block[v] = butterflies(load(x + i + v * LANES));
        UNROLL for (int span = 1; span < ROTATION / LANES; span *= 2)
            UNROLL for (int v = 0; v < ROTATION / LANES; v++)
                if (!(v & span)) {
                    vec a = block[v], b = block[v + span];
                    block[v] = a + b;
                    block[v + span] = a - b;
                }
        UNROLL for (int v = 0; v < ROTATION / LANES; v++) {
            store(x + i + v * LANES, block[v]);
            low = smaller(low, block[v]);
            high = larger(high, block[v]);
        }
    }
    float lowest = -max_of(-low), step = fmaxf((max_of(high) - lowest) / LEVELS, 1e-30f);
    for (int64_t i = 0; i < count; i += LANES)
        store_bytes(out + i, (load(x + i) - splat(lowest)) * splat(1 / step));
    range[0] = step;
    range[1] = ZERO_LEVEL ? lowest + ZERO_LEVEL * step : lowest;
}

KERNEL void stage_task(const void *context, int index) {
    const LinearJob *job = context;
    const LinearOp *op = job->op;
    int64_t width = op->padded_inputs;
    float normalised[width] __attribute__((aligned(64)));
    for (int64_t row = index * STAGE_ROWS; row < least(job->rows, (index + 1) * STAGE_ROWS); row++) {
        normalise(op, op->x + row * op->x_stride, op->scales ? normalised : (float *)op->staged + row * width);
        if (op->scales) quantise(normalised, width, (uint8_t *)op->staged + row * width, op->ranges + 2 * row);
    }
}

/* Where a tile prefetches: `ahead` moves on by `pace` bytes for each line of weights it reads. */
typedef struct {
    uintptr_t ahead;
    int64_t pace;
} Prefetch;

#define PANEL_LINES ((int)(PANEL * sizeof(float) / CACHE_LINE)) /* of one row's outputs */

#if GROUP == 8
#include "linear_i8mm.h"
#endif

/* Whether nothing but a bias, a ReLU and a residual follows the products of a whole panel. */
INLINE int is_plain(const LinearOp *op, int64_t column) {
    return column + PANEL <= op->outputs && !op->gate && op->activation <= RELU;
}

/* A plain tile goes from the registers to the outputs. Any other is left in `y` for `finish_tile`. */
INLINE void put_tile(const LinearOp *op, int64_t row, const int height, int64_t column,
                     vec tile[TILE_ROWS][TILE_VECTORS], vec y[TILE_ROWS][TILE_VECTORS]) {
#define EACH_VECTOR UNROLL for (int r = 0; r < height; r++) UNROLL for (int v = 0; v < TILE_VECTORS; v++)
    if (!is_plain(op, column)) {
        EACH_VECTOR y[r][v] = tile[r][v];
        return;
    }
    int64_t stride = op->outputs, at = row * stride + column;
    float *out = op->out + at;
    if (op->bias) EACH_VECTOR tile[r][v] += load(op->bias + column + v * LANES);
    if (op->activation) EACH_VECTOR tile[r][v] = larger(tile[r][v], splat(0));
    if (op->residual) EACH_VECTOR tile[r][v] += load(op->residual + at + r * stride + v * LANES);
    EACH_VECTOR store(out + r * stride + v * LANES, tile[r][v]);
#undef EACH_VECTOR
}

INLINE void int8_products(const LinearOp *op, int64_t row, const int height, int64_t column,
                          Prefetch prefetch, vec y[TILE_ROWS][TILE_VECTORS]) {
    int64_t width = op->padded_inputs;
    const uint8_t *x = (const uint8_t *)op->staged + row * width;
    const int8_t *weights = (const int8_t *)op->weights + column * width;
    ivec sums[TILE_ROWS][TILE_VECTORS];
#if GROUP == 8
    i8mm_sums(x, width, height, weights, prefetch, sums);
#else
    UNROLL for (int r = 0; r < height; r++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) sums[r][v] = splat_int(0);
    /* What the tile's outputs will touch arrives meanwhile, a line at a time. */
    uintptr_t out = (uintptr_t)(op->out + row * op->outputs + column), next_row = op->outputs * sizeof(float) - PANEL_LINES * CACHE_LINE;
    uintptr_t to_residual = op->residual ? (uintptr_t)op->residual - (uintptr_t)op->out : 0;
    int lines = height * PANEL_LINES;
    for (const uint8_t *end = x + width; x < end;) {
        if (lines) {
            __builtin_prefetch((const void *)out, 1), __builtin_prefetch((const void *)(out + to_residual));
            out += CACHE_LINE + (--lines % PANEL_LINES ? 0 : next_row);
        }
        ivec run[TILE_ROWS][TILE_VECTORS];
        UNROLL for (int r = 0; r < height; r++)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++) run[r][v] = NARROW_SUMS ? splat_int(0) : sums[r][v];
        UNROLL for (int i = 0; i < RUN; i += 4, x += 4, weights += 4 * PANEL) {
            __asm__("" : "+r"(x)); /* or GCC keeps an offset for each row and step, and spills */
            ivec w[TILE_VECTORS];
            UNROLL for (int v = 0; v < TILE_VECTORS; v++) w[v] = load_int(weights + v * 4 * LANES);
            __builtin_prefetch((const void *)prefetch.ahead, 0, 2);
            prefetch.ahead += prefetch.pace;
            UNROLL for (int r = 0; r < height; r++) {
                ivec four = load_shared(x + r * width);
                UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
                    run[r][v] = dot4_shared(run[r][v], four, w[v]);
                    if (NARROW_SUMS) __asm__("" : "+" VECTOR_REGISTER(run[r][v])); /* or it reorders the sums */
                }
            }
        }
        UNROLL for (int r = 0; r < height; r++)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                sums[r][v] = NARROW_SUMS ? sums[r][v] + widen(run[r][v]) : run[r][v];
        if (NARROW_SUMS) __asm__("" : "+m"(sums)); /* the registers are for the run */
    }
#endif
    vec tile[TILE_ROWS][TILE_VECTORS];
    UNROLL for (int r = 0; r < height; r++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            const float *range = op->ranges + 2 * (row + r);
            vec scale = splat(range[0]) * load(op->scales + column + v * LANES);
            vec offset = splat(range[1]) * load(op->sums + column + v * LANES);
            tile[r][v] = multiply_add(to_float(sums[r][v]), scale, offset);
        }
    put_tile(op, row, height, column, tile, y);
}

INLINE void float_products(const LinearOp *op, int64_t row, const int height, int64_t column,
                           Prefetch prefetch, vec y[TILE_ROWS][TILE_VECTORS]) {
    int64_t width = op->padded_inputs;
    const float *x = (const float *)op->staged + row * width;
    const float *weights = (const float *)op->weights + column * width;
    vec sums[TILE_ROWS][TILE_VECTORS];
    UNROLL for (int r = 0; r < height; r++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) sums[r][v] = splat(0);
    for (const float *end = x + width; x < end; x++, weights += PANEL) {
        vec w[TILE_VECTORS];
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) w[v] = load(weights + v * LANES);
        __builtin_prefetch((const void *)prefetch.ahead, 0, 2);
        prefetch.ahead += prefetch.pace;
        UNROLL for (int r = 0; r < height; r++)
            UNROLL for (int v = 0; v < TILE_VECTORS; v++)
                sums[r][v] = multiply_add(splat(x[r * width]), w[v], sums[r][v]);
    }
    put_tile(op, row, height, column, sums, y);
}

/* Each height is a function of its own, so that its sums have the registers to themselves. */
#define DEFINE_TILES(HEIGHT)                                                                          \
    KERNEL void int8_tile_##HEIGHT(const LinearOp *op, int64_t row, int64_t column, Prefetch prefetch, \
                                   vec y[TILE_ROWS][TILE_VECTORS]) {                                  \
        int8_products(op, row, HEIGHT < TILE_ROWS ? HEIGHT : TILE_ROWS, column, prefetch, y);         \
    }                                                                                                 \
    KERNEL void float_tile_##HEIGHT(const LinearOp *op, int64_t row, int64_t column, Prefetch prefetch, \
                                    vec y[TILE_ROWS][TILE_VECTORS]) {                                 \
        float_products(op, row, HEIGHT < TILE_ROWS ? HEIGHT : TILE_ROWS, column, prefetch, y);        \
    }
DEFINE_TILES(1) DEFINE_TILES(2) DEFINE_TILES(3) DEFINE_TILES(4) DEFINE_TILES(5) DEFINE_TILES(6)

typedef void (*Tile)(const LinearOp *, int64_t, int64_t, Prefetch, vec[TILE_ROWS][TILE_VECTORS]);
static const Tile INT8_TILES[] = {int8_tile_1, int8_tile_2, int8_tile_3, int8_tile_4, int8_tile_5, int8_tile_6};
static const Tile FLOAT_TILES[] = {float_tile_1, float_tile_2, float_tile_3, float_tile_4, float_tile_5, float_tile_6};

/* Each of these is x times a distribution function, so it is a ReLU less |x| times the tail. */
INLINE vec smooth_relu(vec x, int64_t activation) {
    vec size = larger(x, -x), tail;
    if (activation == GELU) { /* erfc by Abramowitz and Stegun's 7.1.26, which errs by 1.5e-7 */
        vec t = 1.0f / (1.0f + 0.3275911f * 0.70710678f * size);
        tail = ((((1.061405429f * t - 1.453152027f) * t + 1.421413741f) * t - 0.284496736f) * t + 0.254829592f) * t;
        tail *= 0.5f * exponential(-0.5f * size * size);
    } else {
        vec logit = size;
        if (activation == GELU_TANH) logit *= 1.5957691f * (1.0f + 0.044715f * size * size);
        tail = exponential(-logit);
        tail /= 1.0f + tail;
    }
    return larger(x, splat(0)) - size * tail;
}

/* `whole` says that the panel lies within the outputs, and is a constant where this is inlined. */
INLINE void finish_tile(const LinearOp *op, int64_t row, int64_t height, int64_t column, vec y[TILE_ROWS][TILE_VECTORS],
                        const int whole) {
    const float *residual = op->residual, *gate = op->gate;
    float *out = op->out;
    int64_t outputs = op->outputs, activation = op->activation;
    vec bias[TILE_VECTORS];
    UNROLL for (int v = 0; v < TILE_VECTORS; v++)
        bias[v] = op->bias ? load_some(op->bias + column + v * LANES, whole ? LANES : outputs - column - v * LANES, 0) : splat(0);
    for (int64_t r = 0; r < height; r++)
        UNROLL for (int v = 0; v < TILE_VECTORS; v++) {
            int64_t at = (row + r) * outputs + column + v * LANES, left = whole ? LANES : outputs - column - v * LANES;
            vec value = y[r][v] + bias[v];
            if (activation) value = activation == RELU ? larger(value, splat(0)) : smooth_relu(value, activation);
            if (gate) value *= load_some(gate + at, left, 0);
            if (residual) value += load_some(residual + at, left, 0);
            store_some(out + at, left, value);
        }
}

KERNEL void panel_task(const void *context, int index) {
    const LinearJob *job = context;
    const LinearOp *op = job->op;
    int64_t row = index / job->panels * job->block_rows, column = index % job->panels * PANEL;
    int64_t end = least(job->rows, row + job->block_rows), tiles = groups_of(TILE_ROWS, end - row);
    /* While this panel is multiplied, each tile fetches its share of the next one. */
    int64_t panel_bytes = PANEL * row_bytes_of(op);
    int64_t iterations = panel_bytes / (4 * PANEL);
    Prefetch prefetch = {(uintptr_t)op->weights + (column / PANEL + 1) * panel_bytes,
                         least(CACHE_LINE, groups_of(tiles, 4 * PANEL))};
    for (; tiles; tiles--, prefetch.ahead += iterations * prefetch.pace) {
        int64_t height = groups_of(tiles, end - row); /* even heights: no slow sliver at the end */
        vec y[TILE_ROWS][TILE_VECTORS];
        Tile tile = op->scales ? INT8_TILES[height - 1] : FLOAT_TILES[height - 1];
        tile(op, row, column, prefetch, y);
        if (column + PANEL > op->outputs) finish_tile(op, row, height, column, y, 0);
        else if (!is_plain(op, column)) finish_tile(op, row, height, column, y, 1);
        row += height;
    }
}

KERNEL void run_linear(const void *arguments, int rows, int threads) {
    const LinearOp *op = arguments;
    if (!rows) return;
    int64_t block_rows = groups_of(least(rows, groups_of(BLOCK_BYTES, rows * row_bytes_of(op))), rows);
    LinearJob job = {op, rows, block_rows, groups_of(PANEL, op->outputs)};
    pool_for(threads, groups_of(STAGE_ROWS, rows), stage_task, &job);
    pool_for(threads, groups_of(block_rows, rows) * job.panels, panel_task, &job);
}

KERNEL void norm_task(const void *context, int index) {
    const LinearJob *job = context;
    const LinearOp *op = job->op;
    float normalised[op->padded_inputs] __attribute__((aligned(64)));
    for (int64_t row = index * STAGE_ROWS; row < least(job->rows, (index + 1) * STAGE_ROWS); row++) {
        normalise(op, op->x + row * op->x_stride, normalised);
        memcpy(op->out + row * op->inputs, normalised, op->inputs * sizeof(float));
    }
}

KERNEL void run_norm(const void *op, int rows, int threads) {
    pool_for(threads, groups_of(STAGE_ROWS, rows), norm_task, &(LinearJob){.op = op, .rows = rows});
}
