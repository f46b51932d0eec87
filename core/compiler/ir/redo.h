// A way for a kernel to spare a GPU's compiler the long paths of its math functions, which take
// most of that compiler's time.
#pragma once

#include "core/compiler/ir/builder.h"

namespace sw::ir {

// The immediate of an If on true, whose other branch a target may take all the same.
inline constexpr uint64_t kMayRedo = 1;

// `redo` computes afresh what `commit` only has to store. A target may then take only the short
// paths so far, and run `redo` in the work-items where one has failed. Nothing after this may use a
// value from before it.
inline void CommitOrRedo(Builder& builder, const Builder::Block& commit,
                         const Builder::Block& redo) {
  builder.Emit(Op::kIf, DType::kNone, builder.Constant(DType::kBool, 1), {}, {}, kMayRedo);
  commit();
  builder.Emit(Op::kElse, DType::kNone);
  redo();
  builder.Emit(Op::kEndIf, DType::kNone);
}

}  // namespace sw::ir
