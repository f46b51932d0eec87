// Lets a kernel share one slow path among its math functions. The paths for rare arguments take
// most of a GPU compiler's time, so inlining them at every call is costly. With CommitOrRedo,
// math::Expand may make this change:
//
//   y0 = sin x0; y1 = sin x1        y0 = fast_sin x0; y1 = fast_sin x1
//   if true (kMayRedo)              if no argument was rare
//     store y0, y1            =>      store y0, y1
//   else                            else
//     redo                            redo, with the full sin
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw::ir {

// The immediate that marks the kIf of CommitOrRedo. Its condition is the constant true, but both
// branches have the same effect, so a target may send any work-item to the else branch.
inline constexpr uint64_t kMayRedo = 1;

// `commit` stores results that have been computed already, and `redo` computes and stores them from
// scratch. A target may then give the math functions before this point only their fast paths, and
// run `redo` in the work-items where one did not apply. No code after this may use a value from
// before it.
inline void CommitOrRedo(Builder& builder, const Builder::Block& commit,
                         const Builder::Block& redo) {
  builder.Emit(Op::kIf, DType::kNone, builder.Constant(DType::kBool, 1), {}, {}, kMayRedo);
  commit();
  builder.Emit(Op::kElse, DType::kNone);
  redo();
  builder.Emit(Op::kEndIf, DType::kNone);
}

}  // namespace sw::ir
