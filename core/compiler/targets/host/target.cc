#include "core/compiler/targets/target.h"

#include <memory>
#include <utility>

#include "core/compiler/targets/host/draft.h"

namespace sw {

TargetCode CompileForHost(const ir::Kernel& kernel, const TargetFeatures& /*features*/) {
  host::Draft draft = host::Lower(kernel);
  host::Optimize(draft, kernel);
  auto program = std::make_shared<host::Program>(host::Link(draft, kernel));
  const sw_host_function function = {host::RunProgram, program.get()};
  return {std::string(reinterpret_cast<const char*>(&function), sizeof function),
          std::move(program)};
}

}  // namespace sw
