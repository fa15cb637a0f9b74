/* The arguments of every op. bindings.py mirrors these structs field for field.
 *
 * An op works on `rows` rows, a number given at run time, so one recorded list of ops serves any
 * batch. A row's result depends on that row alone: every sum has one fixed order, whatever the
 * batch and however the work falls among threads. Strides count elements, not bytes.
 */
#ifndef DRAGOMAN_OPS_H
#define DRAGOMAN_OPS_H

#include <stdint.h>

typedef struct {
    const int32_t *tokens; /* [rows] */
    const void *table;     /* [vocabulary, width], float or half */
    const int32_t *positions;    /* [rows] */
    const float *position_table; /* [positions, width] to add, or NULL */
    float *out;            /* [rows, width] */
    int64_t width, half;
} EmbedOp;

enum { NO_ACTIVATION, RELU, SILU, GELU, GELU_TANH };

/* OP_NORM takes this too, and writes the normalised x to `out`, as [rows, inputs]. */
typedef struct {
    const float *x;    /* [rows, inputs] */
    const float *gain; /* [inputs] of a norm applied to x first, or NULL */
    const float *shift; /* [inputs] of a layer norm, or NULL for an RMS norm */
    const float *balance; /* [inputs] that x is multiplied by next, and the weights were divided by; or NULL */
    /* int8: [panels][padded_inputs / group][panel][group]; float: [panels][padded_inputs][panel] */
    const void *weights;
    const float *scales;   /* [panels * panel], or NULL for float weights */
    const float *sums;     /* [panels * panel]: the sum of each output's dequantised weights */
    const float *bias;     /* [outputs], or NULL */
    const float *gate;     /* [rows, outputs] that multiplies the activation, or NULL */
    const float *residual; /* [rows, outputs] added last, or NULL */
    float *out;            /* [rows, outputs] */
    void *staged;          /* scratch [rows, padded_inputs]: x as the tiles read it */
    float *ranges;         /* scratch [rows, 2]: each quantised row's step, and what a byte of 0 stands for */
    int64_t x_stride, inputs, padded_inputs, outputs, activation;
    double epsilon;
} LinearOp;

/* Of one staged row, and of one output's weights. */
static inline int64_t row_bytes_of(const LinearOp *op) { return op->padded_inputs * (op->scales ? 1 : sizeof(float)); }

typedef struct {
    int32_t input;
    float value;
} SparseInput;

typedef struct {
    const float *x;        /* [rows, inputs], mostly zeros */
    const void *weights;   /* [panels][inputs][sparse_panel], float or half */
    const float *residual; /* [rows, outputs] added last, or NULL */
    float *out;            /* [rows, outputs] */
    SparseInput *listed;   /* scratch [rows, listed_stride]: a count, then the inputs that are not zero */
    int64_t x_stride, listed_stride, inputs, outputs, half;
} SparseOp;

typedef struct {
    const float *x;       /* [rows, width] */
    const int32_t *slots; /* [rows] */
    void *cache;          /* [slots, width], float or half */
    int64_t x_stride, width, half;
} StoreOp;

typedef struct {
    const float *queries;     /* [rows, heads * head_size] */
    const void *memory;       /* [slots, 2 * heads * head_size], keys then values; float or half */
    const int32_t *starts;    /* [rows]: key t lies in slot start + t, unless there are paths */
    const int32_t *paths;     /* [rows, path_stride]: key t lies in slot path[t]; or NULL */
    const int32_t *lengths;   /* [rows] */
    const int32_t *positions; /* [rows] */
    const float *bias;        /* [heads, bias_width], centred on distance 0; or NULL */
    const float *head_mix;    /* [heads], or NULL when the weights are not wanted */
    float *out;               /* [rows, heads * head_size] */
    float *mixed;             /* [rows, mixed_width]: the heads' weights, mixed */
    int64_t query_stride, memory_stride, path_stride, bias_width, mixed_width;
    int64_t heads, head_size, half;
} AttendOp;

