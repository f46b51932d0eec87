// An in-order line of work on one driver queue.
//
// A stream gathers commands into batches, holds them back behind semaphores and behind other
// streams' work on the same memory, submits them, and keeps what they use alive until they end.
// Callers drive all of this. Only while a semaphore is waiting to be signalled or is holding work
// back does the stream run a thread of its own.
#pragma once

#include <deque>
#include <list>
#include <map>
#include <span>
#include <vector>

#include "core/base/deadline.h"
#include "core/device/command.h"
#include "core/device/semaphore.h"

namespace sw {

class Stream {
 public:
  explicit Stream(Device& device) : device_(device) {}

  Device& device() const { return device_; }
  // All work up to this ticket has ended, well or not.
  Ticket completed() const { return completed_; }

  // Takes the commands and returns the ticket of the last; 0 if they have run already.
  Ticket Enqueue(std::span<Command> commands);
  void EnqueueWait(Semaphore& semaphore, uint64_t value);
  void EnqueueSignal(Semaphore& semaphore, uint64_t value);

  // Whether new work would have to wait for a semaphore or for another stream.
  bool IsHeld();

  void Wait(Ticket ticket, const Deadline& deadline);
  void WaitForAll(const Deadline& deadline);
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
  // At exit: waits for the work that the driver has been given.
  void Close() noexcept;
  // In the child, where the threads that were using it do not exist.
  void ResetAfterFork();

 private:
  class Lock;

  struct Point {
    Ref<Semaphore> semaphore;
    uint64_t value = 0;
    bool is_internal = false;  // stands for work on another stream
  };

  struct Batch {
    Point gate;  // optional: the commands wait for it
    std::vector<Command> commands;
    Ticket first = 0;
    Ticket last = 0;
    uint64_t cost = 0;

    bool IsHeld() const { return gate.semaphore && gate.semaphore->value() < gate.value; }
  };

  // The rest need the device's mutex; those that take the lock may release it for a while.
  std::list<Batch>& Finished();
  sw_driver_queue* Handle();
  bool CanRunAtOnce(std::span<const Command> commands) const;
  void RunAtOnce(std::span<const Command> commands, Lock& lock);
  void Append(Command command);
  void AppendGate(Point gate);
  void WaitForOtherStreams(const Command& command);
  void SignalAt(Ticket ticket, Point point);

  void Flush(Lock& lock);
  void SubmitFront(Lock& lock);
  void WaitForDriver(Ticket value, uint64_t timeout_ns, Lock& lock);
  void MarkFailed(std::span<const Command> commands, const Error& error);
  void Judge(std::list<Batch>& batches);
  const std::optional<Error>& Unreported() const {
    return unreported_failure_ ? unreported_failure_ : unreported_fault_;
  }
  void Settle();

  void EnsureWorker();
  void Work() noexcept;
  bool WorkOnce(Lock& lock);

  Device& device_;
  sw_driver_queue* handle_ = nullptr;
  bool has_handle_ = false;

  // Lists, so that a batch moves from one to the next without any chance of failure.
  std::list<Batch> backlog_;
  std::list<Batch> in_flight_;
  std::list<Batch> finished_;  // to be dropped by a caller's thread, with no lock held
  std::multimap<Ticket, Point> signals_;

  Ticket last_ticket_ = 0;
  std::atomic<Ticket> completed_ = 0;
  std::condition_variable progressed_;
  int driver_calls_ = 0;     // under way with the lock released
  bool submitting_ = false;  // a synchronous device is running the front of the backlog
  std::optional<Error> unreported_failure_;
  std::optional<Error> unreported_fault_;
  std::optional<Error> lost_;

  Doorbell doorbell_;
  std::optional<uint32_t> worker_generation_;  // the fork generation in which a worker runs
};

}  // namespace sw
