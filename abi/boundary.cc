#include "abi/boundary.h"

#include "core/device/device.h"
#include "core/device/driver.h"

namespace sw::abi {
namespace {

// It is kept out of line, since every entry point would pay for the frame that its messages need.
[[gnu::noinline]] Object& CheckObject(const void* handle, const char* name, sw_kind kind) {
  Object& object = GetObject(handle, name);
  if (object.kind() != kind) {
    Fail(SW_WRONG_TYPE, "'", name, "' is ", DescribeKind(object.kind()), ", not ",
         DescribeKind(kind));
  }
  return object;
}

}  // namespace

void CheckData(const void* data, uint64_t size, const char* name) {
  if (data == nullptr && size > 0) Fail(SW_INVALID_ARGUMENT, "'", name, "' is null");
}

void CheckStruct(const void* given, size_t size, size_t first_size, size_t known_size) {
  constexpr size_t kLargest = 4096;
  if (size < first_size || size > kLargest) {
    Fail(SW_INVALID_ARGUMENT, "struct_size is ", size, "; set it to the sizeof the struct");
  }
  const std::string_view bytes(static_cast<const char*>(given), size);
  if (bytes.find_first_not_of('\0', known_size) != std::string_view::npos) {
    Fail(SW_UNSUPPORTED, "the struct sets a field that this version does not know");
  }
}

void CheckFlags(uint32_t flags, uint32_t known) {
  if ((flags & ~known) != 0) Fail(SW_INVALID_ARGUMENT, "unknown flags ", flags & ~known);
}

Object& GetObject(const void* handle, const char* name) {
  if (MayValidate() && handle != nullptr) validation::CheckArgument(handle, name);
  Object& object = Required(FromHandle(handle), name);
  if (!object.is_genuine()) Fail(SW_WRONG_TYPE, "'", name, "' is not a Stridewise handle");
  return object;
}

Object& GetObject(const void* handle, const char* name, sw_kind kind) {
  Object* object = FromHandle(handle);
  const bool is_fine =
      !MayValidate() && object != nullptr && object->is_genuine() && object->kind() == kind;
  return is_fine ? *object : CheckObject(handle, name, kind);
}

Device& GetDeviceOrDefault(const sw_device* device) {
  return device == nullptr ? DefaultDevice() : Get<Device>(device, "device");
}

}  // namespace sw::abi
