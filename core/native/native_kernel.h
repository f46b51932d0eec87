// Kernels in a device's own code: SPIR-V, OpenCL C, PTX, a cubin or a function of the host's. A
// subclass makes the executable; checking a call and adding it to a graph is the same for all.
#pragma once

#include "core/device/command.h"
#include "core/function/user_kernel.h"
#include "core/native/spirv_tools.h"
#include "stridewise/native_kernel.h"

namespace sw::native {

struct Compiled : Cached {
  uint64_t bytes() const override {
    return sizeof(*this) + (program.parameters.size() * sizeof(Parameter)) + code_bytes;
  }
  const Device* trimmed_with() const override { return nullptr; }

  Program program;
  Ref<Executable> executable;
  uint64_t code_bytes = 0;  // of what the driver was given
};

class NativeKernel : public UserKernel {
 protected:
  using UserKernel::UserKernel;

 private:
  // Zeros unless the call needs an executable that is specialised on a workgroup size.
  virtual Axes WorkgroupToCompile(const Grid& /*grid*/, const Device& /*device*/) const {
    return {};
  }
  virtual Ref<Compiled> Compile(Device& device, const Axes& workgroup) const = 0;

  void Build(Graph& graph, std::span<const Operand> arguments, const Grid& grid) const final;

  mutable Cache compiled_{{.entries = 32, .bytes = 64 << 20}};
};

// Fails unless the device takes the format. `what` names the code for the error.
void RequireFormat(const Device& device, std::string_view format, std::string_view what);

// SPIR-V as text. Without the companion library, a comment that says so.
std::string Disassemble(std::string_view module);

Ref<UserKernel> MakeSpirvKernel(const SpirvSource& source);
Ref<UserKernel> MakeOpenClKernel(std::string source, std::optional<std::string> entry);
// Signatures are as in sw_native_kernel_source, and have at most so many parameters.
inline constexpr size_t kMostParameters = 64;
Program ParseSignature(std::string_view signature);
// `format` is SW_FORMAT_NATIVE_PTX or SW_FORMAT_NATIVE_CUBIN.
Ref<UserKernel> MakeDeclaredKernel(const char* format, std::string code, std::string entry,
                                   std::string_view signature);
Ref<UserKernel> MakeHostKernel(sw_host_kernel function, std::string name,
                               std::string_view signature);

}  // namespace sw::native
