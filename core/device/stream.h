// An in-order line of work on one driver queue.
//
// A stream gathers commands into batches, holds them back behind semaphores and behind other
// streams' work on the same memory, submits them, and keeps what they use alive until they end.
// Callers drive all of this. Only while a semaphore is waiting to be signalled or is holding work
// back does the stream run a thread of its own.
//
// stream.cc takes work in, stream_submit.cc hands it to the driver and judges its end,
// stream_wait.cc has all that blocks a caller, and stream_worker.cc is the thread.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <span>
#include <vector>

#include "core/base/deadline.h"
#include "core/device/command.h"
#include "core/device/pace.h"
#include "core/device/semaphore.h"
#include "core/device/track.h"
#include "core/device/wrapped_uses.h"

namespace sw {

class Stream {
 public:
  explicit Stream(Device& device) : device_(device), track_(device) {}

  Device& device() const { return device_; }
  const Track& track() const { return track_; }
  // All work up to this ticket has ended, well or not.
  Ticket completed() const { return completed_; }
  // Of all the device's streams.
  WrappedUses& wrapped_uses() const;
  // Whether any of them has yet to get past a wait for a semaphore of the application's.
  bool DeviceAwaitsApplication() const;

  // Takes all of the commands or none, and returns the ticket of the last; 0 if they have run
  // already. If the caller is far ahead of the device it first waits. Commands that run at once
  // may be stopped half way through their stop token, which marks nothing as failed.
  Ticket Enqueue(std::span<Command> commands);
  // For a synchronous device: the driver's queue, if dispatches over this memory have nothing to
  // wait for and no failure to report. The caller may then submit them itself, instead of Enqueue.
  sw_driver_queue* DirectQueue(std::span<Allocation* const> memory);
  // Throws the failure of commands that ran at once, and marks what they were to write.
  [[noreturn]] void FailAtOnce(std::span<Command> commands, const Error& error);
  void EnqueueWait(Semaphore& semaphore, uint64_t value);
  void EnqueueSignal(Semaphore& semaphore, uint64_t value);
  // `type` is SW_COMMAND_WAIT or SW_COMMAND_SIGNAL, for a semaphore of the application's.
  void EnqueueNative(uint32_t type, std::string_view kind, uint64_t handle, uint64_t value);
  uint64_t NativeHandle(const char* kind);

  // Whether new work would have to wait for a semaphore or for another stream.
  bool IsHeld();
  // Whether waiting for its work might be waiting for a signal that the caller has yet to give.
  bool MayAwaitCaller();

  // These may fail with SW_INTERRUPTED.
  void Wait(Ticket ticket, const Deadline& deadline);
  void WaitForAll(const Deadline& deadline);
  // Lets other libraries rely on the work up to the ticket. It waits for that work, unless the
  // device has a DLPack stream and the work can be submitted now.
  void Publish(Ticket ticket);
  // Waits for everything, then throws the first failure that has not been reported.
  void Synchronize(const Deadline& deadline);
  // Throws the faults that verdicts have found, once.
  void ReportFault();
  // Submits what is not held back, and waits for that.
  void Drain();
  // Notes what has ended, without waiting.
  void Poll();

  // Its queue has been released: the work goes on, but nobody will ask for more.
  void Abandon() noexcept;
  // Whether a new queue can take it over. Needs the device's mutex.
  bool IsFreshLocked() const { return completed_ == last_ticket_ && !Unreported(); }
  // Whether only a semaphore of the caller's can let it go on. Needs the device's mutex.
  bool AwaitsCallerLocked() const;
  // At exit: waits for the work that the driver has been given, though not for ever behind a
  // semaphore of the application's. Returns what has completed.
  Ticket Close() noexcept;
  // Destroys the driver's queue for good, and drops what finished work held. Fails unless all work
  // has ended. The device may have been marked as closed.
  void ReleaseQueue();
  // In the child, where the threads that were using it do not exist.
  void ResetAfterFork();

 private:
  class Lock;

  struct Point {
    Ref<Semaphore> semaphore;
    uint64_t value = 0;
    bool is_internal = false;  // stands for work on another stream
  };

  // How much of a batch's room is taken.
  struct Load {
    size_t commands = 0;
    size_t steps = 0;  // the copies and dispatches, with each one of a replay
    double expected_ns = 0;

