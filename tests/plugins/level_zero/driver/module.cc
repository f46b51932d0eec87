// If STRIDEWISE_TEST_ZE_MODULES names a folder, each SPIR-V module is saved there.

#include "tests/plugins/level_zero/driver/module.h"

#include <cstdlib>
#include <cstring>
#include <fstream>

namespace sw::test_driver {
namespace {

constexpr std::string_view kLargeOffsetsFlag = "-ze-opt-greater-than-4GB-buffer-required";

// A native binary is this, the SPIR-V, and OpenCL's binary.
struct NativeHeader {
  static constexpr uint64_t kMagic = 0x5357'5A45'5445'5354;

  uint64_t magic;
  uint64_t has_large_offsets;
  uint64_t code_bytes;
  uint64_t binary_bytes;
};

struct BuildLog : Object {
  std::string text;
};

std::vector<uint32_t> ToWords(std::string_view bytes) {
  std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
  std::memcpy(words.data(), bytes.data(), words.size() * sizeof(uint32_t));
  return words;
}

std::shared_ptr<Module> Compile(std::string_view code, const char* build_flags) {
  const std::string_view flags = build_flags != nullptr ? build_flags : "";
  Require(flags.empty() || flags == kLargeOffsetsFlag, "a build flag is unknown");
  if (const char* folder = std::getenv("STRIDEWISE_TEST_ZE_MODULES")) {
    const std::string name = std::to_string(std::hash<std::string_view>()(code));
    std::ofstream(folder + ("/" + name + ".spv"), std::ios::binary) << code;
  }
  return std::make_shared<Module>(ToWords(code), "", !flags.empty());
}

std::shared_ptr<Module> Load(std::string_view native) {
  NativeHeader header{};
  std::memcpy(&header, native.data(), std::min(sizeof header, native.size()));
  if (header.magic != NativeHeader::kMagic ||
      sizeof header + header.code_bytes + header.binary_bytes != native.size()) {
    throw std::runtime_error("error: this is not a whole binary of the test driver");
  }
  native.remove_prefix(sizeof header);
  return std::make_shared<Module>(ToWords(native.substr(0, header.code_bytes)),
                                  native.substr(header.code_bytes), header.has_large_offsets != 0);
}

// Takes the mutex itself, after the slow part.
ze_result_t ModuleCreate(ze_context_handle_t context, ze_device_handle_t device,
                         const ze_module_desc_t* description, ze_module_handle_t* out_module,
                         ze_module_build_log_handle_t* out_log) {
  RequireType(description, ZE_STRUCTURE_TYPE_MODULE_DESC);
  const std::string_view input(reinterpret_cast<const char*>(description->pInputModule),
                               description->inputSize);
  const bool is_native = description->format == ZE_MODULE_FORMAT_NATIVE;
  auto log = std::make_shared<BuildLog>();
  std::shared_ptr<Module> module;
  try {
    module = is_native ? Load(input) : Compile(input, description->pBuildFlags);
  } catch (const std::runtime_error& error) {
    log->text = error.what();
  }

  const std::scoped_lock lock(Mutex());
  if (module && module->program.signature().uses_float64 && !Get<Device>(device)->model.float64) {
    log->text = "error: the module declares Float64, which this device lacks";
    module = nullptr;
  }
  if (out_log != nullptr) HandOut(std::move(log), out_log);
  if (!module) {
    return is_native ? ZE_RESULT_ERROR_INVALID_NATIVE_BINARY : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
  }
  module->context = Get<Context>(context);
  return HandOut(std::move(module), out_module);
}

// Answers a call that first asks for a size and then for that many bytes.
ze_result_t CopyOut(std::string_view bytes, size_t* size, void* out) {
  if (out != nullptr) {
    Require(*size >= bytes.size(), "a buffer is too small for its result");
    std::memcpy(out, bytes.data(), bytes.size());
  }
  *size = bytes.size();
  return ZE_RESULT_SUCCESS;
}

ze_result_t GetNativeBinary(ze_module_handle_t handle, size_t* size, uint8_t* out) {
  const auto module = Get<Module>(handle);
  const std::string binary = module->program.Binary();
  const NativeHeader header = {NativeHeader::kMagic, module->has_large_offsets,
                               module->code.size() * sizeof(uint32_t), binary.size()};
  std::string native(reinterpret_cast<const char*>(&header), sizeof header);
  native.append(reinterpret_cast<const char*>(module->code.data()), header.code_bytes);
  return CopyOut(native + binary, size, out);
}

ze_result_t GetLogString(ze_module_build_log_handle_t log, size_t* size, char* out) {
  return CopyOut(Get<BuildLog>(log)->text + '\0', size, out);
}

ze_result_t KernelCreate(ze_module_handle_t module, const ze_kernel_desc_t* description,
                         ze_kernel_handle_t* out) {
  RequireType(description, ZE_STRUCTURE_TYPE_KERNEL_DESC);
  const auto kernel = std::make_shared<Kernel>();
  kernel->module = Get<Module>(module);
  const Signature& signature = kernel->module->program.signature();
  if (signature.name != description->pKernelName) {
    last_error = "the module's one kernel has another name";
    return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
  }
  size_t argument_bytes = 0;
  for (const Parameter& parameter : signature.parameters) argument_bytes += parameter.size;
  Require(argument_bytes <= kMaxArgumentBytes, "a kernel has too many bytes of arguments");
  kernel->arguments.resize(signature.parameters.size());
  return HandOut(kernel, out);
}

ze_result_t KernelGetProperties(ze_kernel_handle_t kernel, ze_kernel_properties_t* out) {
  RequireType(out, ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES);
  out->numKernelArgs = static_cast<uint32_t>(Get<Kernel>(kernel)->arguments.size());
  return ZE_RESULT_SUCCESS;
}

ze_result_t SetGroupSize(ze_kernel_handle_t handle, uint32_t x, uint32_t y, uint32_t z) {
  const auto kernel = Get<Kernel>(handle);
  const std::array<uint32_t, 3>& required = kernel->module->program.signature().group_size;
  const uint64_t total = uint64_t{x} * y * z;
  if (total == 0 || total > kMaxGroupSize ||
      (required[0] != 0 && required != std::array{x, y, z})) {
    return ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
  }
  kernel->group_size = {x, y, z};
  return ZE_RESULT_SUCCESS;
}

ze_result_t SetIndirectAccess(ze_kernel_handle_t kernel,
                              ze_kernel_indirect_access_flags_t /*flags*/) {
  Get<Kernel>(kernel);
  return ZE_RESULT_SUCCESS;
}

ze_result_t SetArgument(ze_kernel_handle_t handle, uint32_t index, size_t size, const void* value) {
  const auto kernel = Get<Kernel>(handle);
  const std::vector<Parameter>& parameters = kernel->module->program.signature().parameters;
  if (index >= parameters.size()) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
  if (parameters[index].is_local) {
    Require(value == nullptr && size != 0, "local memory takes a size and no value");
    kernel->arguments[index] = size;
    return ZE_RESULT_SUCCESS;
  }
  if (size != parameters[index].size) return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
  uint64_t bits = 0;
  if (value != nullptr) std::memcpy(&bits, value, size);
  kernel->arguments[index] = bits;
  return ZE_RESULT_SUCCESS;
}

}  // namespace

extern "C" {

ZE_DLLEXPORT ze_result_t zeGetModuleProcAddrTable(ze_api_version_t /*version*/,
                                                  ze_module_dditable_t* table) {
  table->pfnCreate = ModuleCreate;
  table->pfnDestroy = kLocked<Destroy>;
  table->pfnGetNativeBinary = kLocked<GetNativeBinary>;
  return ZE_RESULT_SUCCESS;
}

ZE_DLLEXPORT ze_result_t zeGetModuleBuildLogProcAddrTable(ze_api_version_t /*version*/,
                                                          ze_module_build_log_dditable_t* table) {
  table->pfnDestroy = kLocked<Destroy>;
  table->pfnGetString = kLocked<GetLogString>;
  return ZE_RESULT_SUCCESS;
}

ZE_DLLEXPORT ze_result_t zeGetKernelProcAddrTable(ze_api_version_t /*version*/,
                                                  ze_kernel_dditable_t* table) {
  table->pfnCreate = kLocked<KernelCreate>;
  table->pfnDestroy = kLocked<Destroy>;
  table->pfnGetProperties = kLocked<KernelGetProperties>;
  table->pfnSetGroupSize = kLocked<SetGroupSize>;
  table->pfnSetIndirectAccess = kLocked<SetIndirectAccess>;
  table->pfnSetArgumentValue = kLocked<SetArgument>;
  return ZE_RESULT_SUCCESS;
}

}  // extern "C"
}  // namespace sw::test_driver
