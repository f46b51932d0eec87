#include "core/device/stream.h"

#include <algorithm>
#include <bit>

#include "absl/strings/match.h"
#include "core/base/status.h"
#include "core/base/timeline.h"
#include "core/device/batch.h"
#include "core/device/recording.h"
#include "core/device/stream_lock.h"

namespace sw {
namespace {

// A batch goes to the driver when it has this many steps, or enough work to hide the cost of a
// submission; a smaller one waits until someone needs its results. It never has more commands.
constexpr size_t kFullBatch = 64;
constexpr uint64_t kWorthSubmittingNs = 500'000;
// Behind work that was submitted within this time, a batch waits to be twice as long as that, up to
// this time on the device. So a lone call starts at once, and a stream shares its submissions.
constexpr double kLongestHeldNs = 400'000;
// Replayed steps cost so little that submitting would take most of their time, were it as frequent.
constexpr size_t kMostSteps = 256;

size_t StepsOf(const Command& command) {
  return command.recording ? command.recording->dispatches().size() : 1;
}

void CheckNativeSemaphore(const Device& device, std::string_view kind, uint64_t handle) {
  const std::string& kinds = device.traits().native_semaphores;
  if (kinds.empty()) Fail(SW_UNSUPPORTED, device.name(), " takes no native semaphores");
  if (!absl::StrContains(absl::StrCat(" ", kinds, " "), absl::StrCat(" ", kind, " "))) {
    Fail(SW_UNSUPPORTED, device.name(), " takes semaphores of the kind ", kinds, ", not '", kind,
         "'");
  }
  if (handle == 0) Fail(SW_INVALID_ARGUMENT, "the ", kind, " is null");
}

// One wait serves them all.
void WaitForBorrowers(std::span<const Command> commands) {
  for (const Command& command : commands) {
    for (const Range& range : command.ranges) {
      if (range.allocation->is_settled()) continue;
      range.allocation->WaitForBorrower();
      return;
    }
  }
}

}  // namespace

WrappedUses& Stream::wrapped_uses() const { return common().wrapped_uses; }

bool Stream::DeviceAwaitsApplication() const { return common().native_waits > 0; }

Ticket Stream::Enqueue(std::span<Command> commands) {
  if (commands.empty()) return 0;
  if (!device_.traits().synchronous) {
    if (std::vector<Command> split = SplitLongCopies(commands); !split.empty()) {
      return Enqueue(split);
    }
    for (Command& command : commands) command.expected_ns = ExpectedNs(command);
  }
  device_.Handle();  // Starts it now, since that takes other locks.
  WaitForBorrowers(commands);
  Lock lock = Lock::ForCaller(*this);
  WaitForRoom(lock);
  if (lost_) throw Error(*lost_);
  for (Command& command : commands) {
    for (Range& range : command.ranges) {
      range.lease = range.allocation->history().lease;
      common().wrapped_uses.PassTo(*range.allocation);
    }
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
  device_.BeginHistory();
  for (const Command& command : commands) WaitForOtherStreams(command);
  std::list<Batch> reserved = ReserveFor(commands);
  for (Command& command : commands) Append(std::move(command), reserved);
  const Ticket ticket = last_ticket_;
  const Batch& newest = backlog_.back();
  const auto is_long_enough = [&] {
    const int64_t now = SpeedMeter::Now();
    double wanted_ns = 0;
    for (const Batch& batch : in_flight_) {
      const bool is_recent = static_cast<double>(now - batch.submitted_at) < kLongestHeldNs;
      if (is_recent) wanted_ns += 2 * batch.load.expected_ns;
    }
    return newest.load.expected_ns >= std::min(wanted_ns, kLongestHeldNs);
  };
  const bool is_due = backlog_.size() > 1 || newest.load.steps >= kFullBatch ||
                      (newest.cost >= kWorthSubmittingNs && is_long_enough());
  if (device_.traits().synchronous || is_due) {
    Flush(lock);
    try {
      if (in_flight_.size() > 1) WaitForDriver(in_flight_.front().last, 0, lock);
    } catch (const Error&) {
      return ticket;  // The work will run all the same, so the call must not seem to have failed.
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

void Stream::EnqueueNative(uint32_t type, std::string_view kind, uint64_t handle, uint64_t value) {
  CheckNativeSemaphore(device_, kind, handle);
  device_.Handle();
  Lock lock = Lock::ForCaller(*this);
  if (!in_flight_.empty()) WaitForDriver(in_flight_.front().last, 0, lock);
  WaitForRoom(lock);
  Flush(lock);
  if (lost_) throw Error(*lost_);
  sw_driver_queue* queue = Handle();
  const Ticket ticket = last_ticket_ + 1;
  const NativePoint point{type, std::string(kind), handle, value};
  std::list<Batch> added(1);
  added.front() = {.native = point, .first = ticket, .last = ticket};
  // At once if it can be, so that a refusal goes to the caller and changes nothing.
  const bool is_held = !backlog_.empty();
  if (!is_held) SubmitNative(device_, queue, point, ticket);
  if (!is_held && device_.traits().synchronous) return;
  std::list<Batch>& next = is_held ? backlog_ : in_flight_;
  next.splice(next.end(), added);
  last_ticket_ = ticket;
  if (type != SW_COMMAND_WAIT) return;
  ++native_waits_;
  ++common().native_waits;
}

uint64_t Stream::NativeHandle(const char* kind) {
  device_.Handle();
  const auto queue = [&] {
    const Lock lock = Lock::ForCaller(*this);
    return Handle();
  };
  return device_.NativeHandle(kind, queue());
}

bool Stream::IsHeld() {
  const Lock lock = Lock::ForCaller(*this);
  return std::ranges::any_of(backlog_, &Batch::IsHeld);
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
    return;  // The device has been closed meanwhile.
  }
}

void Stream::ReleaseQueue() {
  Lock lock = Lock::ForClosingCaller(*this);
  progressed_.wait(lock, [&] { return driver_calls_ == 0; });
  if (completed_ != last_ticket_) {
    Fail(SW_INVALID_STATE, "a queue of ", device_.name(), " still has work");
  }
  is_released_ = true;
  unreported_failure_ = unreported_fault_ = lost_ = std::nullopt;
  common().wrapped_uses = {};
  doorbell_.Ring();  // which ends its thread
  if (has_handle_.exchange(false)) {
    device_.driver().queue_destroy(device_.started_handle(), handle_);
  }
}

void Stream::ResetAfterFork() {
  // Their waiters are gone, and would never acknowledge a wake-up.
  std::construct_at(&progressed_);
  std::construct_at(&doorbell_);
  submitting_ = false;
}

sw_driver_queue* Stream::Handle() {
  if (!has_handle_) {
    if (is_released_) Fail(SW_INVALID_STATE, device_.name(), " is closed");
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
void Stream::RunAtOnce(std::span<Command> commands, Lock& lock) {
  sw_driver_queue* queue = handle_;
  std::list<Batch> finished;
  finished.swap(common().finished);
  lock.unlock();
  finished.clear();
  try {
    timeline::IsOn() ? track_.Run(queue, commands) : SubmitBatch(device_, queue, commands, 0);
  } catch (const Error& error) {
    FailAtOnce(commands, error);
  }
}

sw_driver_queue* Stream::DirectQueue(std::span<Allocation* const> memory) {
  device_.CheckUsable();
  const auto is_settled = [](const Allocation* allocation) { return allocation->is_settled(); };
  if (!has_handle_ || timeline::IsOn() || !std::ranges::all_of(memory, is_settled)) return nullptr;
  if (device_.has_no_history()) return handle_;
  const auto is_ready = [&](Allocation* allocation) {
    common().wrapped_uses.PassTo(*allocation);
    const Allocation::History& history = allocation->history();
    return allocation->IsIdleExceptOn(nullptr) && history.FailureOf(history.lease) == nullptr;
  };
  const Lock lock = Lock::ForCaller(*this);
  return !lost_ && backlog_.empty() && std::ranges::all_of(memory, is_ready) ? handle_ : nullptr;
}

void Stream::FailAtOnce(std::span<Command> commands, const Error& error) {
  // Nobody gets the call's new arrays, and a mark would cost the caller all of their own.
  if (error.code() == SW_INTERRUPTED) Fail(SW_INTERRUPTED, "the call was interrupted");
  const std::scoped_lock lock(device_.mutex());
  for (Command& command : commands) {
    for (Range& range : command.ranges) range.lease = range.allocation->history().lease;
  }
  device_.BeginHistory();
  MarkFailed(commands, error);
  throw Error(error);
}

bool Stream::Load::HasRoomFor(const Command& command) const {
  return commands == 0 || (commands < kFullBatch && steps + StepsOf(command) <= kMostSteps &&
                           expected_ns + command.expected_ns <= kLongestSubmissionNs);
}

void Stream::Load::Add(const Command& command) {
  *this = {commands + 1, steps + StepsOf(command), expected_ns + command.expected_ns};
}

// Full if there is none that can take commands.
Stream::Load Stream::LoadOfLastBatch() const {
  const bool is_closed =
      backlog_.empty() || backlog_.back().native || (submitting_ && backlog_.size() == 1);
  return is_closed ? Load{kFullBatch} : backlog_.back().load;
}

// Gets all the memory that appending the commands will need. Returns the further batches.
std::list<Stream::Batch> Stream::ReserveFor(std::span<const Command> commands) {
  for (const Command& command : commands) {
    for (const Range& range : command.ranges) {
      auto& uses = range.allocation->history().uses;
      if (std::ranges::count(uses, this, &Allocation::Use::stream) == 0) uses.push_back({this});
      common().wrapped_uses.Reserve(*range.allocation, *this);
    }
  }
  size_t placed = 0;
  const auto fill = [&](Load load) {
    while (placed < commands.size() && load.HasRoomFor(commands[placed])) {
      load.Add(commands[placed++]);
    }
    return load.commands;
  };
  const size_t in_last = fill(LoadOfLastBatch());
  if (placed > 0) backlog_.back().commands.reserve(std::bit_ceil(in_last));
  std::list<Batch> reserved;
  while (placed < commands.size()) reserved.emplace_back().commands.reserve(fill({}));
  return reserved;
}

void Stream::Append(Command command, std::list<Batch>& reserved) noexcept {
  command.stop = nullptr;
  if (!LoadOfLastBatch().HasRoomFor(command)) {
    backlog_.splice(backlog_.end(), reserved, reserved.begin());
    backlog_.back().first = last_ticket_ + 1;
  }
  Batch& batch = backlog_.back();
  const Command& added = batch.commands.emplace_back(std::move(command));
  batch.last = ++last_ticket_;
  batch.load.Add(added);
  batch.cost += added.cost;
  for (const Range& range : added.ranges) {
    auto& uses = range.allocation->history().uses;
    if (uses.size() == 1 && uses.front().last_use == 0) {
      batch.fresh_bytes += range.allocation->size();
      fresh_bytes_ += range.allocation->size();
    }
    for (Allocation::Use* use : {std::ranges::find(uses, this, &Allocation::Use::stream),
                                 common().wrapped_uses.Find(*range.allocation, *this)}) {
      if (use == nullptr) continue;
      use->last_use = last_ticket_;
      if (range.writes()) use->last_write = last_ticket_;
    }
  }
}

void Stream::AppendGate(Point gate) {
  device_.BeginHistory();
  EnsureWorker();
  gate.semaphore->RingAt(gate.value, doorbell_);
  backlog_.push_back(
      {.gate = std::move(gate), .first = last_ticket_ + 1, .last = last_ticket_ + 1});
  ++last_ticket_;
  if (!backlog_.back().gate.is_internal) ++common().caller_gates;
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

}  // namespace sw
