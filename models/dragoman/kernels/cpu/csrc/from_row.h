/* Each op again, for its rows from `first` on, so that a thread can run it on a block of its own. */
#ifndef DRAGOMAN_FROM_ROW_H
#define DRAGOMAN_FROM_ROW_H

#include "ops.h"

#define SKIP(field, row_length) if (op.field) op.field += first * (row_length)

static inline EmbedOp embed_from(EmbedOp op, int64_t first) {
    SKIP(tokens, 1); SKIP(positions, 1); SKIP(out, op.width);
    return op;
}

static inline LinearOp linear_from(LinearOp op, int64_t first) {
    SKIP(x, op.x_stride); SKIP(gate, op.outputs); SKIP(residual, op.outputs); SKIP(out, op.outputs); SKIP(ranges, 2);
    op.staged = (char *)op.staged + first * row_bytes_of(&op);
    return op;
}

static inline LinearOp norm_from(LinearOp op, int64_t first) {
    SKIP(x, op.x_stride); SKIP(out, op.inputs);
    return op;
}

static inline SparseOp sparse_from(SparseOp op, int64_t first) {
    SKIP(x, op.x_stride); SKIP(residual, op.outputs); SKIP(out, op.outputs); SKIP(listed, op.listed_stride);
    return op;
}

static inline StoreOp store_from(StoreOp op, int64_t first) {
    SKIP(x, op.x_stride); SKIP(slots, 1);
    return op;
}

static inline AttendOp attend_from(AttendOp op, int64_t first) {
    SKIP(queries, op.query_stride); SKIP(starts, 1); SKIP(paths, op.path_stride); SKIP(lengths, 1); SKIP(positions, 1);
    SKIP(out, op.heads * op.head_size); SKIP(mixed, op.mixed_width);
    return op;
}

static inline RecurOp recur_from(RecurOp op, int64_t first) {
    SKIP(x, op.width); SKIP(gates, 2 * op.width); SKIP(positions, 1); SKIP(paths, op.path_stride); SKIP(slots, 1);
    SKIP(out, op.width);
    return op;
}

static inline SelectOp select_from(SelectOp op, int64_t first) {
    SKIP(logits, op.vocabulary); SKIP(ban_offsets, 1); SKIP(draws, 1); SKIP(forced, 1); SKIP(ask_offsets, 1);
    SKIP(tokens, op.columns); SKIP(log_probs, op.columns);
    return op;
}

#undef SKIP
#endif
