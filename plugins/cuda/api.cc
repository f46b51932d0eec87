#include "cuda/api.h"

#include <string>

#include "common/known_errors.h"

namespace sw::cuda {
namespace {

constexpr const char* kCapturing = "another library is capturing a stream into a graph";

// After each of those that count as a lost device, the context fails all further calls.
constexpr auto kKnownErrors = std::to_array<plugin::KnownError>({
    {2, SW_OUT_OF_MEMORY, "out of memory"},
    {3, SW_UNAVAILABLE, "CUDA has not started, as in a child that was forked after it had"},
    {34, SW_UNAVAILABLE, "the library is the toolkit's stub, not a driver"},
    {46, SW_UNAVAILABLE, "the GPU is busy or in exclusive use"},
    {100, SW_UNAVAILABLE, "there is no GPU, or CUDA_VISIBLE_DEVICES hides it"},
    {200, SW_INVALID_ARGUMENT, "the code is no valid cubin"},
    {201, SW_INVALID_ARGUMENT, "the context is not valid"},
    {209, SW_INVALID_ARGUMENT, "the cubin is not for this GPU"},
    {214, SW_DEVICE_LOST, "the GPU's memory has an uncorrectable error"},
    {218, SW_INVALID_ARGUMENT, "the PTX did not compile"},
    {221, SW_UNAVAILABLE, "the driver's PTX compiler, libnvidia-ptxjitcompiler.so.1, is missing"},
    {222, SW_INVALID_ARGUMENT, "the PTX is newer than the driver"},
    {400, SW_INVALID_ARGUMENT, "a handle is not valid"},
    {500, SW_INVALID_ARGUMENT, "there is no such entry point or allocation"},
    {700, SW_DEVICE_LOST, "a kernel has used an illegal address"},
    {701, SW_UNSUPPORTED, "the kernel cannot have workgroups of that size"},
    {702, SW_DEVICE_LOST, "the system has stopped a kernel that ran for too long"},
    {709, SW_DEVICE_LOST, "the context has been destroyed"},
    {710, SW_DEVICE_LOST, "an assertion has failed in a kernel"},
    {714, SW_DEVICE_LOST, "a kernel has overrun its stack"},
    {715, SW_DEVICE_LOST, "a kernel has met an illegal instruction"},
    {716, SW_DEVICE_LOST, "a kernel has used a misaligned address"},
    {717, SW_DEVICE_LOST, "a kernel has used the wrong address space"},
    {718, SW_DEVICE_LOST, "a kernel has jumped out of its code"},
    {719, SW_DEVICE_LOST, "a kernel has failed"},
    {803, SW_UNAVAILABLE, "the library and the kernel's module are of different versions"},
    {900, SW_INVALID_STATE, kCapturing},
    {901, SW_INVALID_STATE, kCapturing},
    {906, SW_INVALID_STATE, kCapturing},
    {907, SW_INVALID_STATE, kCapturing},
});

}  // namespace

Api Api::Load() {
  const plugin::Library library("libcuda.so.1", "NVIDIA's driver library (CUDA 11.4 or later)");
  Api api;
#define SW_CUDA_LOAD(name, suffix, ...) api.name = library.Find<decltype(api.name)>(#name suffix);
  SW_CUDA_FUNCTIONS(SW_CUDA_LOAD)
  if (library.Has("cuFuncGetParamInfo")) {
    SW_CUDA_LOAD(cuFuncGetParamInfo, "", void)
  }
#undef SW_CUDA_LOAD
  if (const Result result = api.cuInit(0); result != kSuccess) {
    throw Error(SW_UNAVAILABLE, api.ErrorOf(result, "cuInit").what());
  }
  return api;
}

Error Api::ErrorOf(Result result, const char* call) const {
  const char* name = nullptr;
  cuGetErrorName(result, &name);
  return plugin::ErrorOf(kKnownErrors, result,
                         std::string(call) + " failed with " +
                             (name != nullptr ? name : "result " + std::to_string(result)));
}

}  // namespace sw::cuda
