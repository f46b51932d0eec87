// Poison for the memory that a pool hands out, and guard bytes around it.
//
// The host does the work where it can address the memory and that is idle. Otherwise copies do: on
// the stream that is about to use the block, or for an idle block on a stream of their own. So
// nothing here waits for work that is held back, or ties one stream to another.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "core/device/command.h"

namespace sw::validation {

class Guards {
 public:
  explicit Guards(Device& device) : device_(device) {}

  // A block with room for the guards besides, unless the device's limit leaves none.
  Ref<Allocation> Allocate(uint64_t size) const;
  // Begins a lease of `size` bytes, after checking the last one if that is still to do. `stream` is
  // as for Pool::Acquire.
  void Arm(Allocation& block, uint64_t size, const Stream* stream);
  // Ends a lease, and logs any damage. A block that is still in use is checked later.
  void Release(Allocation& block) noexcept;
  // The pool is about to forget the block's failures. Needs the device's mutex.
  void ReuseLocked(Allocation& block) noexcept;
  // The block leaves the pool. Needs the device's mutex.
  void ForgetLocked(Allocation& block) noexcept;
  // Checks each idle block. Fails if one that is leased is damaged.
  void CheckIdle();

 private:
  class GuardCopy;
  // Where a check gathers what its copies show.
  using Damage = std::optional<std::weak_ptr<std::string>>;

  // A lease whose guards were whole when last seen.
  struct Watch {
    // Whether work on the block, which may have been its painting, did not run. Needs the mutex.
    bool HasFailed() const;

    Ref<Allocation> block;
    uint64_t size;
    uint64_t lease;
    bool is_released = false;
  };

  // These need the device's mutex. They give the damage to blocks that are leased, and log the
  // rest.
  std::string InspectLocked(const Watch& watch, const std::byte* rear);
  std::string SettleLocked(const Watch& watch, const std::byte* rear);

  Command CopyGuard(const Watch& watch, Damage damage);
  void Check(const Allocation* only, std::string& damage);
  void RunApart(std::span<Command> commands);
  bool HasFrontGuards() const;

  Device& device_;
  std::map<const Allocation*, Watch> watches_;  // guarded by the device's mutex
};

}  // namespace sw::validation
