// Targets turn an IR kernel into code in one of the executable formats of plugin.h.
#pragma once

#include <memory>
#include <string>

#include "core/compiler/ir/ir.h"

namespace sw {

// What a device lets generated code use, beyond the types that the caller has checked.
struct TargetFeatures {
  bool int64 = true;
  bool float_controls = true;
  bool exact_division = false;
};

struct TargetCode {
  std::string bytes;
  // What the code points to, if anything. It must outlive the executable.
  std::shared_ptr<const void> context;
};

inline constexpr const char* kEntryPoint = "run";

TargetCode CompileForHost(const ir::Kernel& kernel, const TargetFeatures& features);
TargetCode CompileForOpenCl(const ir::Kernel& kernel, const TargetFeatures& features);
TargetCode CompileForLevelZero(const ir::Kernel& kernel, const TargetFeatures& features);
TargetCode CompileForVulkan(const ir::Kernel& kernel, const TargetFeatures& features);

}  // namespace sw
