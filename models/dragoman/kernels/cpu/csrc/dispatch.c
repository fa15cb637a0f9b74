/* The library's whole interface: which variants this CPU can run, and running a list of ops. */
#include <stddef.h>
#include <string.h>
#include <time.h>

#include "from_row.h"
#include "ops.h"
#include "pool.h"
#include "variants.h"

#ifdef __aarch64__
#include <sys/auxv.h>

/* Linux's HWCAP_ASIMDDP and HWCAP2_I8MM, which older C libraries do not name. */
#define HAS_DOTPROD (1 << 20)
#define HAS_I8MM (1 << 13)

static int list_usable(const Variant *usable[VARIANT_COUNT]) {
    if (!(getauxval(AT_HWCAP) & HAS_DOTPROD)) return 0;
    int count = 0;
    if (getauxval(AT_HWCAP2) & HAS_I8MM) usable[count++] = &variant_neon_i8mm;
    usable[count++] = &variant_neon_dotprod;
    return count;
}
#else
static int list_usable(const Variant *usable[VARIANT_COUNT]) {
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi")) return 0;
    int count = 0;
    if (__builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw")) {
        if (__builtin_cpu_supports("avx512vbmi")) usable[count++] = &variant_avx512_vbmi;
        usable[count++] = &variant_avx512_vnni;
    }
#if COMPILER_HAS_AVX_VNNI
    if (__builtin_cpu_supports("avxvnni")) usable[count++] = &variant_avx_vnni;
#endif
    usable[count++] = &variant_avx2;
    return count;
}
#endif

/* The index-th best variant that this CPU runs, or NULL when there are no more. */
const Variant *dragoman_variant(int index) {
    const Variant *usable[VARIANT_COUNT];
    return index < list_usable(usable) ? usable[index] : NULL;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* Runs one op on the rows from `first` on. The ops that choose tokens are never in blocks. */
static void run_from(const Variant *variant, Step step, int first, int rows, int threads) {
#define CASE(KIND, Type, from)                                   \
    case KIND: {                                                 \
        Type op = from(*(const Type *)step.op, first);           \
        return variant->run[KIND](&op, rows, threads);           \
    }
    switch (step.kind) {
        CASE(OP_EMBED, EmbedOp, embed_from)
        CASE(OP_LINEAR, LinearOp, linear_from)
        CASE(OP_NORM, LinearOp, norm_from)
        CASE(OP_SPARSE, SparseOp, sparse_from)
        CASE(OP_STORE, StoreOp, store_from)
        CASE(OP_ATTEND, AttendOp, attend_from)
        CASE(OP_RECUR, RecurOp, recur_from)
    default:
        variant->run[step.kind](step.op, rows, threads);
    }
#undef CASE
}

/* `seconds` is NULL, or gets each op's time added to its kind's. */
static void run_steps(const Variant *variant, const Step *steps, int count, int first, int rows, int threads, double *seconds) {
    for (int i = 0; i < count; i++) {
        double began = seconds ? now() : 0;
        run_from(variant, steps[i], first, rows, threads);
        if (seconds) seconds[steps[i].kind] += now() - began;
    }
}

typedef struct {
    const Variant *variant;
    const BlocksOp *op;
    const int *edges;            /* [blocks + 1] */
    double (*seconds)[OP_KINDS]; /* [blocks], or NULL */
} BlocksJob;

static void block_task(const void *context, int index) {
    const BlocksJob *job = context;
    int first = job->edges[index], rows = job->edges[index + 1] - first;
    if (rows) run_steps(job->variant, job->op->steps, job->op->count, first, rows, 1, job->seconds ? job->seconds[index] : NULL);
}

static void run_blocks(const Variant *variant, const BlocksOp *op, int rows, int threads, double *seconds) {
    int blocks = threads * ((rows + op->block_rows * threads / 2) / (op->block_rows * threads)), edges[blocks + 1], longest = 0;
    edges[0] = 0;
    for (int block = 1; block <= blocks; block++) {
        int edge = (int64_t)block * rows / blocks;
        while (edge < rows && op->sentences[edge] == op->sentences[edge - 1]) edge++;
        edges[block] = edge;
        if (edge - edges[block - 1] > longest) longest = edge - edges[block - 1];
    }
    /* A block that is much over a thread's share would leave the others idle. */
    if (!blocks || 4 * longest * threads > 5 * rows) return run_steps(variant, op->steps, op->count, 0, rows, threads, seconds);
    double own[seconds ? blocks : 1][OP_KINDS], began = seconds ? now() : 0, busy = 0;
    memset(own, 0, sizeof own);
    pool_for(threads, blocks, block_task, &(BlocksJob){variant, op, edges, seconds ? own : NULL});
    if (!seconds) return;
    double elapsed = now() - began; /* is shared out as the threads' own time was */
    for (int i = 0; i < blocks * OP_KINDS; i++) busy += own[i / OP_KINDS][i % OP_KINDS];
    for (int i = 0; i < blocks * OP_KINDS; i++) seconds[i % OP_KINDS] += own[i / OP_KINDS][i % OP_KINDS] / busy * elapsed;
}

/* For profiles. It adds each op's time to its kind's. */
void dragoman_run_timed(const Variant *variant, const Step *steps, int count, int rows, int threads,
                        double seconds[OP_KINDS]) {
    threads = pool_acquire(threads);
    if (count == 1 && steps->kind == OP_BLOCKS) run_blocks(variant, steps->op, rows, threads, seconds);
    else run_steps(variant, steps, count, 0, rows, threads, seconds);
    pool_release(threads);
}

void dragoman_run(const Variant *variant, const Step *steps, int count, int rows, int threads) {
    dragoman_run_timed(variant, steps, count, rows, threads, NULL);
}
