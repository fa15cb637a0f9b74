/* The library's whole interface: which variants this CPU can run, and running a list of ops. */
#include <stddef.h>
#include <time.h>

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

void dragoman_run(const Variant *variant, const Step *steps, int count, int rows, int threads) {
    threads = pool_acquire(threads);
    for (int i = 0; i < count; i++) variant->run[steps[i].kind](steps[i].op, rows, threads);
    pool_release(threads);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

/* The same, for profiles. It adds each op's time to its kind's. */
void dragoman_run_timed(const Variant *variant, const Step *steps, int count, int rows, int threads,
                        double seconds[OP_KINDS]) {
    for (int i = 0; i < count; i++) {
        double began = now();
        dragoman_run(variant, steps + i, 1, rows, threads);
        seconds[steps[i].kind] += now() - began;
    }
}
