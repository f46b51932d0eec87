// Targets turn an IR kernel into code in one of the executable formats of plugin.h.
#pragma once

#include <limits>
#include <memory>
#include <string>
#include <string_view>

#include "core/base/atomic_features.h"
#include "core/compiler/ir/ir.h"
#include "core/compiler/ir/keep_subnormals.h"
#include "stridewise/plugin.h"

namespace sw {

// What a device lets generated code use, beyond the types that the caller has checked.
struct TargetFeatures {
  bool int64 = true;
  bool float_controls = true;
  ir::Flushing flushing;
  bool denorm_preserve = false;  // a shader must ask to keep the subnormals that it does not flush
  bool emulated_fma = false;
  bool exact_division = false;
  bool converts_float16 = false;
  // How many consecutive work-items kShuffleXor may reach across, and share a fragment.
  uint32_t shuffle_width = 1;
  int32_t compute_capability = 0;
  AtomicFeatures global_atomics;
  AtomicFeatures local_atomics;
  int64_t max_local_memory_bytes = std::numeric_limits<int64_t>::max();
  std::string_view device_name = "the device";  // for errors
  std::string_view kernel_name;                 // for the timeline
};

struct TargetCode {
  std::string bytes;
  // What the code points to, if anything. It must outlive the executable.
  std::shared_ptr<const void> context;
};

inline constexpr const char* kEntryPoint = "run";

TargetCode CompileForHost(const ir::Kernel& kernel, const TargetFeatures& features);
// Runs workgroups of what CompileForHost has made, given the code's context.
sw_code RunOnHost(const void* context, const sw_host_dispatch& dispatch, uint64_t first,
                  uint64_t count);
TargetCode CompileForOpenCl(const ir::Kernel& kernel, const TargetFeatures& features);
TargetCode CompileForLevelZero(const ir::Kernel& kernel, const TargetFeatures& features);
TargetCode CompileForPtx(const ir::Kernel& kernel, const TargetFeatures& features);
TargetCode CompileForVulkan(const ir::Kernel& kernel, const TargetFeatures& features);

}  // namespace sw
