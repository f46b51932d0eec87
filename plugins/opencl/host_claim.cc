#include "opencl/host_claim.h"

#include <map>
#include <mutex>

#include "opencl/api.h"

namespace sw::opencl {
namespace {

struct Claims {
  std::mutex mutex;
  std::map<uintptr_t, uintptr_t> start_by_end;
};

// Never destroyed, since memory may be freed during exit.
Claims& AllClaims() {
  static auto* const claims = new Claims();
  return *claims;
}

}  // namespace

HostClaim::HostClaim(const void* data, uint64_t size)
    : end_(reinterpret_cast<uintptr_t>(data) + size) {
  const uintptr_t start = end_ - size;
  Claims& claims = AllClaims();
  const std::scoped_lock lock(claims.mutex);
  const auto next = claims.start_by_end.upper_bound(start);
  if (next != claims.start_by_end.end() && next->second < end_) {
    throw Error(SW_UNSUPPORTED,
                "cannot import host memory: it overlaps memory that an OpenCL device already uses. "
                "Take a view of the array that has it, or make a copy");
  }
  claims.start_by_end.emplace(end_, start);
}

HostClaim::~HostClaim() {
  const std::scoped_lock lock(AllClaims().mutex);
  AllClaims().start_by_end.erase(end_);
}

}  // namespace sw::opencl
