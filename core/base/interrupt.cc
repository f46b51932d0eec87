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

Uninterruptible::Uninterruptible() { ++uninterruptible_scopes; }

Uninterruptible::~Uninterruptible() { --uninterruptible_scopes; }

}  // namespace sw
