#include "level_zero/executable.h"

#include <string>

#include "common/source.h"
#include "level_zero/memory.h"

namespace sw::level_zero {
namespace {

// Empty if it cannot be read: the failure of the build is the one to report.
std::string ReadLog(const Api& api, ze_module_build_log_handle_t log) {
  size_t size = 0;
  if (log == nullptr || api.zeModuleBuildLogGetString(log, &size, nullptr) != ZE_RESULT_SUCCESS) {
    return {};
  }
  std::string text(size, '\0');
  if (api.zeModuleBuildLogGetString(log, &size, text.data()) != ZE_RESULT_SUCCESS) return {};
  text.resize(std::min(text.find('\0'), text.size()));
  return text;
}

Owned<ze_module_handle_t> CreateModule(const Device& device, ze_module_format_t format,
                                       const void* input, size_t size, bool is_users = false) {
  const Api& api = device.api();
  const ze_module_desc_t description{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                     .format = format,
                                     .inputSize = size,
                                     .pInputModule = static_cast<const uint8_t*>(input),
                                     .pBuildFlags = device.physical().BuildFlags()};
  ze_module_handle_t module = nullptr;
  ze_module_build_log_handle_t log = nullptr;
  const ze_result_t result =
      api.zeModuleCreate(device.context(), device.handle(), &description, &module, &log);
  const Owned<ze_module_build_log_handle_t> owned_log(log, api.zeModuleBuildLogDestroy);
  if (result == ZE_RESULT_SUCCESS) return {module, api.zeModuleDestroy};

  const Error error = ErrorOf(result, "zeModuleCreate");
  const std::string text = ReadLog(api, log);
  const bool is_bad_code = result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE ||
                           result == ZE_RESULT_ERROR_MODULE_LINK_FAILURE;
  throw Error(is_users && is_bad_code ? SW_INVALID_ARGUMENT : error.code(),
              error.what() + (text.empty() ? "" : ". Build log:\n" + text));
}

Owned<ze_module_handle_t> CreateModule(const Device& device, const sw_executable_source& source) {
  if (const std::string_view binary = plugin::SavedBinary(source); !binary.empty()) {
    return CreateModule(device, ZE_MODULE_FORMAT_NATIVE, binary.data(), binary.size());
  }
  const std::vector<uint32_t> words = plugin::SpirvWords(source);
  return CreateModule(device, ZE_MODULE_FORMAT_IL_SPIRV, words.data(), source.code_size,
                      plugin::HasFormat(source, SW_FORMAT_NATIVE_SPIRV_KERNEL));
}

Owned<ze_kernel_handle_t> CreateKernel(const Api& api, ze_module_handle_t module,
                                       const char* name) {
  const ze_kernel_desc_t description{.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name};
  ze_kernel_handle_t kernel = nullptr;
  SW_ZE_CALL(api, zeKernelCreate, module, &description, &kernel);
  return {kernel, api.zeKernelDestroy};
}

}  // namespace

Executable::Executable(const Device& device, const sw_executable_source& source)
    : api_(device.api()),
      is_native_(plugin::HasFormat(source, SW_FORMAT_NATIVE_SPIRV_KERNEL)),
      arguments_(plugin::ListArguments(source, is_native_, SW_FORMAT_SPIRV_KERNEL)),
      module_(CreateModule(device, source)),
      kernel_(CreateKernel(api_, module_.get(), source.entry_point)) {
  ze_kernel_properties_t properties{.stype = ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES};
  SW_ZE_CALL(api_, zeKernelGetProperties, kernel_.get(), &properties);
  if (properties.numKernelArgs != arguments_.size()) {
    throw Error(SW_INVALID_ARGUMENT, "the kernel takes " +
                                         std::to_string(properties.numKernelArgs) +
                                         " arguments, but its bindings and constants make " +
                                         std::to_string(arguments_.size()));
  }
  // A kernel that needs many registers has narrower or fewer subgroups than its device allows.
  info_ = {.workgroup_size = {properties.requiredGroupSizeX, properties.requiredGroupSizeY,
                              properties.requiredGroupSizeZ},
           .max_workgroup_size = properties.maxSubgroupSize * properties.maxNumSubgroups,
           .local_memory_bytes = properties.localMemSize};
  if (is_native_) {
    // Only a launch's arguments become resident by themselves, and users' code may follow pointers.
    SW_ZE_CALL(api_, zeKernelSetIndirectAccess, kernel_.get(),
               ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST | ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE |
                   ZE_KERNEL_INDIRECT_ACCESS_FLAG_SHARED);
    return;
  }
  const auto [x, y, z] = source.workgroup_size;
  SW_ZE_CALL(api_, zeKernelSetGroupSize, kernel_.get(), x, y, z);
}

std::vector<uint8_t> Executable::Binary() const {
  size_t size = 0;
  SW_ZE_CALL(api_, zeModuleGetNativeBinary, module_.get(), &size, nullptr);
  std::vector<uint8_t> binary(size);
  SW_ZE_CALL(api_, zeModuleGetNativeBinary, module_.get(), &size, binary.data());
  return binary;
}

void Executable::AppendLaunch(ze_command_list_handle_t list, const sw_dispatch_command& dispatch) {
  const std::scoped_lock lock(mutex_);
  const auto set_value = [&](uint32_t index, size_t size, const void* value) {
    SW_ZE_CALL(api_, zeKernelSetArgumentValue, kernel_.get(), index, size, value);
  };
  const auto set_buffer = [&](uint32_t index, const sw_binding& binding) {
    const void* address = Memory::Of(binding.memory).DeviceAddress(binding.offset);
    set_value(index, sizeof address, static_cast<const void*>(&address));
  };
  plugin::PassArguments(arguments_, dispatch, set_buffer, set_value);
  if (is_native_) {
    const auto [x, y, z] = dispatch.workgroup_size;
    SW_ZE_CALL(api_, zeKernelSetGroupSize, kernel_.get(), x, y, z);
  }
  const auto [x, y, z] = dispatch.workgroup_count;
  const ze_group_count_t groups{x, y, z};
  SW_ZE_CALL(api_, zeCommandListAppendLaunchKernel, list, kernel_.get(), &groups, nullptr, 0,
             nullptr);
}

}  // namespace sw::level_zero
