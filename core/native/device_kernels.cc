// Native kernels that a driver compiles: SPIR-V of both flavours, OpenCL C, PTX and cubins.

#include <algorithm>
#include <bit>

#include "core/base/companion.h"
#include "core/device/device.h"
#include "core/native/native_kernel.h"
#include "core/native/workgroups.h"

namespace sw::native {
namespace {

const SpirvTools& LoadSpirvTools() {
  return LoadCompanion<SpirvTools>("spirv", "sw_spirv_tools", "SPIR-V kernels", "SPIRV-Tools");
}

void ThrowIf(const std::optional<Error>& error) {
  if (error) Fail(error->code(), error->what());
}

// In the Shader flavour, only the buffers.
std::vector<sw_native_argument> ListArguments(const Program& program, bool is_shader) {
  std::vector<sw_native_argument> arguments;
  for (const Parameter& parameter : program.parameters) {
    if (is_shader && !parameter.is_buffer()) continue;
    arguments.push_back({.name = parameter.name.c_str(),
                         .kind = parameter.kind,
                         .access = parameter.access,
                         .dtype = static_cast<sw_dtype>(parameter.type.dtype),
                         .lanes = 1,
                         .set = parameter.set,
                         .binding = parameter.binding});
  }
  return arguments;
}

Ref<Executable> Create(Device& device, const sw_executable_source& source) {
  Ref<Executable> executable = MakeRef<Executable>(device, source, nullptr);
  ++device.counters().compiled_kernels;
  return executable;
}

// Makes the executable of code whose parameters are known already.
void Load(Device& device, const char* format, const std::string& entry, std::string_view code,
          Compiled& compiled) {
  Program& program = compiled.program;
  const std::vector<sw_native_argument> arguments =
      ListArguments(program, std::string_view(format) == SW_FORMAT_NATIVE_SPIRV_SHADER);
  const auto buffers = std::ranges::count_if(program.parameters, &Parameter::is_buffer);
  const auto [x, y, z] = program.workgroup;
  compiled.code_bytes = code.size();
  compiled.executable = Create(device, {.struct_size = sizeof(sw_executable_source),
                                        .workgroup_size = {x, y, z},
                                        .binding_count = static_cast<uint32_t>(buffers),
                                        .constant_bytes = program.constant_bytes,
                                        .format = format,
                                        .entry_point = entry.c_str(),
                                        .code = code.data(),
                                        .code_size = code.size(),
                                        .arguments = arguments.data(),
                                        .argument_count = arguments.size()});
  if (const std::optional<sw_executable_info> info = compiled.executable->Describe()) {
    program.max_workgroup_size = info->max_workgroup_size;
  }
}

class SpirvKernel : public NativeKernel {
 public:
  SpirvKernel(const SpirvTools& tools, LinkedSpirv linked)
      : NativeKernel(linked.entry), tools_(tools), linked_(std::move(linked)) {}

 private:
  Axes WorkgroupToCompile(const Grid& grid, const Device& device) const override {
    if (!linked_.is_shader) return {};
    if (!grid.workgroup.empty() || !linked_.open_workgroup) return WantedWorkgroup(grid);
    return CompleteWorkgroup(*linked_.open_workgroup, grid, Program(), device);
  }

  Ref<Compiled> Compile(Device& device, const Axes& workgroup) const override {
    const char* format =
        linked_.is_shader ? SW_FORMAT_NATIVE_SPIRV_SHADER : SW_FORMAT_NATIVE_SPIRV_KERNEL;
    RequireFormat(
        device, format,
        linked_.is_shader ? "SPIR-V of the Shader flavour" : "SPIR-V of the Kernel flavour");
    PreparedSpirv prepared;
    ThrowIf(tools_.prepare(linked_, device.traits(), device.name(), workgroup, prepared));
    Ref<Compiled> compiled = MakeRef<Compiled>();
    compiled->program = std::move(prepared.program);
    CheckLimits(compiled->program, device);
    Load(device, format, linked_.entry,
         {reinterpret_cast<const char*>(prepared.words.data()),
          prepared.words.size() * sizeof(uint32_t)},
         *compiled);
    return compiled;
  }

