/* Read before one build's .c file, so that it compiles for AVX2. SIMDe supplies the later
 * instructions, and those that it lacks are written below from Intel's descriptions.
 *
 * When the compiler says "target specific option mismatch" or "implicit declaration" of an
 * intrinsic, add it below: one function, and one #define that gives it Intel's name.
 */
#include <immintrin.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

/* The kernels name no instruction set. Their asm statements are empty, and only steer registers. */
#include "variants.h"
#undef KERNEL
#undef INLINE
#undef UNROLL
#define KERNEL static
#define INLINE static inline
#define UNROLL
#define __asm__(...) ((void)0)

/* A vector, its two halves, and its lanes. */
typedef union {
    __m512 ps;
    __m512i si;
    __m256 ps256[2];
    __m256i si256[2];
    __m128 ps128[4];
    __m128i si128[4];
    float f32[16];
    int32_t i32[16];
    uint32_t u32[16];
    int16_t i16[32];
    uint16_t u16[32];
    uint8_t u8[64];
} Wide;

#define WIDE_PS(x) ((Wide){.ps = (x)})
#define WIDE_SI(x) ((Wide){.si = (x)})
/* The vector whose `field[i]` is `value`, for each i. */
#define WIDE_EACH(field, value) ({ \
    Wide made; \
    for (unsigned i = 0; i < sizeof made.field / sizeof made.field[0]; i++) made.field[i] = (value); \
    made; })
/* The mask whose bit i is `condition`, for each i. */
#define WIDE_MASK(count, condition) ({ \
    uint64_t made = 0; \
    for (int i = 0; i < (count); i++) made |= (uint64_t)(condition) << i; \
    made; })
/* An integer instruction of two operands that does to each half what AVX2's does. */
#define BY_HALVES(name) \
    INLINE __m512i name(__m512i a, __m512i b) { \
        return WIDE_EACH(si256, _mm256_##name(WIDE_SI(a).si256[i], WIDE_SI(b).si256[i])).si; \
    }

BY_HALVES(mulhi_epu16)
INLINE __m512 cvtepi32_ps(__m512i a) { return WIDE_EACH(ps256, _mm256_cvtepi32_ps(WIDE_SI(a).si256[i])).ps; }
INLINE __m512i cvtps_epi32(__m512 a) { return WIDE_EACH(si256, _mm256_cvtps_epi32(WIDE_PS(a).ps256[i])).si; }
INLINE __m512i cvtepi16_epi32(__m256i a) { return WIDE_EACH(i32, ((__v16hi)a)[i]).si; }
INLINE __m512 cvtph_ps(__m256i a) { return WIDE_EACH(ps256, _mm256_cvtph_ps((Wide){.si256 = {a}}.si128[i])).ps; }
INLINE __m128i cvtusepi32_epi8(__m512i a) {
    return WIDE_EACH(u8, i >= 16 ? 0 : WIDE_SI(a).u32[i] > 255 ? 255 : WIDE_SI(a).u32[i]).si128[0];
}
INLINE __m512 mask_loadu_ps(__m512 rest, uint16_t mask, const void *p) {
    return WIDE_EACH(f32, mask >> i & 1 ? ((const float *)p)[i] : rest[i]).ps;
}
INLINE __m512 permute_ps(__m512 a, int order) { return WIDE_EACH(f32, a[i / 4 * 4 + (order >> i % 4 * 2 & 3)]).ps; }
INLINE __m512 shuffle_f32x4(__m512 a, __m512 b, int order) {
    return WIDE_EACH(ps128, WIDE_PS(i < 2 ? a : b).ps128[order >> 2 * i & 3]).ps;
}
INLINE int32_t reduce_add_epi32(__m512i a) {
    uint32_t sum = 0;
    for (int i = 0; i < 16; i++) sum += WIDE_SI(a).u32[i];
    return sum;
}
INLINE uint32_t cmpgt_epi16_mask(__m512i a, __m512i b) { return WIDE_MASK(32, WIDE_SI(a).i16[i] > WIDE_SI(b).i16[i]); }
INLINE uint32_t cmpgt_epu16_mask(__m512i a, __m512i b) { return WIDE_MASK(32, WIDE_SI(a).u16[i] > WIDE_SI(b).u16[i]); }

#define _mm512_mulhi_epu16 mulhi_epu16
#define _mm512_cvtepi32_ps cvtepi32_ps
#define _mm512_cvtps_epi32 cvtps_epi32
#define _mm512_cvtepi16_epi32 cvtepi16_epi32
#define _mm512_cvtph_ps cvtph_ps
#define _mm512_cvtusepi32_epi8 cvtusepi32_epi8
#define _mm512_mask_loadu_ps mask_loadu_ps
#define _mm512_permute_ps permute_ps
#define _mm512_shuffle_f32x4 shuffle_f32x4
#define _mm512_reduce_add_epi32 reduce_add_epi32
#define _mm512_cmpgt_epi16_mask cmpgt_epi16_mask
#define _mm512_cmpgt_epu16_mask cmpgt_epu16_mask
#define _mm512_extractf32x8_ps(a, half) (WIDE_PS(a).ps256[half])
#define _mm512_cvtps_ph(a, rounding) \
    ((Wide){.si128 = {_mm256_cvtps_ph(WIDE_PS(a).ps256[0], rounding), \
                      _mm256_cvtps_ph(WIDE_PS(a).ps256[1], rounding)}}.si256[0])
#define _mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32

/* SIMDe 0.7.4 gives this name the wrong number of arguments. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16