    bool HasRoomFor(const Command& command) const;
    void Add(const Command& command);
  };

  struct Batch {
    Point gate;  // optional: the commands wait for it
    // Instead of commands. Alone in its batch, so that no failure of other work can lose it.
    std::optional<NativePoint> native;
    std::vector<Command> commands;
    size_t doomed = 0;  // so many at the end of the commands depend on failed work, and never run
    Ticket first = 0;
    Ticket last = 0;
    Load load;
    uint64_t cost = 0;
    uint64_t fresh_bytes = 0;  // of the allocations that it is the first to use
    int64_t submitted_at = 0;  // on the SpeedMeter's clock
    int64_t timed_from = 0;    // when it was submitted, if the timeline was on

    std::span<const Command> work() const { return {commands.data(), commands.size() - doomed}; }
    bool IsNativeWait() const { return native && native->type == SW_COMMAND_WAIT; }
    bool IsHeld() const { return gate.semaphore && gate.semaphore->value() < gate.value; }
  };

  // What a device's streams share. The default stream keeps it.
  struct Common {
    std::list<Batch> finished;  // to be dropped by a caller's thread, with no lock held
    int caller_gates = 0;       // in backlogs
    // Unfinished ones. Each may hold up any stream, since those share the hardware's queues.
    std::atomic<int> native_waits = 0;
    WrappedUses wrapped_uses;
  };

  // The rest need the device's mutex; those that take the lock may release it for a while.
  Common& common() const;
  sw_driver_queue* Handle();
  bool CanRunAtOnce(std::span<const Command> commands) const;
  void RunAtOnce(std::span<Command> commands, Lock& lock);
  Load LoadOfLastBatch() const;
  std::list<Batch> ReserveFor(std::span<const Command> commands);
  void Append(Command command, std::list<Batch>& reserved) noexcept;
  void AppendGate(Point gate);
  void WaitForOtherStreams(const Command& command);
  void SignalAt(Ticket ticket, Point point);

  bool MayAwaitCallerLocked() const;
  bool IsFarAhead() const;
  void WaitForRoom(Lock& lock);
  void FlushForWait(Lock& lock);

  // Whatever fails in here is noted with the work, since its caller may be long gone.
  void Flush(Lock& lock) noexcept;
  void SetAsideDoomedCommands(Batch& batch);
  void SubmitCommands(Batch& batch);
  void SubmitFront(Lock& lock);
  void FinishFront(std::list<Batch>& batches);
  void WaitForDriver(Ticket value, uint64_t timeout_ns, Lock& lock);
  void MeasureSpeeds(Ticket counter, int64_t now);
  void MarkFailed(std::span<const Command> commands, const Error& error);
  std::optional<Error> NoteVerdict(const Verdict& verdict) noexcept;
  void Judge(std::list<Batch>& batches);
  const std::optional<Error>& Unreported() const {
    return unreported_failure_ ? unreported_failure_ : unreported_fault_;
  }
  void Settle();

  bool HasWorker() const;
  void EnsureWorker();
  void Work() noexcept;
  bool WorkOnce(Lock& lock);
  void Announce(const Stall& stall);

  Device& device_;
  sw_driver_queue* handle_ = nullptr;
  std::atomic<bool> has_handle_ = false;
  bool is_released_ = false;
  Track track_;
  SpeedMeter meter_;

  // Lists, so that a batch moves from one to the next without any chance of failure.
  std::list<Batch> backlog_;
  std::list<Batch> in_flight_;
  std::multimap<Ticket, Point> signals_;
  Common common_;
  uint64_t fresh_bytes_ = 0;  // of the unfinished batches
  int native_waits_ = 0;      // likewise

  Ticket last_ticket_ = 0;
  std::atomic<Ticket> completed_ = 0;
  std::condition_variable progressed_;
  int driver_calls_ = 0;     // under way with the lock released
  bool submitting_ = false;  // a synchronous device is running the front of the backlog
  std::optional<Error> unreported_failure_;
  std::optional<Error> unreported_fault_;
  std::optional<Error> lost_;
  std::optional<Stall> stall_;  // the latest

  Doorbell doorbell_;
  std::optional<uint32_t> worker_generation_;  // the fork generation in which a worker runs
};

}  // namespace sw
