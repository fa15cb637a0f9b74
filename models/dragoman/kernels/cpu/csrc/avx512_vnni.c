#include "variants.h"

#ifdef __x86_64__
#define FEATURES "avx2,fma,f16c,bmi,popcnt,avx512f,avx512vl,avx512dq,avx512bw,avx512vnni,prfchw"
#include "vector512.h"

#define VARIANT variant_avx512_vnni
#define NAME "avx512-vnni"
#define LEVELS 255
#define NARROW_SUMS 0
#define TILE_ROWS 6
#define GROUP 4

#include "variant_body.h"
#endif