  const SpirvTools& tools_;
  const LinkedSpirv linked_;
};

Parameter ToParameter(const sw_native_argument& argument) {
  const DType dtype = argument.dtype == 0 ? DType::kNone : CheckedDType(argument.dtype);
  // A vector of three has the size of four.
  const uint64_t bytes = uint64_t{std::bit_ceil(argument.lanes)} * ItemSize(dtype);
  return {.name = argument.name,
          .kind = argument.kind,
          .type = {dtype},
          .access = argument.access,
          .element_bytes = bytes,
          .padded_bytes = std::has_single_bit(argument.lanes) ? 0 : bytes,
          .alignment = std::max<uint64_t>(bytes, 1)};
}

class OpenClKernel : public NativeKernel {
 public:
  OpenClKernel(std::string source, std::optional<std::string> entry)
      : NativeKernel(entry.value_or("opencl_kernel")),
        source_(std::move(source)),
        entry_(std::move(entry).value_or("")) {}

 private:
  Ref<Compiled> Compile(Device& device, const Axes& /*workgroup*/) const override {
    RequireFormat(device, SW_FORMAT_NATIVE_OPENCL_C, "OpenCL C");
    Ref<Compiled> compiled = MakeRef<Compiled>();
    compiled->code_bytes = source_.size();
    compiled->executable = Create(device, {.struct_size = sizeof(sw_executable_source),
                                           .format = SW_FORMAT_NATIVE_OPENCL_C,
                                           .entry_point = entry_.c_str(),
                                           .code = source_.data(),
                                           .code_size = source_.size()});
    const std::optional<sw_executable_info> info = compiled->executable->Describe();
    if (!info) Fail(SW_INTERNAL, device.name(), " takes OpenCL C, but lacks executable_describe");
    Program& program = compiled->program;
    for (const sw_native_argument& argument : std::span(info->arguments, info->argument_count)) {
      program.Append(ToParameter(argument));
    }
    std::ranges::copy(info->workgroup_size, program.workgroup.begin());
    program.max_workgroup_size = info->max_workgroup_size;
    program.local_memory_bytes = info->local_memory_bytes;
    CheckLimits(program, device);
    return compiled;
  }

  const std::string source_;
  const std::string entry_;
};

// Code that only the driver reads, with the signature that the user has declared for it.
class DeclaredKernel : public NativeKernel {
 public:
  DeclaredKernel(const char* format, std::string code, std::string entry, Program program)
      : NativeKernel(std::move(entry)),
        format_(format),
        code_(std::move(code)),
        program_(std::move(program)) {}

 private:
  Ref<Compiled> Compile(Device& device, const Axes& /*workgroup*/) const override {
    RequireFormat(device, format_,
                  std::string_view(format_) == SW_FORMAT_NATIVE_PTX ? "PTX" : "a cubin");
    Ref<Compiled> compiled = MakeRef<Compiled>();
    compiled->program = program_;
    Load(device, format_, std::string(name()), code_, *compiled);
    return compiled;
  }

  const char* const format_;
  const std::string code_;
  const Program program_;
};

}  // namespace

std::string Disassemble(std::string_view module) {
  std::string text;
  try {
    ThrowIf(LoadSpirvTools().disassemble(module, text));
  } catch (const Error& error) {
    if (error.code() != SW_UNAVAILABLE) throw;
    text = absl::StrCat("; ", module.size(), " bytes of SPIR-V. ", error.what(), "\n");
  }
  return text;
}

Ref<UserKernel> MakeSpirvKernel(const SpirvSource& source) {
  const SpirvTools& tools = LoadSpirvTools();
  LinkedSpirv linked;
  ThrowIf(tools.link(source, linked));
  return MakeRef<SpirvKernel>(tools, std::move(linked));
}

Ref<UserKernel> MakeOpenClKernel(std::string source, std::optional<std::string> entry) {
  if (source.empty()) Fail(SW_INVALID_ARGUMENT, "the OpenCL C source is empty");
  return MakeRef<OpenClKernel>(std::move(source), std::move(entry));
}

Ref<UserKernel> MakeDeclaredKernel(const char* format, std::string code, std::string entry,
                                   std::string_view signature) {
  if (code.empty()) Fail(SW_INVALID_ARGUMENT, "the kernel's code is empty");
  return MakeRef<DeclaredKernel>(format, std::move(code), std::move(entry),
                                 ParseSignature(signature));
}

}  // namespace sw::native