typedef struct {
    const float *x;           /* [rows, width] */
    const float *gates;       /* [rows, 2 * width]: what is new, then what to keep before its sigmoid */
    const int32_t *positions; /* [rows] */
    const int32_t *paths;     /* [rows, path_stride]; or NULL if a row follows the one before it */
    const int32_t *slots;     /* [rows], with paths */
    float *states;            /* [slots, width], with paths */
    float *out;               /* [rows, width] */
    int64_t path_stride, state_stride, width;
} RecurOp;

typedef struct {
    float temperature; /* 0 for a row that is not sampled */
    float top_k, top_p, uniform;
} SamplingParams;

typedef struct {
    float *logits;              /* [rows, vocabulary]; overwritten */
    const int32_t *suppressed;  /* [suppressed_count] tokens banned in every row */
    const int32_t *ban_offsets; /* [rows + 1] into `banned`, or NULL */
    const int32_t *banned;
    const SamplingParams *draws;  /* [rows], or NULL */
    const int32_t *forced; /* [rows]: a row's only token, or -1; or NULL */
    const int32_t *ask_offsets; /* [rows + 1] into `asked`, or NULL */
    const int32_t *asked;       /* whose log-probabilities follow a row's first `count` */
    int32_t *tokens;    /* [rows, columns] */
    float *log_probs;   /* [rows, columns] */
    int64_t vocabulary, suppressed_count, count, columns;
} SelectOp;

/* Every logit, and then `select`. */
typedef struct {
    const LinearOp *linear;
    const SelectOp *select; /* whose logits are the linear op's `out` */
} OutputOp;

/* What turns one token's integer sum into its logit, within one cache line. */
typedef struct {
    float scale, sum, bias, unused;
} TokenTerms;

/* Arrays of tokens are padded to whole panels. Scratch has room for one block of rows. */
typedef struct {
    const LinearOp *linear; /* only stages x */
    const SelectOp *select; /* all but its `logits`; no temperature is over 1 */
    const int32_t *counts;  /* [rows]: how many of select->count tokens each row needs */
    int32_t *work;          /* [rows]: gets how many exact logits each row took */
    const float *projected; /* [rows, padded_inputs]: x in the basis of the signs */
    /* [panels of 4n tokens][padded_inputs / 8][2][n][2] bytes, each of eight signs with the first
     * input lowest. Token 2na + nc + b of a panel is at [a][b][c]. 2 KB of padding follow. */
    const uint8_t *signs;
    const float *sign_scales; /* [tokens] */
    const float *priors;      /* [tokens]: the logits where `projected` is zero; -inf for padding */
    const float *luck;        /* [tokens]: random numbers, exponentially distributed */
    const int8_t *by_token;   /* [vocabulary, padded_inputs]: the linear op's weights */
    const TokenTerms *terms;  /* [vocabulary] */
    uint8_t *tables;          /* scratch [block, 4 * padded_inputs] */
    float *table_ranges;      /* scratch [block, 2]: a table's step, and the estimates' deviation */
    int16_t *estimates;       /* scratch [block, tokens] */
    double typical_scale;     /* of `sign_scales` */
} ScreenOp;

enum { OP_EMBED, OP_LINEAR, OP_STORE, OP_ATTEND, OP_SELECT, OP_SPARSE, OP_SCREEN, OP_NORM, OP_RECUR,
       OP_OUTPUT, OP_KINDS, OP_BLOCKS = OP_KINDS };

typedef struct {
    int64_t kind;
    const void *op;
} Step;

/* A pass in which each thread takes blocks of whole sentences through every op. It is a list's only step. */
typedef struct {
    const Step *steps;        /* [count] */
    const int32_t *sentences; /* [rows]: rows that may read each other are together, and have one value */
    int64_t count, block_rows;
} BlocksOp;

/* One build of the ops for one instruction set. */
typedef struct {
    const char *name;
    int64_t panel;  /* outputs in one panel of packed weights */
    int64_t group;  /* inputs of one output that lie together in a panel of int8 weights */
    int64_t levels; /* the largest quantised activation */
    int64_t run_inputs; /* inputs whose products are summed in 16 bits, or 0 if none are */
    int64_t screen_panel; /* tokens in one panel of ScreenOp's signs */
    int64_t sparse_panel; /* outputs in one panel of SparseOp's weights */
    void (*run[OP_KINDS])(const void *op, int rows, int threads);
} Variant;

#endif
