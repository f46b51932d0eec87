#include "core/compiler/codegen/compile.h"

#include <algorithm>

#include "core/base/timeline.h"
#include "core/compiler/codegen/fit_workgroups.h"
#include "core/compiler/ir/builder.h"
#include "core/compiler/targets/target.h"
#include "core/device/device.h"
#include "core/device/kernel_store.h"

namespace sw {
namespace {

struct Target {
  std::string_view format;
  TargetCode (*compile)(const ir::Kernel&, const TargetFeatures&);
  int64_t binding_bytes;  // of a dispatch's arguments
  int most_nodes;         // vendors' compilers take more than linear time
};

constexpr auto kTargets = std::to_array<Target>({
    {SW_FORMAT_HOST, CompileForHost, 8, 16384},
    {SW_FORMAT_OPENCL_C, CompileForOpenCl, 16, 512},
    {SW_FORMAT_PTX, CompileForPtx, 8, 512},
    {SW_FORMAT_SPIRV_KERNEL, CompileForLevelZero, 8, 512},
    {SW_FORMAT_SPIRV_VULKAN, CompileForVulkan, 8, 512},
});

const Target& TargetFor(const Device& device) {
  const auto* target = std::ranges::find(kTargets, device.traits().format, &Target::format);
  if (target == kTargets.end()) {
    Fail(SW_UNSUPPORTED, device.name(), " takes executables of the unknown format '",
         device.traits().format, "'");
  }
  return *target;
}

// A note for the error message, naming the dtypes that kernels represent in this type.
const char* OtherUsesOf(DType type) {
  if (type == DType::kUint8) return "; kernels hold bool and float8 in it too";
  return type == DType::kUint16 ? "; kernels hold float16 and bfloat16 in it too" : "";
}

void CheckTypes(const Device& device, const ir::Kernel& kernel) {
  for (const ir::Instruction& instruction : kernel.instructions) {
    if (!device.traits().Supports(instruction.type)) {
      Fail(SW_UNSUPPORTED, device.name(), " cannot compute with ", Name(instruction.type),
           ", which this call needs", OtherUsesOf(instruction.type));
    }
  }
}

// Fusion keeps within this limit, but a user's kernel takes what arrays it likes.
void CheckBindings(const Device& device, const ir::Kernel& kernel) {
  const int64_t limit = device.traits().max_argument_bytes;
  const int64_t most = limit / TargetFor(device).binding_bytes;
  if (std::ssize(kernel.bindings) <= most) return;
  Fail(SW_UNSUPPORTED, "the kernel needs ", kernel.bindings.size(), " buffers, and the ", limit,
       " bytes of arguments on ", device.name(), " have room for ", most);
}

ir::Kernel LoadConstantsFromBinding(const ir::Kernel& kernel) {
  int binding = -1;
  ir::Kernel rewritten =
      ir::Rewrite(kernel, [&](ir::Builder& builder, const ir::Instruction& instruction,
                              const std::array<ir::Value, 3>&) {
        if (instruction.op != ir::Op::kParam) return ir::Value();
        if (binding < 0) binding = builder.AddBinding();
        const uint64_t index = instruction.imm / ItemSize(instruction.type);
        return builder.Load(instruction.type, binding, builder.Constant(DType::kInt32, index));
      });
  rewritten.constant_bytes = 0;
  return rewritten;
}

// Loads a binary from the cache on disk. Returns null if it is empty or the driver refuses it.
Ref<Executable> TryLoad(Device& device, sw_executable_source source, const TargetCode& code,
                        const std::string& binary) {
  if (binary.empty()) return {};
  source.binary = binary.data();
  source.binary_size = binary.size();
  try {
    Ref<Executable> executable = MakeRef<Executable>(device, source, code.context);
    ++device.counters().loaded_kernels;
    return executable;
  } catch (const Error&) {
    return {};
  }
}

TargetCode Generate(const Device& device, const ir::Kernel& kernel, std::string_view name = {}) {
  CheckTypes(device, kernel);
  CheckBindings(device, kernel);
  const DeviceTraits& traits = device.traits();
  const bool shuffles = traits.subgroup_shuffle && traits.subgroup_size > 1 &&
                        kernel.workgroup_size[0] % traits.subgroup_size == 0 &&
                        kernel.workgroup_size[1] * kernel.workgroup_size[2] == 1;
  return TargetFor(device).compile(
      kernel, {.int64 = traits.int64,
               .float_controls = traits.float_controls,
               .flushing = {!traits.float32_subnormals, !traits.float64_subnormals},
               .denorm_preserve = traits.denorm_preserve,
               .emulated_fma = traits.emulated_fma,
               .exact_division = traits.exact_division,
               .converts_float16 = traits.float16_conversions,
               .shuffle_width = shuffles ? static_cast<uint32_t>(traits.subgroup_size) : 1,
               .compute_capability = traits.compute_capability,
               .global_atomics = traits.global_atomics,
               .local_atomics = traits.local_atomics,
               .max_local_memory_bytes = traits.max_local_memory_bytes,
               .device_name = device.name(),
               .kernel_name = name});
}

class CachedExecutable : public Cached {
 public:
  CachedExecutable(const Device& device, Ref<Executable> executable, uint64_t bytes)
      : device_(device), executable_(std::move(executable)), bytes_(bytes) {}
  // A refusal is kept too, since it takes a whole compilation to find.
  CachedExecutable(const Device& device, const WorkgroupRefused& refusal)
      : device_(device), refusal_(refusal) {}

