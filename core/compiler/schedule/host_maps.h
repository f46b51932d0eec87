// The CPU's schedule of a map. Lanes go along the innermost axis, and a workgroup loops over a
// block of the outer ones, so that a short row costs a few cycles and not a workgroup:
//
//   for i0 < 100, i1 < 40, i2 < 38    =>    34 workgroups, each with loops over 3 x 40 rows
//
// Rows of 2 to 4 are unrolled instead, and the lanes go across them, since shuffles can interleave
// those. Short rows with much arithmetic are packed end to end, so that no lane is idle.
#pragma once

#include "core/compiler/schedule/schedule.h"

namespace sw {

// The longest distance between the elements of neighbouring lanes that machine code serves with
// shuffles, provided that it is a literal.
inline constexpr int64_t kMostShuffledStride = 4;

// Such strides, and unrolled or packed rows, make further kernels, which a small nest would not
// repay.
bool IsWorthSpecializing(const LoopNest& nest);

Schedule HostMapTeams(const LoopNest& nest);

}  // namespace sw
