// The instruction sets that vector loops are compiled for. Include it before any Highway header.
#pragma once

// What remains is the baseline, AVX2, AVX-512 and NEON: the others add build time but little speed.
#define HWY_DISABLED_TARGETS                                                         \
  (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2 | \
   HWY_NEON_BF16 | HWY_NEON | HWY_ALL_SVE | HWY_RVV)
