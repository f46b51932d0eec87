// Keeps compiled kernels on disk, for later processes: drivers' binaries, and the CPU's machine
// code.
//
// The store is disposable and shared without locks: an entry appears by an atomic rename, holds its
// whole key and a checksum, and anything unreadable is a miss. No trouble with it fails a call.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "core/device/traits.h"

namespace sw {

// Empty if the cache is off, or has no folder.
std::filesystem::path KernelStoreFolder();

class StoredKernel {
 public:
  // The key must hold all that the binary depends on.
  StoredKernel(const std::filesystem::path& folder, std::string key);

  // The place for a source's binary; nothing if the cache is off, or has no folder.
  static std::optional<StoredKernel> For(std::string_view driver, const DeviceTraits& device,
                                         const sw_executable_source& source);

  // Empty on a miss.
  std::string Load() const;
  void Save(std::string_view binary) const;

 private:
  std::string key_;
  std::filesystem::path file_;
};

}  // namespace sw
