#include "core/device/stream.h"

#include <algorithm>
#include <thread>

#include "core/base/platform.h"
#include "core/base/status.h"
#include "core/device/device.h"

namespace sw {
namespace {

// A batch goes to the driver when it has this many commands, or enough work to hide the cost of a
// submission; a smaller one waits until someone needs its results.
constexpr size_t kFullBatch = 64;
constexpr uint64_t kWorthSubmittingNs = 500'000;
// Past this many batches in flight, a producer waits.
constexpr size_t kMostInFlight = 64;

constexpr uint64_t kWorkerPollNs = 500'000;
constexpr uint64_t kWorkerLingerNs = 20'000'000;

// The failure of the work that should have written one of the command's inputs.
const Error* FailureOfInputs(const Command& command) {
  for (const Range& range : command.ranges) {
    const Error* failure = range.allocation->history().FailureOf(range.lease);
    if (failure != nullptr && (range.access & SW_ACCESS_READ) != 0) return failure;
  }
  return nullptr;
}

// Marks what a command makes of bad data.
void PassOn(const Command& command, const Error& error) {
  for (const Range& range : command.ranges) {
    if (!range.writes() || (range.outlasts_faults && error.is_fault())) continue;
    range.allocation->history().MarkFailed(range.lease, error);
  }
}

// One error tells of all faults since the last was reported, or of as many as make a fair message.
Error Together(const std::optional<Error>& earlier, const Error& later) {
  constexpr size_t kLongest = 500;
  if (!earlier) return later;
  const std::string_view text = earlier->what();
  if (text.size() > kLongest || text.find(later.what()) != std::string_view::npos) return *earlier;
  return Error(earlier->code(), absl::StrCat(text, "; later, ", later.what())).AsFault();
}

Error CurrentError() {
  try {
    ThrowIfFailed(StatusFromException());
  } catch (const Error& error) {
    return error;
  }
  return {SW_INTERNAL, "unknown failure"};
}

}  // namespace

// Holds the device's mutex. On a caller's thread it then drops finished work, which may call
// deleters.
class Stream::Lock : public std::unique_lock<std::mutex> {
 public:
  static Lock ForCaller(Stream& stream) {
    stream.device_.CheckUsable();
    return {stream, true};
  }
  static Lock ForRuntime(Stream& stream) { return {stream, false}; }

  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;
  ~Lock() {
    if (!drops_finished_ || !owns_lock() || stream_.Finished().empty()) return;
    std::list<Batch> finished;
    finished.swap(stream_.Finished());
    unlock();
  }

 private:
  Lock(Stream& stream, bool drops_finished)
      : unique_lock(stream.device_.mutex()), stream_(stream), drops_finished_(drops_finished) {}

