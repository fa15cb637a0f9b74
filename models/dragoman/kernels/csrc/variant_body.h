/* The ops, written once over `vec` and compiled once for each instruction set. */
#include "pool.h"
#include "vector_math.h"

#include "attend.h"
#include "copy.h"
#include "linear.h"
#include "select.h"
#include "sparse.h"
#ifdef SCREENS
#include "screen.h"
#else /* with VNNI the exact product is as fast as the look-ups */
#define SCREENS 0
#define run_screen NULL
#endif

const Variant VARIANT = {
    NAME, PANEL, LEVELS, NARROW_SUMS ? RUN : 0, SCREENS,
    {[OP_EMBED] = run_embed, [OP_LINEAR] = run_linear, [OP_STORE] = run_store,
     [OP_ATTEND] = run_attend, [OP_SELECT] = run_select, [OP_SPARSE] = run_sparse,
     [OP_SCREEN] = run_screen},
};
