// Writes a strip's loads, stores and atomics. The form of the index decides how:
//
//   uniform                       one scalar access
//   base + lane, base - lane      a contiguous one, reversed if need be
//   base + lane * 2, 3 or 4       contiguous ones and a shuffle
//   anything else                 a gather or scatter, unless the indexes prove to be consecutive
#pragma once

#include <span>

#include "core/compiler/targets/machine/context.h"

namespace sw::machine {

// The widest stride that shuffles serve.
inline constexpr int64_t kMostInterleaved = 4;

struct Access {
  Ssa memory;
  Type type;  // with the strip's lanes
  Form index;
  Ssa mask;  // absent if all lanes take part
  bool seems_consecutive = false;
  bool streams = false;  // see ir::Binding
};

// Whether it takes each lane's element by itself.
bool IsIrregular(const Access& access);

void Prefetch(Assembly& a, const Ssa& start, int64_t bytes);
// Prefetches what lies somewhat beyond an access's elements, if those are close together.
void PrefetchBeyond(Context& context, const Access& access);

// The lanes outside the mask give 0. With a uniform index and no mask, the result is a scalar.
Ssa WriteLoad(Context& context, const Access& access);
// For an affine index into memory that stays as it is. When each work-item walks its own row of a
// matrix again and again, every lane reads another cache line. So this keeps its vectors in a
// table.
Ssa WriteMemoisedLoad(Context& context, const Access& access);
// The value may be a scalar.
void WriteStore(Context& context, const Access& access, const Ssa& value);
// Stores each vector one element after the one before it. There are as many as the index's stride.
void WriteInterleavedStore(Context& context, const Access& first, std::span<const Ssa> values);

// Whether scalar code needs no call for an atomic, since one thread runs the whole workgroup.
bool IsPlainAddition(ir::Atomic atomic, DType type);
// Returns the old values, unless they are not wanted.
Ssa WriteAtomic(Context& context, const Access& access, ir::Atomic atomic, const Ssa& value,
                const Ssa& expected, bool is_wanted);

}  // namespace sw::machine
