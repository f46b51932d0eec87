// A sequence of dispatches that is replayed with new bindings and values.
//
// A command buffer holds its push constants, and so its addresses and values, for good. Reading
// them from memory instead would slow every dispatch on the device. But the core's pool hands out
// the same few blocks again and again, so most replays repeat the arguments of a recent one. Those
// execute a secondary command buffer that is kept for their arguments. Any other replay is written
// into the batch's own buffer, from push constants that are laid out already.
#pragma once

#include <array>
#include <mutex>
#include <vector>

#include "vulkan/device.h"

namespace sw::vulkan {

class Recording {
 public:
  Recording(Device& device, const sw_recording_source& source);

  size_t entry_count() const { return entry_count_; }

  // Adds the dispatches to `buffer`, with barriers that order them only among themselves. Returns
  // the secondary buffer that they are in, if any. Any thread may call it.
  Secondary Replay(const sw_replay_command& replay, VkCommandBuffer buffer);

 private:
  struct Dispatch {
    VkPipeline pipeline;
    VkPipelineLayout layout;
    std::array<uint32_t, 3> workgroup_count;
    bool is_after_barrier;
    size_t first_word;  // of its push constants
    uint32_t bytes;
  };

  // A word of the push constants that is an address within an entry of the table.
  struct Address {
    size_t word;
    uint32_t entry;
    uint64_t offset;
  };

  // The address of each entry of the table, and then the values.
  using Arguments = std::vector<uint64_t>;

  struct Kept {
    Arguments arguments;
    Secondary buffer;
  };

  // A loop whose arrays take turns with a few blocks has as many sets of arguments.
  static constexpr size_t kMostKept = 4;

  void Add(const sw_recorded_dispatch& dispatch);
  // These need the mutex, and are about `arguments_`.
  Secondary FindKept();
  bool NoteMiss();
  Secondary Keep();
  void Write(VkCommandBuffer buffer);

  Device& device_;
  const size_t entry_count_;
  std::vector<Dispatch> dispatches_;
  std::vector<Address> addresses_;
  std::vector<sw_recorded_field> fields_;  // with offsets in all the push constants

  std::mutex mutex_;
  Arguments arguments_;                     // of the current replay
  std::vector<uint64_t> push_constants_;    // of all the dispatches
  std::array<Kept, kMostKept> kept_;        // the most recently used first
  std::array<size_t, kMostKept> missed_{};  // hashes of the last arguments that found none
};

}  // namespace sw::vulkan
