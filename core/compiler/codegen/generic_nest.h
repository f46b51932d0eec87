// Turns a scheduled nest into the description of a generic kernel (generic_kernel.h), in which
// symbols replace the sizes:
//
//   for i0 < 64, i1 < 500:                for i0 < #2, i1 < #3:
//     t0 = s7[512*i0 + i1 + 8]     =>       t0 = s0[#5*i0 + i1 + #4]
//     t1 = multiply(t0, 3)                  t1 = multiply(t0, #6)
//     s9[500*i0 + i1] = t1                  s1[#7*i0 + i1] = t1
//
// What is left is the class of the layouts: which strides and offsets are 0, which accesses are
// contiguous along the lanes, and which have the same strides.
#pragma once

#include "core/compiler/codegen/generic_kernel.h"
#include "core/compiler/schedule/schedule.h"

namespace sw {

// All that an emitter may ask of a nest's cost is whether it reaches this.
inline constexpr int kCostOfDivision = 6;

struct GenericNest {
  // Its extents, strides, offsets and the counts of its means are symbols.
  // A scalar is a float literal, or else its parts are symbols, in the form of run-time floats.
  LoopNest nest;
  // Its counts, steps, chunks, teams and packed rows are symbols. After a count or the chunks come
  // the symbols of their Reciprocal. A variable team has the size of its workgroup here.
  Schedule schedule;

  Symbol team_bits = 0;    // the base-2 logarithm of a variable team's size
  Symbol chunk_steps = 0;  // the length of a chunk
  // With packed rows, the strides from row to row of the accesses for which RunsThroughRows holds.
  Dims through_rows;
};

GenericNest Generalize(LoopNest nest, Schedule schedule, KernelArguments& arguments);

void Describe(ClassKey& key, const GenericNest& generic);

}  // namespace sw