  Stream& stream_;
  bool drops_finished_;
};

Ticket Stream::Enqueue(std::span<Command> commands) {
  if (commands.empty()) return 0;
  device_.Handle();  // Starts it now, since that takes other locks.
  Lock lock = Lock::ForCaller(*this);
  if (lost_) throw Error(*lost_);
  for (Command& command : commands) {
    for (Range& range : command.ranges) range.lease = range.allocation->history().lease;
    const Error* failure = FailureOfInputs(command);
    if (failure == nullptr) continue;
    if (!failure->is_fault()) throw Error(*failure);
    throw Error(std::exchange(unreported_fault_, {}).value_or(*failure));
  }
  Handle();
  if (CanRunAtOnce(commands)) {
    RunAtOnce(commands, lock);
    return 0;
  }
  for (Command& command : commands) {
    WaitForOtherStreams(command);
    Append(std::move(command));
  }
  const Ticket ticket = last_ticket_;
  const Batch& newest = backlog_.back();
  if (device_.traits().synchronous || backlog_.size() > 1 || newest.cost >= kWorthSubmittingNs) {
    Flush(lock);
    if (in_flight_.size() > 1) {
      const uint64_t timeout = in_flight_.size() > kMostInFlight ? SW_WAIT_FOREVER : 0;
      WaitForDriver(in_flight_.front().last, timeout, lock);
    }
  }
  return ticket;
}

void Stream::EnqueueWait(Semaphore& semaphore, uint64_t value) {
  const Lock lock = Lock::ForCaller(*this);
  if (semaphore.value() < value) AppendGate({Ref<Semaphore>::Retain(&semaphore), value});
}

void Stream::EnqueueSignal(Semaphore& semaphore, uint64_t value) {
  Lock lock = Lock::ForCaller(*this);
  semaphore.CheckRises(value);
  SignalAt(last_ticket_, {Ref<Semaphore>::Retain(&semaphore), value});
  Flush(lock);
}

bool Stream::IsHeld() {
  const Lock lock = Lock::ForCaller(*this);
  return std::ranges::any_of(backlog_, &Batch::IsHeld);
}

void Stream::Wait(Ticket ticket, const Deadline& deadline) {
  if (ticket == 0) return;
  Lock lock = Lock::ForCaller(*this);
  if (completed_ < ticket) Flush(lock);
  while (completed_ < ticket) {
    if (in_flight_.empty()) {
      deadline.Wait(progressed_, lock);
    } else {
      const auto covers = [&](const Batch& batch) { return batch.last >= ticket; };
      const auto batch = std::ranges::find_if(in_flight_, covers);
      const Ticket value = batch == in_flight_.end() ? in_flight_.back().last : batch->last;
      WaitForDriver(value, deadline.remaining_ns(), lock);
    }
    device_.CheckUsable();
    if (completed_ < ticket) Flush(lock);
    if (completed_ < ticket && deadline.has_passed()) {
      Fail(SW_TIMEOUT, "timed out waiting for work on ", device_.name());
    }
  }
}

void Stream::WaitForAll(const Deadline& deadline) {
  const auto last_ticket = [&] {
    const Lock lock = Lock::ForCaller(*this);
    return last_ticket_;
  };
  Wait(last_ticket(), deadline);
}

void Stream::Synchronize(const Deadline& deadline) {
  WaitForAll(deadline);
  ReportFault();
  const Lock lock = Lock::ForCaller(*this);
  if (const std::optional<Error> failure = std::exchange(unreported_failure_, lost_)) {
    throw Error(*failure);
  }
}

void Stream::ReportFault() {
  const Lock lock = Lock::ForCaller(*this);
  if (const std::optional<Error> fault = std::exchange(unreported_fault_, {})) throw Error(*fault);
}

void Stream::Drain() {
  Lock lock = Lock::ForCaller(*this);
  Flush(lock);
  if (!in_flight_.empty()) WaitForDriver(in_flight_.back().last, SW_WAIT_FOREVER, lock);
}

void Stream::Poll() {
  Lock lock = Lock::ForCaller(*this);
  if (!in_flight_.empty()) WaitForDriver(in_flight_.back().last, 0, lock);
}

void Stream::Abandon() noexcept {
  try {
    Lock lock = Lock::ForCaller(*this);
    Flush(lock);
    if (has_handle_ && completed_ == last_ticket_ && driver_calls_ == 0) {
      device_.driver().queue_destroy(device_.started_handle(), handle_);
      has_handle_ = false;
    }
  } catch (const std::exception&) {
    return;  // The next wait for the work meets the same failure, and can report it.
  }
}

void Stream::Close() noexcept {
  Lock lock = Lock::ForRuntime(*this);
  if (!in_flight_.empty()) {
    uint64_t counter = 0;
    ReleaseStatus(
        device_.driver().queue_wait(handle_, in_flight_.back().last, SW_WAIT_FOREVER, &counter));
  }
  // While the device is open, other threads may go on calling the driver for ever.
  if (!device_.CanCallDriver()) progressed_.wait(lock, [&] { return driver_calls_ == 0; });
}

void Stream::ResetAfterFork() {
  // Their waiters are gone, and would never acknowledge a wake-up.
  std::construct_at(&progressed_);
  std::construct_at(&doorbell_);
  submitting_ = false;
}

bool Stream::AwaitsCallerLocked() const {
  return std::ranges::any_of(
      backlog_, [](const Batch& batch) { return batch.IsHeld() && !batch.gate.is_internal; });
}

// One list for the device, so that a call on any of its queues drops it.
std::list<Stream::Batch>& Stream::Finished() { return device_.default_stream().finished_; }

sw_driver_queue* Stream::Handle() {
  if (!has_handle_) {
    ThrowIfFailed(device_.driver().queue_create(device_.Handle(), &handle_), device_.name());
    has_handle_ = true;
  }
  return handle_;
}

bool Stream::CanRunAtOnce(std::span<const Command> commands) const {
  if (!device_.traits().synchronous || !backlog_.empty()) return false;
  return std::ranges::all_of(commands, [](const Command& command) {
    return !command.verdict && std::ranges::all_of(command.ranges, [](const Range& range) {
      return range.allocation->IsIdleExceptOn(nullptr);
    });
  });
}

// Calls that overlap in time have no order, so threads that share the stream run side by side.
void Stream::RunAtOnce(std::span<const Command> commands, Lock& lock) {
  sw_driver_queue* queue = handle_;
  std::list<Batch> finished;
  finished.swap(Finished());
  lock.unlock();
  finished.clear();
  try {
    SubmitBatch(device_, queue, commands, 0);
  } catch (const Error& error) {
    lock.lock();
    MarkFailed(commands, error);
    throw;
  }
}

void Stream::Append(Command command) {
  if (backlog_.empty() || backlog_.back().commands.size() >= kFullBatch ||
      (submitting_ && backlog_.size() == 1)) {
    backlog_.push_back({.first = last_ticket_ + 1, .last = last_ticket_});
  }
  Batch& batch = backlog_.back();
  const Command& added = batch.commands.emplace_back(std::move(command));
  batch.last = ++last_ticket_;
  batch.cost += added.cost;
  for (const Range& range : added.ranges) {
    auto& uses = range.allocation->history().uses;
    auto* use = std::ranges::find(uses, this, &Allocation::Use::stream);
    if (use == uses.end()) use = &uses.emplace_back(Allocation::Use{this});
    use->last_use = last_ticket_;
    if (range.writes()) use->last_write = last_ticket_;
  }
}

void Stream::AppendGate(Point gate) {
  EnsureWorker();
  gate.semaphore->RingAt(gate.value, doorbell_);
  backlog_.push_back(
      {.gate = std::move(gate), .first = last_ticket_ + 1, .last = last_ticket_ + 1});
  ++last_ticket_;
}

void Stream::WaitForOtherStreams(const Command& command) {
  for (const Range& range : command.ranges) {
    for (const Allocation::Use& use : range.allocation->history().uses) {
      const Ticket needed = use.Before(range.access);
      if (use.stream == this || needed <= use.stream->completed_) continue;
      const Point point{MakeRef<Semaphore>(0), 1, /*is_internal=*/true};
      use.stream->SignalAt(needed, point);
      AppendGate(point);
    }
  }
}

void Stream::SignalAt(Ticket ticket, Point point) {
  if (ticket <= completed_) {
    point.semaphore->Raise(point.value, Unreported());
    return;
  }
  EnsureWorker();
  signals_.emplace(ticket, std::move(point));
}

void Stream::Flush(Lock& lock) {
  while (!backlog_.empty() && !submitting_ && !backlog_.front().IsHeld() &&
         device_.CanCallDriver()) {
    SubmitFront(lock);
    Settle();
  }
}

void Stream::SubmitFront(Lock& lock) {
  Batch& batch = backlog_.front();
  // Commands that depend on failed work only pass the failure on.
  std::vector<Command> runnable;
  runnable.reserve(batch.commands.size());
  for (Command& command : batch.commands) {
    const Error* failure = lost_ ? &*lost_ : FailureOfInputs(command);
    if (failure != nullptr) {
      PassOn(command, Error(*failure));
    } else {
      runnable.push_back(std::move(command));
    }
  }
  if (runnable.size() < batch.commands.size()) {
    Finished().push_back({.commands = std::move(batch.commands)});
  }
  batch.commands = std::move(runnable);

  const bool synchronous = device_.traits().synchronous;
  std::optional<Error> failure;
  submitting_ = true;
  if (synchronous) lock.unlock();
  try {
    if (!batch.commands.empty()) SubmitBatch(device_, handle_, batch.commands, batch.last);
  } catch (const std::exception&) {
    failure = CurrentError();
  }
  if (synchronous) lock.lock();
  submitting_ = false;

  if (failure) {
    MarkFailed(batch.commands, *failure);
    if (!unreported_failure_) unreported_failure_ = failure;
    if (failure->code() == SW_DEVICE_LOST) lost_ = failure;
  }
  if (synchronous && !failure) Judge(backlog_);
  const bool is_running = !synchronous && !failure && !batch.commands.empty();
  std::list<Batch>& next = is_running ? in_flight_ : Finished();
  next.splice(next.end(), backlog_, backlog_.begin());
}

void Stream::WaitForDriver(Ticket value, uint64_t timeout_ns, Lock& lock) {
  sw_driver_queue* queue = handle_;
  uint64_t counter = 0;
  ++driver_calls_;
  lock.unlock();
  sw_status* status = device_.driver().queue_wait(queue, value, timeout_ns, &counter);
  lock.lock();
  --driver_calls_;
  progressed_.notify_all();
  try {
    ThrowIfFailed(status, device_.name());
  } catch (const Error& error) {
    if (error.code() != SW_DEVICE_LOST) throw;
    lost_ = unreported_failure_ = error;
    for (const Batch& batch : in_flight_) MarkFailed(batch.commands, error);
    counter = last_ticket_;
  }
  while (!in_flight_.empty() && in_flight_.front().last <= counter) {
    if (!lost_) Judge(in_flight_);
    Finished().splice(Finished().end(), in_flight_, in_flight_.begin());
  }
  Settle();
}

void Stream::MarkFailed(std::span<const Command> commands, const Error& error) {
  for (const Command& command : commands) {
    for (const Range& range : command.ranges) {
      if (range.writes()) range.allocation->history().MarkFailed(range.lease, error);
    }
  }
}

// The first of the batches has ended. Work that was submitted before a fault in it was known may
// have used what that spoils.
void Stream::Judge(std::list<Batch>& batches) {
  bool has_fault = false;
  for (const Batch& batch : batches) {
    for (const Command& command : batch.commands) {
      std::optional<Error> failure;
      if (const Error* inherited = has_fault ? FailureOfInputs(command) : nullptr) {
        failure = *inherited;
      } else if (command.verdict && &batch == &batches.front()) {
        if (const std::optional<Error> found = command.verdict->Judge()) failure = found->AsFault();
        if (failure) unreported_fault_ = Together(unreported_fault_, *failure);
      }
      if (failure) PassOn(command, *failure);
      has_fault = has_fault || failure;
    }
    if (!has_fault) return;
  }
}

void Stream::Settle() {
  const std::list<Batch>& unfinished = in_flight_.empty() ? backlog_ : in_flight_;
  const Ticket completed = unfinished.empty() ? last_ticket_ : unfinished.front().first - 1;
  while (!signals_.empty() && signals_.begin()->first <= completed) {
    const Point& point = signals_.begin()->second;
    point.semaphore->Raise(point.value, Unreported());
    signals_.erase(signals_.begin());
  }
  completed_ = completed;
  progressed_.notify_all();
}

void Stream::EnsureWorker() {
  if (worker_generation_ != ForkGeneration()) {
    std::thread([this] { Work(); }).detach();
    worker_generation_ = ForkGeneration();
  }
  doorbell_.Ring();
}

void Stream::Work() noexcept {
  Lock lock = Lock::ForRuntime(*this);
  while (device_.CanCallDriver()) {
    try {
      if (!WorkOnce(lock)) break;
    } catch (const std::exception&) {
      // A wait that failed for want of memory may work later, and callers' own waits report it.
      if (lock.owns_lock()) lock.unlock();
      doorbell_.Wait(Deadline::After(kWorkerPollNs));
      lock.lock();
    }
  }
  worker_generation_.reset();
}

// False when there has been nothing to do for a while.
bool Stream::WorkOnce(Lock& lock) {
  Flush(lock);
  if (!signals_.empty() && !in_flight_.empty()) {
    WaitForDriver(in_flight_.front().last, kWorkerPollNs, lock);
    return true;
  }
  const auto is_idle = [&] { return signals_.empty() && backlog_.empty(); };
  const Deadline deadline = is_idle() ? Deadline::After(kWorkerLingerNs) : Deadline::Never();
  lock.unlock();
  const bool rung = doorbell_.Wait(deadline);
  lock.lock();
  return rung || !is_idle();
}

}  // namespace sw
