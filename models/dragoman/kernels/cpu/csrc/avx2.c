#include "variants.h"

#ifdef __x86_64__
#define FEATURES "avx2,fma,f16c,bmi,popcnt"
#include "vector256.h"

#define VARIANT variant_avx2
#define NAME "avx2"
#define TILE_ROWS 6
#define GROUP 4
/* Widening to 32 bits costs as much as multiplying, so it is done once for a run of inputs. The
 * activations have 7 bits, and quantize.py scales the weights so that no 16-bit sum can overflow. */
#define LEVELS 127
#define NARROW_SUMS 1

INLINE ivec dot4(ivec sums, ivec activations, ivec weights) {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)activations, (__m256i)weights);
    return (ivec)_mm256_add_epi16((__m256i)sums, pairs);
}

#include "variant_body.h"
#endif
