/* The ops, written once over `vec` and compiled once for each instruction set. */
#include "pool.h"
#include "vector_math.h"

#include "attend.h"
#include "copy.h"
#include "linear.h"
#include "select.h"

const Variant VARIANT = {
    NAME, PANEL, LEVELS,
    {[OP_EMBED] = run_embed, [OP_LINEAR] = run_linear, [OP_STORE] = run_store,
     [OP_ATTEND] = run_attend, [OP_SELECT] = run_select},
};
