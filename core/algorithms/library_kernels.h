// Lets an algorithm launch kernels that are written in the kernel language (docs/kernels.md). The
// build embeds their text: see stridewise_embed_kernels.
//
//   static const auto* const kernels = new KernelLibrary(kSource);
//   kernels->Launch(graph, find_op, "substitute", {a, b, false}, {{batch, columns}});
//
// language::EntryPoint::is_library tells how such a kernel differs from a user's.
#pragma once

#include <initializer_list>

#include "core/language/launch.h"

namespace sw {

class KernelLibrary {
 public:
  explicit KernelLibrary(std::string_view source);

  // The op table lies above the algorithms, so the op that calls one supplies `find_op`.
  void Launch(Graph& graph, FindElementwiseOp find_op, std::string_view name,
              std::initializer_list<Operand> arguments, const Grid& grid) const;

 private:
  std::shared_ptr<const language::Module> module_;
};

}  // namespace sw
