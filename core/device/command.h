// The core's form of a copy, a dispatch or a replay, which keeps what it uses alive.
#pragma once

#include <array>
#include <atomic>
#include <memory>
#include <span>
#include <string>

#include "absl/container/inlined_vector.h"
#include "core/memory/allocation.h"

namespace sw {

class Recording;

class Executable : public RefCounted {
 public:
  // `context` is whatever the code points to.
  Executable(Device& device, const sw_executable_source& source,
             std::shared_ptr<const void> context);
  // Takes over what offload_create has made, even if this fails.
  Executable(Device& device, sw_driver_executable* offloaded);
  ~Executable() override;

  // Destroys the driver's side of each executable of a device that is being closed. They stay
  // valid objects, since cached plans hold them, but must not run again.
  static void DestroyAll(Device& device);

  sw_driver_executable* handle() const { return handle_; }
  const void* context() const { return context_.get(); }
  bool is_offloaded() const { return is_offloaded_; }
  // Its compiled form; empty if the driver cannot give one.
  std::string Save() const;
  // Of a native kernel; nothing if the driver cannot tell.
  std::optional<sw_executable_info> Describe() const;

  // See pace.h.
  double speed() const { return speed_.load(std::memory_order_relaxed); }
  void set_speed(double speed) { speed_.store(speed, std::memory_order_relaxed); }

 private:
  void Enlist();

  Device& device_;
  std::atomic<double> speed_;
  sw_driver_executable* handle_ = nullptr;
  const bool is_offloaded_ = false;
  bool is_destroyed_ = false;
  std::shared_ptr<const void> context_;
};

struct Range {
  Ref<Allocation> allocation;
  uint64_t offset;
  uint64_t length;
  uint32_t access;               // SW_ACCESS_ bits
  bool outlasts_faults = false;  // one of the caller's own arrays, which no verdict may cost them
  uint64_t lease = 0;            // of the allocation, when the command was enqueued

  bool writes() const { return (access & SW_ACCESS_WRITE) != 0; }
  // Null unless its contents are in doubt. Needs the device's mutex.
  const Error* failure() const { return allocation->history().FailureOf(lease); }
};

using Constants = absl::InlinedVector<uint64_t, 12>;

// Looks at what a command has brought to the host, once it has ended. Runs with a lock held.
class Verdict : public RefCounted {
 public:
  // The fault in the caller's data, if there is one.
  virtual std::optional<Error> Judge() const = 0;
};

struct Command {
  static Command Copy(Allocation& source, uint64_t source_offset, Allocation& target,
                      uint64_t target_offset, uint64_t length);

  bool is_copy() const { return !executable && !recording; }

  // A dispatch has an executable. A replay has a recording, whose binding table is the ranges and
  // whose values are the constants. A copy has neither, and copies its first range to its second.
  Ref<Executable> executable;
  std::shared_ptr<const Recording> recording;
  absl::InlinedVector<Range, 4> ranges;
  // Optional, for a copy. A fault spoils the further ranges, which the copy itself leaves alone.
  Ref<Verdict> verdict;
  Constants constants;
  // As in sw_dispatch_command.
  std::array<uint32_t, 3> workgroup_count{};
  std::array<uint32_t, 3> workgroup_size{};
  uint64_t cost = 0;
  sw_stop_token* stop = nullptr;  // dropped unless the command runs before Stream::Enqueue returns
  bool is_later_piece = false;    // of a dispatch that takes several commands
  double expected_ns = 0;         // on an asynchronous device; set by the stream
  uint64_t skipped = 0;           // a bit for each dispatch of a replay whose input has failed
  std::shared_ptr<const std::string> name;  // only while the timeline is on
};

// The failure of the work that should have written one of the command's inputs. Needs the device's
// mutex.
const Error* FailureOfInputs(const Command& command);

// A wait for a semaphore of the application's, or a signal of one. As sw_semaphore_command.
struct NativePoint {
  uint32_t type;
  std::string kind;
  uint64_t handle;
  uint64_t value;
};

}  // namespace sw
