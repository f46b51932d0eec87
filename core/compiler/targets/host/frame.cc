#include "core/compiler/targets/host/frame.h"

#include <cstring>
#include <new>
#include <utility>

#include "core/base/interrupt.h"
#include "core/compiler/targets/host/primitives.h"

namespace sw::host {
namespace {

// It has no destructor, so that kernels can still run from a later exit handler.
struct Scratch {
  std::byte* data = nullptr;
  size_t size = 0;

  void Free() {
    ::operator delete(data, std::align_val_t{kLineBytes});
    *this = {};
  }
};

thread_local Scratch scratch;

}  // namespace

std::byte* ReserveFrame(size_t size) {
  if (size <= scratch.size) return scratch.data;
  thread_local struct Owner {
    ~Owner() { scratch.Free(); }
  } owner;
  scratch.Free();
  void* data = ::operator new(size, std::align_val_t{kLineBytes}, std::nothrow);
  // Kernels compute on lanes that nothing has written, which should be defined all the same.
  if (data != nullptr) scratch = {static_cast<std::byte*>(std::memset(data, 0, size)), size};
  return scratch.data;
}

// The application's interrupt check may run kernels on this thread, which must not get this frame.
bool PollFromKernel(const sw_host_dispatch& dispatch) {
  const Scratch in_use = std::exchange(scratch, {});
  const bool stops = IsStopped(StopTokenOf(dispatch), StopSource::kLong);
  std::exchange(scratch, in_use).Free();
  return stops;
}

}  // namespace sw::host
