#include "level_zero/api.h"

#include <array>
#include <cstdio>
#include <string>

#include "common/findings.h"
#include "common/known_errors.h"
#include "level_zero/validation.h"

namespace sw::level_zero {
namespace {

constexpr auto kKnownErrors = std::to_array<plugin::KnownError>({
    {ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY, SW_OUT_OF_MEMORY, "out of host memory"},
    {ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY, SW_OUT_OF_MEMORY, "out of device memory"},
    {ZE_RESULT_ERROR_UNSUPPORTED_SIZE, SW_OUT_OF_MEMORY, "the size is beyond the device's limit"},
    {ZE_RESULT_ERROR_DEVICE_LOST, SW_DEVICE_LOST, "the device was lost"},
    {ZE_RESULT_ERROR_DEVICE_REQUIRES_RESET, SW_DEVICE_LOST, "the device needs a reset"},
    {ZE_RESULT_ERROR_UNINITIALIZED, SW_UNAVAILABLE,
     "no Level Zero driver is installed, or it finds no GPU that this user may open"},
    {ZE_RESULT_ERROR_DEVICE_IN_LOW_POWER_STATE, SW_UNAVAILABLE,
     "the device is in a low power state"},
    {ZE_RESULT_ERROR_NOT_AVAILABLE, SW_UNAVAILABLE, "the device is in use, or was removed"},
    {ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS, SW_UNAVAILABLE, "permission was denied"},
    {ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE, SW_UNAVAILABLE,
     "a library that the driver needs, such as its compiler, is missing"},
    {ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, SW_UNSUPPORTED, "a feature is missing"},
    {ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION, SW_UNSUPPORTED,
     "the kernel cannot have workgroups of that size"},
    {ZE_RESULT_ERROR_INVALID_GLOBAL_WIDTH_DIMENSION, SW_UNSUPPORTED,
     "the kernel cannot have that many workgroups"},
    {ZE_RESULT_ERROR_INVALID_MODULE_UNLINKED, SW_INVALID_ARGUMENT,
     "the code imports what the driver does not define"},
    {ZE_RESULT_ERROR_OVERLAPPING_REGIONS, SW_INVALID_ARGUMENT, "the two sides of a copy overlap"},
    {ZE_RESULT_ERROR_INVALID_NATIVE_BINARY, SW_INVALID_ARGUMENT,
     "the binary is not for this device"},
    {ZE_RESULT_ERROR_INVALID_KERNEL_NAME, SW_INVALID_ARGUMENT, "the code has no such entry point"},
    {ZE_RESULT_ERROR_MODULE_BUILD_FAILURE, SW_INTERNAL, "the code did not compile"},
    {ZE_RESULT_ERROR_MODULE_LINK_FAILURE, SW_INTERNAL, "the code did not link"},
    {ZE_RESULT_ERROR_INVALID_ARGUMENT, SW_INTERNAL, "an argument is invalid"},
    {ZE_RESULT_ERROR_INVALID_ENUMERATION, SW_INTERNAL, "a flag or an enumerator is invalid"},
    {ZE_RESULT_ERROR_INVALID_NULL_HANDLE, SW_INTERNAL, "a handle is null or invalid"},
    {ZE_RESULT_ERROR_INVALID_NULL_POINTER, SW_INTERNAL, "a pointer is null"},
    {ZE_RESULT_ERROR_INVALID_SIZE, SW_INTERNAL, "a size is invalid"},
    {ZE_RESULT_ERROR_INVALID_SYNCHRONIZATION_OBJECT, SW_INTERNAL,
     "an event or a fence is in the wrong state"},
});

}  // namespace

Api Api::Load(const plugin::Library& loader) {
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
  Error error = plugin::ErrorOf(kKnownErrors, result, failed);
  if (!plugin::validating) return error;
  // The results that the specification files under validation begin with this byte.
  const bool is_misuse = static_cast<uint32_t>(result) >> 24 == 0x78 && error.code() == SW_INTERNAL;
  const std::string description = LastErrorDescription();
  return {is_misuse ? SW_VALIDATION_FAILED : error.code(),
          error.what() + (description.empty() ? "" : ". The driver's last error: " + description)};
}

}  // namespace sw::level_zero
