#include "cuda/libraries/libraries.h"

namespace sw::cuda {

// A failure is kept, unless memory was short.
VendorLibrary& Libraries::Started(Slot& slot) {
  const std::scoped_lock lock(mutex_);
  if (slot.failure) throw Error(*slot.failure);
  try {
    if (!slot.library) slot.library = slot.entry.start(context_);
  } catch (const Error& error) {
    if (error.code() != SW_OUT_OF_MEMORY) slot.failure = error;
    throw;
  }
  return *slot.library;
}

// The core's kernels can do whatever a library cannot, so each failure here declines the op.
std::unique_ptr<LibraryCall> Libraries::Offload(const sw_offload_request& request,
                                                const char** out_library) {
  for (Slot& slot : slots_) {
    if (!slot.entry.wants(Request(request))) continue;
    const InContext current(context_);
    try {
      std::unique_ptr<LibraryCall> call = Started(slot).Prepare(Request(request));
      *out_library = slot.entry.name;
      return call;
    } catch (const Error& error) {
      throw Error(SW_UNSUPPORTED, error.what());
    }
  }
  return nullptr;
}

}  // namespace sw::cuda
