#include "variants.h"

#if defined(__x86_64__) && COMPILER_HAS_AVX_VNNI
#define FEATURES "avx2,fma,f16c,bmi,popcnt,avxvnni"
#include "vector256.h"

#define VARIANT variant_avx_vnni
#define NAME "avx-vnni"
#define LEVELS 255
#define NARROW_SUMS 0
#define TILE_ROWS 6
#define GROUP 4

INLINE ivec dot4(ivec sums, ivec activations, ivec weights) {
    return (ivec)_mm256_dpbusd_avx_epi32((__m256i)sums, (__m256i)activations, (__m256i)weights);
}

#include "variant_body.h"
#endif
