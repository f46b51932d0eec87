// A device's use of cuBLAS, cuFFT and cuSOLVER. Each is opened for the first op that it would be
// faster at, and is done without for good if that fails.
#pragma once

#include <mutex>
#include <optional>

#include "cuda/libraries/call.h"

namespace sw::cuda {

// A library that has been started on a device.
class VendorLibrary {
 public:
  virtual ~VendorLibrary() = default;
  virtual std::unique_ptr<LibraryCall> Prepare(const Request& request) = 0;
};

// How one library serves a device. `wants` must decide without the library.
struct LibraryEntry {
  const char* name;
  bool (*wants)(const Request& request);
  std::unique_ptr<VendorLibrary> (*start)(const ContextRef& context);
};

template <typename Library>
LibraryEntry EntryOf(const char* name, bool (*wants)(const Request& request)) {
  return {name, wants, [](const ContextRef& context) -> std::unique_ptr<VendorLibrary> {
            return std::make_unique<Library>(context);
          }};
}

LibraryEntry ProductLibrary();
LibraryEntry FourierLibrary();
LibraryEntry TriangularLibrary();
LibraryEntry SolverLibrary();

class Libraries {
 public:
  explicit Libraries(const ContextRef& context) : context_(context) {}

  // As offload_create, with null to decline. The call must not outlive this.
  std::unique_ptr<LibraryCall> Offload(const sw_offload_request& request, const char** out_library);

 private:
  struct Slot {
    LibraryEntry entry;
    std::unique_ptr<VendorLibrary> library;
    std::optional<Error> failure;
  };

  VendorLibrary& Started(Slot& slot);

  const ContextRef& context_;
  std::mutex mutex_;
  std::array<Slot, 4> slots_ = {
      {{ProductLibrary()}, {FourierLibrary()}, {TriangularLibrary()}, {SolverLibrary()}}};
};

}  // namespace sw::cuda
