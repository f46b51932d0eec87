#include "stridewise/interop.h"

#include "abi/boundary.h"
#include "core/device/device.h"
#include "core/device/driver.h"

using namespace sw;
using namespace sw::abi;

namespace {

// A copy of today's size, in which all that drivers rely on holds.
sw_adoption CheckedAdoption(const sw_adoption& given) {
  const sw_adoption adoption =
      ReadStruct(given, offsetof(sw_adoption, user_data) + sizeof given.user_data);
  CheckData(adoption.handles, adoption.handle_count, "handles");
  for (uint32_t i = 0; i < adoption.handle_count; ++i) {
    if (adoption.handles[i].kind == nullptr) {
      Fail(SW_INVALID_ARGUMENT, "the kind of native handle ", i, " is null");
    }
  }
  if ((adoption.lock == nullptr) != (adoption.unlock == nullptr)) {
    Fail(SW_INVALID_ARGUMENT, "give both 'lock' and 'unlock', or neither");
  }
  return adoption;
}

}  // namespace

sw_status* sw_device_adopt(const char* driver, const sw_adoption* adoption,
                           sw_device** out_device) {
  return Produce(out_device, [&] {
    return Ref<Device>::Retain(&AdoptDevice(RequiredText(driver, "driver"),
                                            CheckedAdoption(Required(adoption, "adoption"))));
  });
}

sw_status* sw_device_close(sw_device* device) {
  return Guard([&] { Get<Device>(device, "device").Close(); });
}

sw_status* sw_device_native_handle(sw_device* device, const char* kind, uint64_t* out_value) {
  return Answer(out_value, [&] {
    return Get<Device>(device, "device").NativeHandle(&Required(kind, "kind"));
  });
}
