#define FEATURES "avx2,fma,f16c"
#include "vector256.h"

#define VARIANT variant_avx2
#define NAME "avx2"
#define LEVELS 127 /* vpmaddubsw would saturate on 8-bit activations */
#define TILE_ROWS 4

INLINE ivec dot4(ivec sums, ivec activations, ivec weights) {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)activations, (__m256i)weights);
    return sums + (ivec)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}

#include "variant_body.h"
