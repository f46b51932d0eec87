// One kernel of a plan, and all that it must be given but the memory itself.
#pragma once

#include <functional>
#include <vector>

#include "core/base/cache.h"
#include "core/compiler/graph/graph.h"
#include "core/compiler/graph/indexes.h"

namespace sw {

class Device;
class Executable;

// A run-time float that a dispatch needs among its constants.
struct FloatConstant {
  RuntimeFloat source;
  DType dtype;
  uint32_t offset;
};

// How a user's native kernel is launched. Its grid is never split into several commands, and each
// binding covers exactly the bytes of its array.
struct NativeLaunch {
  struct Window {
    uint64_t offset;  // in the binding's storage
    uint64_t length;
    uint64_t offset_alignment;   // within the allocation, for the device
    uint64_t address_alignment;  // for the code
    std::string name;            // for errors
  };

  std::array<uint32_t, 3> workgroup_count;
  std::array<uint32_t, 3> workgroup_size;
  std::vector<Window> windows;  // one for each binding
};

// IR that many dispatches have in common, which remembers its executable (generic_kernel.h).
class SharedKernel : public Cached {
 public:
  virtual const ir::Kernel& ir() const = 0;
  virtual Ref<Executable> Compiled(Device& device, std::string_view name) = 0;
};

struct Dispatch {
  struct Binding {
    int storage;
    uint32_t access;  // SW_ACCESS_ bits
  };

  const ir::Kernel& kernel() const { return shared ? shared->ir() : ir; }

  std::string name;  // for people; the plan gives one if there is none
  ir::Kernel ir;
  Ref<SharedKernel> shared;  // in place of `ir`
  // If set, this supplies the executable, and `ir` is not compiled.
  std::function<Ref<Executable>(Device&)> load;
  std::vector<Binding> bindings;
  // Begins with the number of the first workgroup, of `index_type`, which the plan fills in: more
  // workgroups than the device allows take several commands.
  std::vector<uint64_t> constants;
  std::vector<FloatConstant> floats;
  DType index_type = DType::kInt64;
  int64_t group_count = 0;
  double cost = 0;           // in nanoseconds on one CPU core
  uint64_t table_bytes = 0;  // of host memory that the executable keeps besides its code
  // Set for a native kernel. Its constants do not begin with a workgroup number, and `group_count`
  // is 1.
  std::shared_ptr<const NativeLaunch> native;
};

// Sets a 32- or 64-bit field of a dispatch's constants.
void SetConstant(std::span<uint64_t> constants, uint32_t offset, DType type, uint64_t bits);

}  // namespace sw
