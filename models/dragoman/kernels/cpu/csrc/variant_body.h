/* The ops, written once over `vec` and compiled once for each instruction set. */
#include "from_row.h"
#include "pool.h"
#include "vector_math.h"

#include "attend.h"
#include "attend_tasks.h"
#include "copy.h"
#include "linear.h"
#include "recur.h"
#include "select.h"
#include "sparse.h"

/* Each of these uses only what stands above it. */
#include "screen_estimate.h"
#include "screen_score.h"
#include "screen_sample.h"
#include "screen.h"

const Variant VARIANT = {
    NAME, PANEL, GROUP, LEVELS, NARROW_SUMS ? RUN : 0, SCREEN_TOKENS, SPARSE_PANEL,
    {[OP_EMBED] = run_embed, [OP_LINEAR] = run_linear, [OP_STORE] = run_store,
     [OP_ATTEND] = run_attend, [OP_SELECT] = run_select, [OP_SPARSE] = run_sparse,
     [OP_SCREEN] = run_screen, [OP_NORM] = run_norm, [OP_RECUR] = run_recur,
     [OP_OUTPUT] = run_output},
};
