#include "core/native/native_kernel.h"

#include <algorithm>

#include "core/base/timeline.h"
#include "core/device/device.h"
#include "core/function/signature.h"
#include "core/native/arguments.h"
#include "core/native/workgroups.h"

namespace sw::native {
namespace {

// Nothing tells how long a work-item takes, so the CPU's threads are always woken.
constexpr double kCost = 1e7;

// So that an array which is only read has the values from before the call.
void CopyOverlappedInputs(Graph& graph, std::vector<BufferArgument>& buffers) {
  for (BufferArgument& input : buffers) {
    const auto overwrites = [&](const BufferArgument& other) {
      return other.is_written() && MayOverlap(graph, input.given, other.given);
    };
    if (input.is_written() || std::ranges::none_of(buffers, overwrites)) continue;
    input.bound = graph.Copy(input.given, Layout::RowMajor(input.given.shape()));
  }
}

}  // namespace

void NativeKernel::Build(Graph& graph, std::span<const Operand> arguments, const Grid& grid) const {
  Device& device = *graph.device().owner;
  const Axes wanted = WorkgroupToCompile(grid, device);
  Key key;
  key.AddPointer(&device);
  for (const uint32_t size : wanted) key.Add(size);
  const Ref<Compiled> compiled = compiled_.GetOrMake<Compiled>(key.bytes(), [&] {
    const timeline::Span span({.category = "compile", .name = name(), .device = device.name()});
    return Compile(device, wanted);
  });

  Arguments matched = MatchArguments(compiled->program, arguments, device);
  const NativeLaunch launch = device.traits().is_host()
                                  ? LaunchOnHost(grid, device, matched.constants)
                                  : LaunchOnDevice(grid, device, compiled->program);
  if (std::ranges::count(grid.items, 0) > 0) return;
  CopyOverlappedInputs(graph, matched.buffers);

  Routine routine;
  for (const BufferArgument& buffer : matched.buffers) {
    CheckSize(buffer, device);
    routine.reads.push_back(buffer.bound);
    if (buffer.is_written()) routine.writes.push_back(buffer.bound);
  }
  // Layouts are checked only now, since those within a trace are not the caller's.
  routine.make = [name = std::string(name()), executable = compiled->executable, launch, &device,
                  matched = std::move(matched)](std::span<const Storage> storages) {
    const auto native = std::make_shared<NativeLaunch>(launch);
    sw::Dispatch dispatch{.name = name,
                          .load = [executable](Device&) { return executable; },
                          .constants = matched.constants,
                          .floats = matched.floats,
                          .group_count = 1,
                          .cost = kCost,
                          .native = native};
    for (const BufferArgument& buffer : matched.buffers) {
      native->windows.push_back(WindowOf(buffer, storages, device, name));
      dispatch.bindings.push_back({buffer.bound.storage, buffer.parameter.access});
    }
    return dispatch;
  };
  graph.Add(std::move(routine));
}

void RequireFormat(const Device& device, std::string_view format, std::string_view what) {
  const auto takes = [&](std::string_view name) {
    if (name == SW_FORMAT_HOST) return device.traits().is_host();
    return absl::StrCat(" ", device.traits().native.formats, " ")
               .find(absl::StrCat(" ", name, " ")) != std::string::npos;
  };
  if (takes(format)) return;
  std::string taken;
  const auto add = [&](std::string_view name, std::string_view text) {
    if (takes(name)) absl::StrAppend(&taken, taken.empty() ? "only " : " and ", text);
  };
  add(SW_FORMAT_HOST, "host functions");
  add(SW_FORMAT_NATIVE_OPENCL_C, "OpenCL C");
  add(SW_FORMAT_NATIVE_SPIRV_SHADER, "SPIR-V of the Shader flavour");
  add(SW_FORMAT_NATIVE_SPIRV_KERNEL, "SPIR-V of the Kernel flavour");
  add(SW_FORMAT_NATIVE_PTX, "PTX");
  add(SW_FORMAT_NATIVE_CUBIN, "cubins");
  Fail(SW_UNSUPPORTED, "the kernel is ", what, ", but ", device.name(), " takes ",
       taken.empty() ? "no native kernels" : taken);
}

}  // namespace sw::native
