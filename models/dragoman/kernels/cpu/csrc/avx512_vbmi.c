#include "variants.h"

#ifdef __x86_64__
#define FEATURES "avx2,fma,f16c,bmi,popcnt,avx512f,avx512vl,avx512dq,avx512bw,avx512vnni,avx512vbmi,prfchw"
#include "vector512.h"

#define VARIANT variant_avx512_vbmi
#define NAME "avx512-vbmi"
#define LEVELS 255
#define NARROW_SUMS 0
#define TILE_ROWS 6
#define GROUP 4
/* This shuffle reads six bits of an index, and the table lies in the vector four times. */
#define LOOK_UP_NEEDS_MASK 0
#define look_up(table, index) _mm512_permutexvar_epi8((__m512i)(index), (__m512i)(table))

#include "variant_body.h"
#endif
