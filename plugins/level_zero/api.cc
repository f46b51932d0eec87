#include "level_zero/api.h"

#include <array>
#include <cstdio>
#include <string>

#include "common/library.h"

namespace sw::level_zero {
namespace {

constexpr const char* kLoaderName = "libze_loader.so.1";

struct KnownError {
  ze_result_t result;
  sw_code code;
  const char* text;
};

constexpr auto kKnownErrors = std::to_array<KnownError>({
    {ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, SW_OUT_OF_MEMORY, "out of host memory"},
    {ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, SW_OUT_OF_MEMORY, "out of device memory"},
    {ZE_RESULT_ERROR_UNSUPPORTED_SIZE, SW_OUT_OF_MEMORY, "the size is beyond the device's limit"},
    {ZE_RESULT_ERROR_DEVICE_LOST, SW_DEVICE_LOST, "the device was lost"},
    {ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET, SW_DEVICE_LOST, "the device needs a reset"},
    {ZE_RESULT_ERROR_UNINITIALIZED, SW_UNAVAILABLE,
     "no Level Zero driver is installed, or it finds no GPU that this user may open"},
    {ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, SW_UNAVAILABLE, "permission was denied"},
    {ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, SW_UNAVAILABLE,
     "a library that the driver needs, such as its compiler, is missing"},
    {ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, SW_UNSUPPORTED, "a feature is missing"},
    {ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, SW_UNSUPPORTED,
     "the kernel cannot have workgroups of that size"},
    {ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, SW_INVALID_ARGUMENT,
     "the binary is not for this device"},
    {ZE_RESULT_ERROR_INVALID_KERNEL_NAME, SW_INVALID_ARGUMENT, "the code has no such entry point"},
    {ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, SW_INTERNAL, "the code did not compile"},
});

}  // namespace

Api Api::Load() {
  const plugin::Library loader(kLoaderName, "the Level Zero loader");
  Api api;
#define SW_LEVEL_ZERO_LOAD(name) api.name = loader.Find<decltype(api.name)>(#name);
  SW_LEVEL_ZERO_FUNCTIONS(SW_LEVEL_ZERO_LOAD)
#undef SW_LEVEL_ZERO_LOAD
  return api;
}

Error ErrorOf(ze_result_t result, const char* call) {
  std::array<char, 16> number{};
  std::snprintf(number.data(), number.size(), "%#x", static_cast<unsigned>(result));
  const std::string failed = std::string(call) + " failed with result " + number.data();
  for (const KnownError& known : kKnownErrors) {
    if (known.result == result) return {known.code, failed + ": " + known.text};
  }
  return {SW_INTERNAL, failed};
}

}  // namespace sw::level_zero
