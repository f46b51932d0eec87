// Reserves a range of host memory for one buffer. OpenCL leaves commands undefined on buffers whose
// host memory overlaps: a runtime that keeps a copy of each may write a stale one over the other.
#pragma once

#include <cstdint>

namespace sw::opencl {

class HostClaim {
 public:
  // Fails with SW_UNSUPPORTED if a part of the range is claimed, on any device.
  HostClaim(const void* data, uint64_t size);
  HostClaim(const HostClaim&) = delete;
  HostClaim& operator=(const HostClaim&) = delete;
  ~HostClaim();

 private:
  uintptr_t end_;
};

}  // namespace sw::opencl
