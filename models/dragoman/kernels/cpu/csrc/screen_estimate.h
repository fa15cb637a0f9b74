/* Screening's first pass: estimates every logit from the signs of its weights. screen.h has the method.
 *
 * Each four inputs of a row make a table of their 16 signed sums, so one shuffle multiplies four
 * inputs for a whole vector of tokens.
 */
#define SCREEN_TOKENS (8 * LANES) /* in one panel of signs: two vectors of bytes */
#define SCREEN_PANELS (1024 / SCREEN_TOKENS) /* in one task */
#define SCREEN_ROWS (VECTOR_REGISTERS > 16 ? 8 : 6) /* in one tile */
#define SCREEN_RUN 16 /* look-ups that are summed in 8 bits */
#define RUN_INPUTS (4 * SCREEN_RUN)
#define SIGN_ERROR 0.603f /* of a normal weight that only its sign stands for, in units of its token's scale */
#ifndef LOOK_UP_NEEDS_MASK
#define LOOK_UP_NEEDS_MASK 1
#endif

typedef uint8_t bytes __attribute__((vector_size(sizeof(vec))));
typedef uint16_t words __attribute__((vector_size(sizeof(vec))));
typedef uint8_t sixteen_bytes __attribute__((vector_size(16)));

/* A block of rows. The scratch that ScreenOp names is counted from its first. */
typedef struct {
    const ScreenOp *op;
    int64_t first_row, rows, panels;
} ScreenJob;

static const float SIGNS[4][16] = {{-1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1},
                                   {-1, -1, 1, 1, -1, -1, 1, 1, -1, -1, 1, 1, -1, -1, 1, 1},
                                   {-1, -1, -1, -1, 1, 1, 1, 1, -1, -1, -1, -1, 1, 1, 1, 1},
                                   {-1, -1, -1, -1, -1, -1, -1, -1, 1, 1, 1, 1, 1, 1, 1, 1}};

KERNEL void tables_task(const void *context, int index) {
    const ScreenJob *job = context;
    const ScreenOp *op = job->op;
    int64_t width = op->linear->padded_inputs;
    const float *x = op->projected + (job->first_row + index) * width;
    float widest = 1e-30f, squares = 0;
    for (int64_t i = 0; i < width; i += RUN_INPUTS) {
        vec sum = splat(0), square = splat(0);
        for (int64_t at = i; at < i + RUN_INPUTS; at += LANES) {
            sum += larger(load(x + at), -load(x + at));
            square = multiply_add(load(x + at), load(x + at), square);
        }
        widest = fmaxf(widest, sum_of(sum));
        squares += sum_of(square);
    }
    float step = widest / (127 - SCREEN_RUN / 2); /* so no run's sum leaves a byte, after rounding */
    for (int64_t i = 0; i < width; i += 4) {
        vec sums[16 / LANES];
        UNROLL for (int v = 0; v < 16 / LANES; v++) {
            sums[v] = splat(0);
            UNROLL for (int n = 0; n < 4; n++) sums[v] = multiply_add(splat(x[i + n]), load(SIGNS[n] + v * LANES), sums[v]);
            sums[v] *= splat(1 / step);
        }
        sixteen_bytes table = (sixteen_bytes)to_table(sums);
        if (i % RUN_INPUTS == 0) table += 128; /* makes a run's sum unsigned */
        memcpy(op->tables + 4 * (index * width + i), &table, sizeof table);
    }
    op->table_ranges[2 * index] = step;
    op->table_ranges[2 * index + 1] = sqrtf(SIGN_ERROR * SIGN_ERROR * squares + step * step * width / (4 * 12));
}

INLINE void estimate_panel(const ScreenJob *job, int64_t row, const int height, int64_t panel) {
    const ScreenOp *op = job->op;
    int64_t width = op->linear->padded_inputs, table_bytes = 4 * width;
    const uint8_t *signs = op->signs + panel * SCREEN_TOKENS * width / 8, *tables = op->tables + row * table_bytes;
    /* A 16-bit lane holds two tokens' bytes. `both` sums whole lanes, and `odd` their high bytes. */
    words both[SCREEN_ROWS][2], odd[SCREEN_ROWS][2];
    UNROLL for (int r = 0; r < height; r++)
        UNROLL for (int v = 0; v < 2; v++) both[r][v] = odd[r][v] = (words){0};
    words nibbles = (words)splat_int(0x0F0F0F0F);
    for (const uint8_t *end = tables + table_bytes; tables < end;) {
        bytes run[SCREEN_ROWS][2];
        UNROLL for (int i = 0; i < SCREEN_RUN; i++, tables += 16) {
            __asm__("" : "+r"(tables), "+r"(signs), "+m"(nibbles)); /* as in int8_products */
            words index[2];
            UNROLL for (int v = 0; v < 2; v++) {
                index[v] = (words)load_int(signs + sizeof(bytes) * v);
                if (i % 2) index[v] >>= 4;
                if (LOOK_UP_NEEDS_MASK) index[v] &= nibbles;
            }
            for (int at = 0; i % 2 && at < SCREEN_TOKENS; at += CACHE_LINE)
                __builtin_prefetch((const void *)((uintptr_t)signs + 2048 + at));
            if (i % 2) signs += SCREEN_TOKENS;
            UNROLL for (int r = 0; r < height; r++) {
                ivec table = splat_table(tables + r * table_bytes);
                UNROLL for (int v = 0; v < 2; v++) {
                    bytes products = (bytes)look_up(table, (ivec)index[v]);
                    run[r][v] = i ? run[r][v] + products : products;
                    __asm__("" : "+" VECTOR_REGISTER(run[r][v]));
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
    uint16_t offset = 128 * width / RUN_INPUTS;
    UNROLL for (int r = 0; r < height; r++)
        UNROLL for (int v = 0; v < 2; v++) {
            int16_t *out = op->estimates + ((row + r) * job->panels + panel) * SCREEN_TOKENS + v * sizeof(bytes);
            words even_sums = both[r][v] - (odd[r][v] << 8) - offset, odd_sums = odd[r][v] - offset;
            store((float *)out, (vec)even_sums), store((float *)out + LANES, (vec)odd_sums);
        }
}

#define DEFINE_ESTIMATE(HEIGHT)                                                                    \
    KERNEL void estimate_##HEIGHT(const ScreenJob *job, int64_t row, int64_t first, int64_t end) { \
        for (; first < end; first++) estimate_panel(job, row, HEIGHT <= SCREEN_ROWS ? HEIGHT : 1, first); \
    }
DEFINE_ESTIMATE(1) DEFINE_ESTIMATE(2) DEFINE_ESTIMATE(3) DEFINE_ESTIMATE(4)
DEFINE_ESTIMATE(5) DEFINE_ESTIMATE(6) DEFINE_ESTIMATE(7) DEFINE_ESTIMATE(8)
static void (*const ESTIMATES[])(const ScreenJob *, int64_t, int64_t, int64_t) = {
    estimate_1, estimate_2, estimate_3, estimate_4, estimate_5, estimate_6, estimate_7, estimate_8};

KERNEL void estimate_task(const void *context, int index) {
    const ScreenJob *job = context;
    int64_t first = index * SCREEN_PANELS, end = least(job->panels, first + SCREEN_PANELS);
    for (int64_t row = 0, tiles = groups_of(SCREEN_ROWS, job->rows); tiles; tiles--) {
        int64_t height = groups_of(tiles, job->rows - row);
        ESTIMATES[height - 1](job, row, first, end);
        row += height;
    }
}
