// A stream's batches on their way through the driver, and the failures that they leave behind.

#include <bit>
#include <ranges>

#include "core/base/status.h"
#include "core/base/timeline.h"
#include "core/device/batch.h"
#include "core/device/recording.h"
#include "core/device/stream_lock.h"

namespace sw {
namespace {

void Spoil(const Range& written, const Error& error) {
  if (written.outlasts_faults && error.is_fault()) return;
  written.allocation->history().MarkFailed(written.lease, error);
}

// Marks what a command makes of bad data.
void PassOn(const Command& command, const Error& error) {
  for (const Range& range : command.ranges) {
    if (range.writes()) Spoil(range, error);
  }
}

// The same for one dispatch of a replay, if one of its inputs has failed.
bool PassOnIfFailed(const Recording::Dispatch& dispatch, std::span<const Range> table) {
  std::optional<Error> failure;
  for (const sw_recorded_binding& input : dispatch.bindings) {
    const Error* found = table[input.entry].failure();
    if (found != nullptr && !failure && (input.access & SW_ACCESS_READ) != 0) failure = *found;
  }
  if (!failure) return false;
  for (const sw_recorded_binding& output : dispatch.bindings) {
    if ((output.access & SW_ACCESS_WRITE) != 0) Spoil(table[output.entry], *failure);
  }
  return true;
}

// A failure spreads through a replay as through its dispatches, so results that do not depend on it
// stay good. Returns a bit for each dispatch that it reaches.
uint64_t PassThrough(const Command& replay) {
  uint64_t reached = 0;
  uint64_t bit = 1;
  for (const Recording::Dispatch& dispatch : replay.recording->dispatches()) {
    if ((replay.skipped & bit) == 0 && PassOnIfFailed(dispatch, replay.ranges)) reached |= bit;
    bit <<= 1;
  }
  return reached;
}

// Passes on the failure of a command's inputs. Returns whether nothing of it is left to run.
bool Doom(Command& command) {
  const Error* failure = FailureOfInputs(command);
  if (failure == nullptr) return false;
  if (!command.recording) {
    PassOn(command, Error(*failure));
    return true;
  }
  command.skipped = PassThrough(command);
  return std::popcount(command.skipped) == std::ssize(command.recording->dispatches());
}

// One error tells of all faults since the last was reported, or of as many as make a fair message.
Error Together(const std::optional<Error>& earlier, const Error& later) {
  constexpr size_t kLongest = 500;
  if (!earlier) return later;
  const std::string_view text = earlier->what();
  if (text.size() > kLongest || text.find(later.what()) != std::string_view::npos) return *earlier;
  return Error(earlier->code(), absl::StrCat(text, "; later, ", later.what())).AsFault();
}

Error CurrentError() noexcept {
  try {
    ThrowIfFailed(StatusFromException());
  } catch (const Error& error) {
    return error;
  }
  std::terminate();  // There always is a status, and it is always thrown as an Error.
}

}  // namespace

void Stream::Flush(Lock& lock) noexcept {
  while (!backlog_.empty() && !submitting_ && !backlog_.front().IsHeld() &&
         device_.CanCallDriver()) {
    SubmitFront(lock);
    Settle();
  }
}

// Commands that depend on failed work only pass the failure on.
void Stream::SetAsideDoomedCommands(Batch& batch) {
  for (size_t i = 0; i < batch.commands.size(); ++i) {
    Command& command = batch.commands[i];
    if (lost_) PassOn(command, *lost_);
    if (lost_ || Doom(command)) {
      ++batch.doomed;
    } else if (batch.doomed > 0) {
      std::swap(command, batch.commands[i - batch.doomed]);
    }
  }
}

void Stream::SubmitCommands(Batch& batch) {
  batch.submitted_at = SpeedMeter::Now();
  if (batch.native) {
    SubmitNative(device_, handle_, *batch.native, batch.last);
  } else if (!timeline::IsOn()) {
    SubmitBatch(device_, handle_, batch.work(), batch.last);
  } else if (device_.traits().synchronous) {
    track_.Run(handle_, batch.work());
  } else {
    batch.timed_from = track_.Submit(handle_, batch.work(), batch.last);
  }
}

void Stream::SubmitFront(Lock& lock) {
  Batch& batch = backlog_.front();
  SetAsideDoomedCommands(batch);
  const bool has_work = batch.native ? !lost_ : !batch.work().empty();
  const bool synchronous = device_.traits().synchronous;
  std::optional<Error> failure;
  submitting_ = true;
  if (synchronous) lock.unlock();
  try {
    if (has_work) SubmitCommands(batch);
  } catch (const std::exception&) {
    failure = CurrentError();
  }
  if (synchronous) lock.lock();
  submitting_ = false;

  if (failure) {
    MarkFailed(batch.work(), *failure);
    if (!unreported_failure_) unreported_failure_ = failure;
    // Without its wait, later work would run too early.
    if (failure->code() == SW_DEVICE_LOST || batch.IsNativeWait()) lost_ = failure;
  }
  if (synchronous && !failure) Judge(backlog_);
  if (batch.gate.semaphore && !batch.gate.is_internal) --common().caller_gates;
  if (has_work && !synchronous && !failure) {
    in_flight_.splice(in_flight_.end(), backlog_, backlog_.begin());
  } else {
    FinishFront(backlog_);
  }
}

void Stream::FinishFront(std::list<Batch>& batches) {
  fresh_bytes_ -= batches.front().fresh_bytes;
  if (batches.front().IsNativeWait()) {
    --native_waits_;
    --common().native_waits;
  }
  common().finished.splice(common().finished.end(), batches, batches.begin());
}

void Stream::WaitForDriver(Ticket value, uint64_t timeout_ns, Lock& lock) {
  sw_driver_queue* queue = handle_;
  uint64_t counter = 0;
  ++driver_calls_;
  const bool waits_for_work = timeout_ns > 0 && common().native_waits == 0;
  lock.unlock();
  const int64_t start = waits_for_work ? SpeedMeter::Now() : 0;
  sw_status* status = device_.driver().queue_wait(queue, value, timeout_ns, &counter);
  const int64_t now = SpeedMeter::Now();
  const bool has_answered = status == nullptr;
  lock.lock();
  if (has_answered && waits_for_work && !in_flight_.empty()) meter_.NoteWait(start, now);
  if (has_answered) MeasureSpeeds(counter, now);
  --driver_calls_;
  progressed_.notify_all();
  try {
    ThrowIfFailed(status, device_.name());
  } catch (const Error& error) {
    if (error.code() != SW_DEVICE_LOST) throw;
    lost_ = unreported_failure_ = error;
    for (const Batch& batch : in_flight_) MarkFailed(batch.work(), error);
    counter = last_ticket_;
  }
  while (!in_flight_.empty() && in_flight_.front().last <= counter) {
    const Batch& batch = in_flight_.front();
    if (has_answered) Judge(in_flight_);
    if (has_answered && batch.timed_from != 0) {
      track_.Record(queue, batch.work(), batch.last, batch.timed_from);
    }
    FinishFront(in_flight_);
  }
  Settle();
}

void Stream::MeasureSpeeds(Ticket counter, int64_t now) {
  auto ended =
      std::views::take_while(in_flight_, [&](const Batch& batch) { return batch.last <= counter; });
  if (ended.empty()) return;
  for (const Batch& batch : ended) meter_.NoteEnd(batch.work(), batch.submitted_at, now);
  const std::optional<double> overrun = meter_.EndRound();
  if (!overrun) return;
  for (const Batch& batch : ended) SpeedMeter::LowerSpeeds(batch.work(), *overrun);
}

void Stream::MarkFailed(std::span<const Command> commands, const Error& error) {
  for (const Command& command : commands) {
    for (const Range& range : command.ranges) {
      if (range.writes()) range.allocation->history().MarkFailed(range.lease, error);
    }
  }
}

std::optional<Error> Stream::NoteVerdict(const Verdict& verdict) noexcept {
  std::optional<Error> fault;
  try {
    const std::optional<Error> found = verdict.Judge();
    if (!found) return std::nullopt;
    fault = found->AsFault();
    unreported_fault_ = Together(unreported_fault_, *fault);
  } catch (const std::exception&) {  // Only the words for a fault need memory.
    if (!fault) fault = CurrentError().AsFault();
    if (!unreported_fault_) unreported_fault_ = fault;
  }
  return fault;
}

// The first of the batches has ended. Work that was submitted before a fault in it was known may
// have used what that spoils.
void Stream::Judge(std::list<Batch>& batches) {
  bool has_fault = false;
  for (const Batch& batch : batches) {
    for (const Command& command : batch.work()) {
      std::optional<Error> failure;
      if (command.recording) {
        if (has_fault) PassThrough(command);
      } else if (const Error* inherited = has_fault ? FailureOfInputs(command) : nullptr) {
        failure = *inherited;
      } else if (command.verdict && &batch == &batches.front()) {
        failure = NoteVerdict(*command.verdict);
      }
      if (failure) PassOn(command, *failure);
      has_fault = has_fault || failure;
    }
    // Later batches of a synchronous device have yet to run. A mark on a block that one of them
    // writes last would also doom the earlier commands that borrow the block.
    if (!has_fault || device_.traits().synchronous) return;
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
  if (completed == last_ticket_) stall_.reset();  // Nobody is left to hear of it.
  progressed_.notify_all();
}

}  // namespace sw
