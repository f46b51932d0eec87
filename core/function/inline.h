// Records an exported program's instructions again, as part of another trace.
#pragma once

#include "core/function/trace.h"

namespace sw {

class Inliner {
 public:
  Inliner(const program::Program& program, Trace& trace);

  // Each says what one of the program's parameters is in the trace. A size that is bound twice, and
  // an array's fixed extents, become checks there.
  void Bind(program::ValueId parameter, Ref<View> placeholder);
  void BindArray(program::ValueId parameter, View& array, const program::Spec& spec,
                 std::span<const std::string> size_names);

  // Returns the outputs.
  std::vector<Ref<View>> Run();

 private:
  void Record(const program::Instruction& instruction);
  program::Region Renumbered(const program::Region& region);
  void DefineHidden(program::ValueIds& values);

  const program::Program& program_;
  Trace& trace_;
  // What each of the program's values is in the trace. Those within regions have only numbers.
  std::vector<Ref<View>> placeholders_;
  std::vector<program::ValueId> numbers_;
};

}  // namespace sw
