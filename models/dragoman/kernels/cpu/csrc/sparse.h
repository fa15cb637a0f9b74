/* A linear layer whose inputs are mostly zero, as they are after a ReLU. Only the weights of the
 * other inputs are read, and nothing is quantised.
 *
 * First each row's other inputs are listed. Then a thread takes many rows through one panel of
 * outputs, whose weights stay in its L2 meanwhile.
 */
#define SPARSE_VECTORS (LANES > 4 ? 8 : 16)
#define SPARSE_PANEL (SPARSE_VECTORS * LANES)
#define SPARSE_ROWS 8   /* in one task */
#define SPARSE_STREAM_ROWS 48
#define SPARSE_AHEAD 8 /* inputs whose weights are on their way. A list has room for as many more. */

typedef struct {
    const SparseOp *op;
    int64_t rows, blocks; /* of SPARSE_ROWS */
} SparseJob;

KERNEL void list_task(const void *context, int index) {
    const SparseJob *job = context;
    const SparseOp *op = job->op;
    for (int64_t row = index * SPARSE_ROWS; row < least(job->rows, (index + 1) * SPARSE_ROWS); row++) {
        const float *x = op->x + row * op->x_stride;
        SparseInput *listed = op->listed + row * op->listed_stride, *next = listed + 1;
        for (int64_t i = 0, inputs = op->inputs; i < inputs; i += 64) {
            UNROLL for (int line = 0; line < 4; line++) __builtin_prefetch((const void *)((uintptr_t)(x + i) + 1024 + line * CACHE_LINE));
            for (uint64_t lanes = nonzero_among(x + i, inputs - i); lanes; lanes &= lanes - 1) {
                int32_t input = i + __builtin_ctzll(lanes);
                *next++ = (SparseInput){input, x[input]};
            }
        }
        listed->input = next - listed - 1;
        memset(next, 0, SPARSE_AHEAD * sizeof *next);
    }
}

INLINE void sparse_rows(const SparseJob *job, int64_t row, int64_t end, int64_t column, const int half) {
    const SparseOp *op = job->op;
    const int64_t bytes = SPARSE_PANEL * (half ? 2 : 4);
    const char *panel = (const char *)op->weights + column / SPARSE_PANEL * op->inputs * bytes;
    /* Many rows read most of a panel between them, so each fetches its share of the next one, in order. */
    int64_t share = job->rows < SPARSE_STREAM_ROWS ? 0 : groups_of(job->rows, op->inputs * bytes / CACHE_LINE) * CACHE_LINE;
    for (; row < end; row++) {
        const SparseInput *listed = op->listed + row * op->listed_stride + 1;
        uintptr_t ahead = (uintptr_t)panel + op->inputs * bytes + row * share, far_enough = ahead + share;
        int64_t count = listed[-1].input, at = row * op->outputs + column;
        for (int64_t line = 0; line < 12; line++) fetch_later((uintptr_t)(listed + op->listed_stride) + line * CACHE_LINE);
        vec sums[SPARSE_VECTORS];
        UNROLL for (int v = 0; v < SPARSE_VECTORS; v++) sums[v] = splat(0);
        for (int64_t n = -SPARSE_AHEAD; n < count; n++) {
            UNROLL for (int64_t line = 0; line < bytes; line += CACHE_LINE)
                __builtin_prefetch(panel + listed[n + SPARSE_AHEAD].input * bytes + line);
            if (ahead < far_enough) fetch_later(ahead), ahead += CACHE_LINE;
            if (n < 0) continue;
            const char *weights = panel + listed[n].input * bytes;
            UNROLL for (int v = 0; v < SPARSE_VECTORS; v++)
                sums[v] = multiply_add(splat(listed[n].value), load_either(weights, half, v * LANES, LANES), sums[v]);
        }
        UNROLL for (int v = 0; v < SPARSE_VECTORS; v++) {
            int64_t left = op->outputs - column - v * LANES;
            if (op->residual) sums[v] += load_some(op->residual + at + v * LANES, left, 0);
            store_some(op->out + at + v * LANES, left, sums[v]);
        }
    }
}

KERNEL void sparse_task(const void *context, int index) {
    const SparseJob *job = context;
    int64_t row = index % job->blocks * SPARSE_ROWS, end = least(job->rows, row + SPARSE_ROWS);
    int64_t column = index / job->blocks * SPARSE_PANEL;
    if (job->op->half) sparse_rows(job, row, end, column, 1);
    else sparse_rows(job, row, end, column, 0);
}

KERNEL void run_sparse(const void *arguments, int rows, int threads) {
    SparseJob job = {arguments, rows, groups_of(SPARSE_ROWS, rows)};
    pool_for(threads, job.blocks, list_task, &job);
    pool_for(threads, job.blocks * groups_of(SPARSE_PANEL, job.op->outputs), sparse_task, &job);
}
