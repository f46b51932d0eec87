// Immediates that let a target make faster code. Those of kIf and kLoop tell how the code is likely
// to run, and never change what a kernel computes.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw::ir {

// Hardly any work-item takes this branch. (1 is kMayRedo.)
inline constexpr uint64_t kRare = 2;

// This loop streams memory, so all work-items should take one iteration before any takes the next.
// Machine code would otherwise run the whole loop for one strip of work-items after another.
inline constexpr uint64_t kLockstep = 1;
// This loop may keep one workgroup busy for long, so the kernel is not worth starting in the
// interpreter, which can hand over only between workgroups.
inline constexpr uint64_t kOpenEnded = 2;
// A GPU should have this loop written out (unroll.h). Its test must be that a variable is less than
// a constant, and that variable must count from 0 in steps of 1.
inline constexpr uint64_t kUnrolled = 3;

// The work-items of a kernel with such a barrier pass nothing to each other through its bindings,
// so none of its barriers need wait for those.
inline constexpr uint64_t kSharesOnlyLocalMemory = 1;

// On kExp of float32, and on kEncodeHalf beside its DType: a GPU may use its own instruction as it
// is. A NaN may then be any NaN, and an exponential may err by 3 + 2|x| ULP and flush subnormals.
inline constexpr uint64_t kNative = uint64_t{1} << 32;

// These are for GPUs alone.
inline Value NativeExp(Value x) { return x.builder().Emit(Op::kExp, x.type(), x, {}, {}, kNative); }
inline Value NativeHalf(Value x, DType half) {
  return x.builder().Emit(Op::kEncodeHalf, DType::kUint16, x, {}, {},
                          static_cast<uint64_t>(half) | kNative);
}

inline void IfRarely(Value condition, const Builder::Block& then) {
  Builder& builder = condition.builder();
  builder.Emit(Op::kIf, DType::kNone, condition, {}, {}, kRare);
  then();
  builder.Emit(Op::kEndIf, DType::kNone);
}

inline void HintedWhile(Builder& builder, uint64_t hint, const std::function<Value()>& condition,
                        const Builder::Block& body) {
  builder.Emit(Op::kLoop, DType::kNone, {}, {}, {}, hint);
  builder.Emit(Op::kBreakUnless, DType::kNone, condition());
  body();
  builder.Emit(Op::kEndLoop, DType::kNone);
}

}  // namespace sw::ir
