#include "tests/plugins/level_zero/driver/engine.h"

#include <chrono>
#include <condition_variable>
#include <ranges>
#include <thread>

namespace sw::test_driver {
namespace {

using Kind = Command::Kind;

// A host that only polls must get its results too, but not at once.
constexpr int kIgnoredPolls = 2;
constexpr uint64_t kHangCheckNs = 500'000'000;

class Engine {
 public:
  static Engine& Get() {
    static auto* const engine = new Engine();
    return *engine;
  }

  void Submit(const std::shared_ptr<Queue>& queue, const Command& command) {
    if (queue->context->is_hung) return;
    if (queue->pending.empty()) busy_.push_back(queue);
    queue->pending.push_back({command, ++submitted_, {}});
    for (const std::weak_ptr<Object>& use : command.uses) {
      const std::shared_ptr<Object> object = use.lock();
      Require(object != nullptr, "a command uses something that has been freed");
      queue->pending.back().held.push_back(object);
    }
  }

  ze_result_t Await(Context& context, Signal& signal, uint64_t timeout_ns) {
    const auto is_over = [&] { return signal.is_set || context.is_lost; };
    if (!is_over() && (timeout_ns != 0 || ++signal.polls > kIgnoredPolls)) {
      released_ = submitted_;
      Wake();
      // A host that can give up may yet signal the event itself.
      const auto would_hang = [&] { return timeout_ns == UINT64_MAX && is_stuck_; };
      const auto must_stop = [&] { return is_over() || would_hang(); };
      for (uint64_t left_ns = timeout_ns; left_ns != 0 && !must_stop();) {
        const uint64_t step_ns = std::min(left_ns, kHangCheckNs);
        changed_.wait_for(Mutex(), std::chrono::nanoseconds(step_ns), must_stop);
        if (step_ns == kHangCheckNs && !must_stop()) context.is_lost = context.is_hung;
        left_ns -= step_ns;
      }
      Require(is_over() || !would_hang(), "a queue waits for an event that nothing will signal");
    }
    if (signal.is_set) return ZE_RESULT_SUCCESS;
    return context.is_lost ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_NOT_READY;
  }

  void Wake() {
    is_stuck_ = false;
    changed_.notify_all();
  }

 private:
  Engine() { std::thread(&Engine::Run, this).detach(); }

  void Run() {
    std::unique_lock lock(Mutex());
    while (true) {
      Queue* queue = Choose();
      if (queue == nullptr) {
        if (is_stuck_) changed_.notify_all();
        changed_.wait(lock);
        continue;
      }
      Advance(*queue, lock);
      for (const auto& busy : busy_) {
        if (busy->context->is_hung) busy->pending.clear();
      }
      std::erase_if(busy_, [](const auto& busy) { return busy->pending.empty(); });
      changed_.notify_all();
    }
  }

  Queue* Choose() {
    Queue* newest = nullptr;
    bool is_waiting = false;
    for (const auto& queue : busy_) {
      const auto& [command, serial, held] = queue->pending.front();
      if (serial > released_) continue;
      if (command.kind == Kind::kWait && !command.signal->is_set) {
        is_waiting = true;
      } else if (newest == nullptr || serial > newest->pending.front().serial) {
        newest = queue.get();
      }
    }
    is_stuck_ = newest == nullptr && is_waiting;
    return newest;
  }

  // Runs a barrier or a wait, or else all the commands up to the next one.
  static void Advance(Queue& queue, std::unique_lock<std::mutex>& lock) {
    std::vector<const Command*> stretch;
    for (const Queue::Submitted& next : queue.pending) {
      const bool orders = next.command.kind == Kind::kBarrier || next.command.kind == Kind::kWait;
      if (!orders || stretch.empty()) stretch.push_back(&next.command);
      if (orders) break;
    }
    for (const Command* command : stretch | std::views::reverse) {
      if (command->hangs || queue.context->is_hung) {
        queue.context->is_hung = true;
        return;
      }
      if (!command->work) continue;
      lock.unlock();
      const auto end = std::chrono::steady_clock::now() + command->duration;
      command->work();
      std::this_thread::sleep_until(end);
      lock.lock();
    }
    for (const Command* command : stretch) {
      if (command->signal != nullptr && command->kind != Kind::kWait) {
        Require(!command->signal->is_set, "an event or a fence was used again without a reset");
        command->signal->is_set = true;
      }
      queue.pending.pop_front();
    }
  }

  std::condition_variable_any changed_;
  std::vector<std::shared_ptr<Queue>> busy_;
  uint64_t submitted_ = 0;
  uint64_t released_ = 0;  // the serial of the last command that may run
  bool is_stuck_ = false;  // all that may run waits for events
};

}  // namespace

void Submit(const std::shared_ptr<Queue>& queue, const Command& command) {
  Engine::Get().Submit(queue, command);
}

ze_result_t Await(Context& context, Signal& signal, uint64_t timeout_ns) {
  return Engine::Get().Await(context, signal, timeout_ns);
}

void SetFromHost(Signal& event) {
  event.is_set = true;
  Engine::Get().Wake();
}

}  // namespace sw::test_driver
