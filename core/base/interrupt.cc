#include "core/base/interrupt.h"

#include <atomic>

#include "core/base/error.h"
#include "core/base/platform.h"

namespace sw {
namespace {

// Keeps the check and its data a pair.
std::mutex& check_mutex = NewForkSafeMutex();
std::atomic<sw_interrupt_check> current_check = nullptr;
void* current_data = nullptr;

thread_local int uninterruptible_scopes = 0;

bool ProgramInterrupts() {
  std::unique_lock lock(check_mutex);
  const sw_interrupt_check check = current_check;
  void* data = current_data;
  lock.unlock();
  return check != nullptr && check(data) != 0;
}

}  // namespace

void SetInterruptCheck(sw_interrupt_check check, void* user_data) noexcept {
  const std::scoped_lock lock(check_mutex);
  current_check = check;
  current_data = user_data;
}

bool IsInterruptible() { return current_check != nullptr && uninterruptible_scopes == 0; }

void CheckInterrupt(std::unique_lock<std::mutex>& lock) {
  if (!IsInterruptible()) return;
  lock.unlock();
  if (ProgramInterrupts()) Fail(SW_INTERRUPTED, "the wait was interrupted");
  lock.lock();
}

void StopSource::ThrowIfStopped(uint64_t cost) {
  if (IsStopped(this, cost)) Fail(SW_INTERRUPTED, "the call was interrupted");
}

int32_t SW_CALL StopSource::Poll(sw_stop_token* token, uint64_t cost) noexcept {
  auto& self = *static_cast<StopSource*>(token);
  if (std::this_thread::get_id() == self.caller_) {
    self.untimed_cost_ += cost;
    if (self.untimed_cost_ >= kLong) self.AskIfDue();
  }
  return self.is_stopped_ ? 1 : 0;
}

void StopSource::AskIfDue() {
  // Most calls that write in place have ended by then, and so are never left half done.
  constexpr uint64_t kFirstQuestionNs = 250'000'000;
  // Python's answer takes 5 ms while another thread has the GIL.
  constexpr uint64_t kIntervalNs = 100'000'000;
  untimed_cost_ = 0;
  if (is_stopped_ || !IsInterruptible()) return;
  if (!next_question_) next_question_ = Deadline::After(kFirstQuestionNs);
  if (!next_question_->has_passed()) return;
  // A child that the check has forked lacks the threads that held part of the work.
  const uint32_t generation = ForkGeneration();
  is_stopped_ = ProgramInterrupts() || ForkGeneration() != generation;
  next_question_ = Deadline::After(kIntervalNs);
}

Uninterruptible::Uninterruptible() { ++uninterruptible_scopes; }

Uninterruptible::~Uninterruptible() { --uninterruptible_scopes; }

}  // namespace sw
