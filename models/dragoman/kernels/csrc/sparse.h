/* A linear layer whose inputs are mostly zero, as they are after a ReLU. Only the weights of the
 * other inputs are read, and nothing is quantised. */
#define SPARSE_INPUTS 4 /* added to the outputs in one pass */

INLINE void sparse_row(const SparseOp *op, int64_t row, const int half) {
    int64_t inputs = op->inputs, outputs = op->outputs, count = 0, element = half ? 2 : 4;
    const float *x = op->x + row * op->x_stride;
    const char *weights[inputs + 3 * SPARSE_INPUTS];
    float values[inputs + 3 * SPARSE_INPUTS];
    for (int64_t i = 0; i < inputs; i += LANES) {
        vec some = load_some(x + i, inputs - i, 0);
        for (unsigned lanes = above(some * some, splat(0)); lanes; lanes &= lanes - 1) {
            int64_t input = i + __builtin_ctz(lanes);
            weights[count] = (const char *)op->weights + input * outputs * element;
            values[count++] = x[input];
        }
    }
    for (int k = 0; k < 3 * SPARSE_INPUTS; k++) weights[count + k] = op->weights, values[count + k] = 0;

    float sums[groups_of(LANES, outputs) * LANES] __attribute__((aligned(64)));
    memset(sums, 0, sizeof sums);
    for (int64_t first = 0; first < count; first += SPARSE_INPUTS) {
        const char *from[SPARSE_INPUTS], *next[SPARSE_INPUTS];
        vec factors[SPARSE_INPUTS];
        UNROLL for (int k = 0; k < SPARSE_INPUTS; k++) {
            from[k] = weights[first + k], next[k] = weights[first + k + 2 * SPARSE_INPUTS];
            factors[k] = splat(values[first + k]);
        }
        const int64_t line = CACHE_LINE / element;
        int64_t i = 0;
        for (; i + line <= outputs; i += line) {
            UNROLL for (int k = 0; k < SPARSE_INPUTS; k++) __builtin_prefetch(next[k] + i * element);
            UNROLL for (int64_t at = i; at < i + line; at += LANES) {
                vec sum = load(sums + at);
                UNROLL for (int k = 0; k < SPARSE_INPUTS; k++)
                    sum = multiply_add(factors[k], load_either(from[k], half, at, LANES), sum);
                store(sums + at, sum);
            }
        }
        for (; i < outputs; i += LANES)
            for (int k = 0; k < SPARSE_INPUTS; k++)
                store(sums + i, multiply_add(factors[k], load_either(from[k], half, i, outputs - i), load(sums + i)));
    }
    for (int64_t i = 0; i < outputs; i += LANES) {
        vec sum = load(sums + i);
        if (op->residual) sum += load_some(op->residual + row * outputs + i, outputs - i, 0);
        store_some(op->out + row * outputs + i, outputs - i, sum);
    }
}

KERNEL void sparse_task(const void *context, int row) {
    const SparseOp *op = context;
    if (op->half) sparse_row(op, row, 1);
    else sparse_row(op, row, 0);
}

KERNEL void run_sparse(const void *op, int rows, int threads) { pool_for(threads, rows, sparse_task, op); }
