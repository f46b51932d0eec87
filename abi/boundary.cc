#include "abi/boundary.h"

#include "core/device/choice.h"
#include "core/device/device.h"

namespace sw::abi {
namespace {

constexpr size_t kLargestStruct = 4096;

[[noreturn]] void RefuseStructSize(size_t size) {
  Fail(SW_INVALID_ARGUMENT, "struct_size is ", size, "; set it to the sizeof the struct");
}

}  // namespace

void CheckStruct(const void* given, size_t size, size_t first_size, size_t known_size) {
  if (size < first_size || size > kLargestStruct) RefuseStructSize(size);
  const std::string_view bytes(static_cast<const char*>(given), size);
  if (bytes.find_first_not_of('\0', known_size) != std::string_view::npos) {
    Fail(SW_UNSUPPORTED, "the struct sets a field that this version does not know");
  }
}

void FillOtherSize(void* out, uint32_t size, const void* info, size_t known_size) {
  if (size < sizeof size || size > kLargestStruct) RefuseStructSize(size);
  std::memset(out, 0, size);
  std::memcpy(out, info, std::min<size_t>(size, known_size));
}

Object& CheckObject(const void* handle, const char* name, sw_kind kind) {
  if (MayValidate() && handle != nullptr) validation::CheckArgument(handle, name);
  Object& object = Required(FromHandle(handle), name);
  if (!object.is_genuine()) Fail(SW_WRONG_TYPE, "'", name, "' is not a Stridewise handle");
  if (kind != kAnyKind && object.kind() != kind) {
    Fail(SW_WRONG_TYPE, "'", name, "' is ", DescribeKind(object.kind()), ", not ",
         DescribeKind(kind));
  }
  return object;
}

Device& GetDeviceOrDefault(const sw_device* device) {
  return device == nullptr ? DefaultDevice() : Get<Device>(device, "device");
}

}  // namespace sw::abi
