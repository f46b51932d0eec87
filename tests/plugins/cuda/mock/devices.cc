// The mock's devices and contexts.

#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tests/plugins/cuda/mock/state.h"

namespace mock {

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's, or in its manner.

MOCK_EXPORT int mock_context_depth() { return static_cast<int>(ContextStack().size()); }

// An application's own context on the second GPU, which lasts for good.
MOCK_EXPORT Context* mock_create_context() {
  auto* context = new Context();
  context->device = kFirstDevice + 1;
  return context;
}

MOCK_EXPORT int cuInit(unsigned flags) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible != nullptr && *visible == '\0') return 100;
  return Call(__func__, [&] {
    Require(flags == 0, "the flags must be 0");
    ++controls.starts;
  });
}

MOCK_EXPORT int cuGetErrorName(int result, const char** name) {
  *name = result == 700 ? "CUDA_ERROR_ILLEGAL_ADDRESS" : nullptr;
  return *name != nullptr ? 0 : kInvalidValue;
}

MOCK_EXPORT int cuDriverGetVersion(int* version) {
  return Call(__func__, [&] { *version = 12040; });
}

MOCK_EXPORT int cuDeviceGetCount(int* count) {
  return Call(__func__, [&] {
    Require(controls.starts > 0, "cuInit comes first");
    *count = kDevices;
  });
}

MOCK_EXPORT int cuDeviceGet(int* device, int ordinal) {
  return Call(__func__, [&] { *device = Primary(kFirstDevice + ordinal).device; });
}

MOCK_EXPORT int cuDeviceGetName(char* name, int length, int device) {
  return Call(__func__,
              [&] { std::snprintf(name, length, "Mock GPU %d", Primary(device).device); });
}

MOCK_EXPORT int cuDeviceGetUuid_v2(char* uuid, int device) {
  const char* first = "another GPU's id";
  std::memcpy(uuid, device == kFirstDevice ? first : controls.uuid.data(), controls.uuid.size());
  return 0;
}

// With only two multiprocessors, even small products take the tiles of the matrix units.
MOCK_EXPORT int cuDeviceGetAttribute(int* value, int attribute, int device) {
  const char* setting = std::getenv("STRIDEWISE_TEST_CUDA_CAPABILITY");
  return Call(__func__, [&] {
    Primary(device);
    const int capability = setting != nullptr ? std::stoi(setting) : 90;
    const std::map<int, int> values = {{1, 1024},
                                       {3, 1024},
                                       {4, 64},
                                       {5, INT32_MAX},
                                       {6, 65535},
                                       {7, 65535},
                                       {8, 49152},
                                       {10, 32},
                                       {16, 2},
                                       {18, 0},
                                       {75, capability / 10},
                                       {76, capability % 10}};
    *value = values.at(attribute);
  });
}

// The other library works on the second device alone.
MOCK_EXPORT int cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* is_active) {
  return Call(__func__, [&] {
    *flags = 0;
    *is_active = device != kFirstDevice || Primary(device).retains > 0 ? 1 : 0;
  });
}

MOCK_EXPORT int cuDevicePrimaryCtxRetain(Context** context, int device) {
  return Call(__func__, [&] {
    *context = &Primary(device);
    ++(*context)->retains;
    controls.started_devices |= 1 << (device - kFirstDevice);
  });
}

MOCK_EXPORT int cuDevicePrimaryCtxRelease_v2(int device) {
  return Call(__func__, [&] { Require(Primary(device).retains-- > 0, "it is not retained"); });
}

MOCK_EXPORT int cuCtxPushCurrent_v2(Context* context) {
  return Call(__func__, [&] {
    FailIfSet(controls.push_result);
    Require(context != nullptr, "the context is null");
    ContextStack().push_back(context);
  });
}

MOCK_EXPORT int cuCtxPopCurrent_v2(Context** context) {
  return Call(__func__, [&] {
    *context = &Current();
    ContextStack().pop_back();
  });
}

MOCK_EXPORT int cuCtxGetDevice(int* device) {
  return Call(__func__, [&] { *device = Current().device; });
}

// A capture leaves the work still to run, and any other failure ends it.
MOCK_EXPORT int cuCtxSynchronize() {
  constexpr int kCapturing = 900;
  return Call(__func__, [&] {
    ++controls.waits;
    if (controls.wait_result != kCapturing) FinishAll(&Current());
    FailIfSet(controls.wait_result);
    FailIfSet(Current().sticky_result);
  });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace mock
