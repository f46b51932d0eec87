// Native kernels that are C functions, run by the CPU drivers.

#include <algorithm>

#include "core/compiler/codegen/host_routine.h"
#include "core/device/device.h"
#include "core/native/native_kernel.h"

namespace sw::native {
namespace {

struct Callee {
  sw_host_kernel function;
  Program program;
};

// The constants end as LaunchOnHost leaves them.
sw_code SW_CALL RunGroups(void* context, const sw_host_dispatch* dispatch, uint64_t first,
                          uint64_t count) {
  const Callee& callee = *static_cast<const Callee*>(context);
  // A copy, so that a function which writes to a number disturbs no other thread.
  std::array<uint64_t, kMostParameters> numbers;
  std::array<void*, kMostParameters> arguments;
  void* const* binding = dispatch->bindings;
  const auto* word = static_cast<const uint64_t*>(dispatch->constants);
  for (size_t i = 0; i < callee.program.parameters.size(); ++i) {
    const bool is_buffer = callee.program.parameters[i].is_buffer();
    if (!is_buffer) numbers[i] = *word++;
    arguments[i] = is_buffer ? *binding++ : &numbers[i];
  }
  const uint64_t items = word[0];
  const uint64_t size = word[1];
  callee.function(arguments.data(), static_cast<int64_t>(first * size),
                  static_cast<int64_t>(std::min((first + count) * size, items)));
  return SW_OK;
}

class HostKernel : public NativeKernel {
 public:
  HostKernel(std::string name, Callee callee)
      : NativeKernel(std::move(name)), callee_(std::make_shared<Callee>(std::move(callee))) {}

 private:
  bool is_host_code() const override { return true; }

  Ref<Compiled> Compile(Device& device, const Axes& /*workgroup*/) const override {
    RequireFormat(device, SW_FORMAT_HOST, "a host function");
    Ref<Compiled> compiled = MakeRef<Compiled>();
    const Program& program = compiled->program = callee_->program;
    const auto buffers = std::ranges::count_if(program.parameters, &Parameter::is_buffer);
    compiled->executable =
        HostExecutable(device, RunGroups, callee_, static_cast<uint32_t>(buffers),
                       program.constant_bytes + uint32_t{2 * sizeof(uint64_t)}, name());
    return compiled;
  }

  const std::shared_ptr<Callee> callee_;
};

}  // namespace

Ref<UserKernel> MakeHostKernel(sw_host_kernel function, std::string name,
                               std::string_view signature) {
  return MakeRef<HostKernel>(std::move(name), Callee{function, ParseSignature(signature)});
}

}  // namespace sw::native