  const Ref<Executable>& executable() const {
    if (refusal_) throw WorkgroupRefused(*refusal_);
    return executable_;
  }
  uint64_t bytes() const override { return bytes_; }
  // The host target takes microseconds to make a kernel again, and a vendor's compiler far longer.
  const Device* trimmed_with() const override {
    return device_.traits().is_host() ? &device_ : nullptr;
  }

 private:
  const Device& device_;
  const Ref<Executable> executable_;
  const uint64_t bytes_ = 0;
  const std::optional<WorkgroupRefused> refusal_;
};

Ref<CachedExecutable> MakeExecutable(Device& device, const ir::Kernel& kernel,
                                     std::string_view name) {
  timeline::Span span({.category = "compile", .name = name, .device = device.name()});
  const DeviceTraits& traits = device.traits();
  const TargetCode code = Generate(device, kernel, name);
  const uint64_t bytes = ExecutableBytes(kernel) + code.bytes.size();
  const auto& size = kernel.workgroup_size;
  const sw_executable_source source = {
      .struct_size = sizeof source,
      .workgroup_size = {size[0], size[1], size[2]},
      .binding_count = static_cast<uint32_t>(kernel.bindings.size()),
      .constant_bytes = kernel.constant_bytes,
      .format = traits.format.c_str(),
      .entry_point = kEntryPoint,
      .code = code.bytes.data(),
      .code_size = code.bytes.size(),
  };
  std::optional<StoredKernel> stored;
  if (device.driver().executable_save != nullptr) {
    stored = StoredKernel::For(device.driver().name, traits, source);
  }
  if (stored) {
    if (Ref<Executable> loaded = TryLoad(device, source, code, stored->Load())) {
      span.set_category("load");
      return MakeRef<CachedExecutable>(device, std::move(loaded), bytes);
    }
  }
  Ref<Executable> executable;
  try {
    executable = MakeRef<Executable>(device, source, code.context);
  } catch (const Error& error) {
    if (error.code() != SW_UNSUPPORTED) throw;
    const int64_t work_items = int64_t{size[0]} * size[1] * size[2];
    return MakeRef<CachedExecutable>(device, WorkgroupRefused(error, work_items));
  }
  ++device.counters().compiled_kernels;
  if (stored) stored->Save(executable->Save());
  return MakeRef<CachedExecutable>(device, std::move(executable), bytes);
}

}  // namespace

FusionLimits LimitsFor(const Device& device) {
  // Bindings are reserved for spilled constants, a second array of partial results, and a store
  // that goes through a temporary.
  constexpr int64_t kSpareBindings = 3;
  const Target& target = TargetFor(device);
  const int64_t bindings = device.traits().max_argument_bytes / target.binding_bytes;
  return {static_cast<size_t>(std::max<int64_t>(bindings - kSpareBindings, 0)), target.most_nodes};
}

bool SpillsConstants(const Device& device, const ir::Kernel& kernel) {
  const int64_t binding_bytes = std::ssize(kernel.bindings) * TargetFor(device).binding_bytes;
  return binding_bytes + kernel.constant_bytes > device.traits().max_argument_bytes;
}

std::string CodeFor(const Device& device, const ir::Kernel& kernel) {
  if (device.traits().is_host()) return ir::ToText(kernel);
  return Generate(device,
                  SpillsConstants(device, kernel) ? LoadConstantsFromBinding(kernel) : kernel)
      .bytes;
}

uint64_t ExecutableBytes(const ir::Kernel& kernel) {
  constexpr uint64_t kFixedBytes = 512;
  constexpr uint64_t kInstructionBytes = 128;
  return kFixedBytes + (kernel.instructions.size() * kInstructionBytes);
}

Ref<Executable> Compile(Device& device, const ir::Kernel& kernel, std::string_view name) {
  const auto make = [&] {
    return SpillsConstants(device, kernel)
               ? MakeExecutable(device, LoadConstantsFromBinding(kernel), name)
               : MakeExecutable(device, kernel, name);
  };
  return device.kernels().GetOrMake<CachedExecutable>(ir::Serialize(kernel), make)->executable();
}

Ref<Executable> Compile(Device& device, const Dispatch& dispatch) {
  if (dispatch.load) return dispatch.load(device);
  return dispatch.shared ? dispatch.shared->Compiled(device, dispatch.name)
                         : Compile(device, dispatch.ir, dispatch.name);
}

}  // namespace sw
