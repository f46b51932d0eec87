// A sequence of dispatches whose barriers are worked out once, and which one command then replays.
// It resembles IREE's reusable command buffer with a binding table: a dispatch names entries of the
// table and values, which each replay supplies. So a stream does its bookkeeping for each entry,
// however many dispatches use it.
//
//   recording   multiply(entry 0, value 0) -> entry 1 + 0
//               barrier
//               sum(entry 1 + 0) -> entry 1 + 256
//               barrier
//               divide(entry 0, entry 1 + 256) -> entry 2
//   replay      table {x, arena, result}, values {0.5}
//
// A driver with recording_create gets the replay as it is. For any other, batch.h writes out the
// dispatches.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/device/command.h"

namespace sw {

class Recording {
 public:
  // Command::skipped has a bit for each.
  static constexpr size_t kMostDispatches = 64;

  struct Dispatch {
    // Writes the replay's values into a copy of the constants.
    void SetFields(const uint64_t* values, uint64_t* copy) const;

    Ref<Executable> executable;
    std::vector<sw_recorded_binding> bindings;
    std::vector<uint64_t> constants;
    std::vector<sw_recorded_field> fields;
    uint32_t workgroup_count;
    uint64_t cost;  // below kLeastTellingCost, since a replay never lowers a speed
    std::shared_ptr<const std::string> name;
    uint32_t flags = 0;  // set by the recording
  };

  // The cost of all the dispatches of one executable.
  struct Share {
    Executable* executable;
    uint64_t cost;
  };

  // `alias_sets` has a number for each entry of the table. Entries whose numbers differ must not
  // share memory in any replay, unless both are only read.
  Recording(Device& device, std::vector<Dispatch> dispatches, std::span<const int> alias_sets,
            uint32_t value_count);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();

  // As Executable::DestroyAll, which must follow.
  static void DestroyAll(Device& device);

  std::span<const Dispatch> dispatches() const { return dispatches_; }
  std::span<const Share> shares() const { return shares_; }
  uint64_t cost() const { return cost_; }
  // Of all the dispatches together. The words are those of constants that have fields.
  size_t binding_count() const { return binding_count_; }
  size_t varying_word_count() const { return varying_word_count_; }
  // Nothing unless the driver has taken the recording.
  const std::optional<sw_driver_recording*>& handle() const { return handle_; }

 private:
  void PlaceBarriers(std::span<const int> alias_sets);
  void AddUp();
  void GiveToDriver(uint32_t entry_count, uint32_t value_count);
  void DestroyHandle();

  Device& device_;
  std::vector<Dispatch> dispatches_;
  std::vector<Share> shares_;
  uint64_t cost_ = 0;
  size_t binding_count_ = 0;
  size_t varying_word_count_ = 0;
  std::optional<sw_driver_recording*> handle_;
  bool is_listed_ = false;  // among the LiveObjects
};

// The same commands, with each replay written out as those of its dispatches that are not skipped.
std::vector<Command> ExpandReplays(std::span<const Command> commands);

}  // namespace sw
