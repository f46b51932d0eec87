#include "local/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/platform/signal_block.h"

namespace sw::local {
namespace {

// How many forks lie between this process and the first that used a pool.
uint32_t ForkDepth() {
  static std::atomic<uint32_t> depth = 0;
  [[maybe_unused]] static const int kRegistered = pthread_atfork(nullptr, nullptr, [] { ++depth; });
  return depth;
}

void Pause() {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Comes before blocking, since one piece of work tends to follow another and waking a thread is
// slow. Returns whether the condition came to hold.
template <typename Condition>
bool SpinUntil(const Condition& holds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  do {
    for (int i = 0; i < 64; ++i) {
      if (holds()) return true;
      Pause();
    }
    std::this_thread::yield();  // the awaited thread may need this core
  } while (std::chrono::steady_clock::now() < deadline);
  return false;
}

}  // namespace

// The workers of one process. Each member has a contiguous share of a job, and takes chunks of the
// others' shares when its own is done. Member 0 is the caller.
class ThreadPool::Crew {
 public:
  struct Job {
    const std::function<void(uint64_t, uint64_t)>* work;
    uint32_t members;
    uint64_t chunk;
    std::fenv_t environment;  // so that rounding does not depend on who does the work
  };

  Crew(uint32_t threads, const Crew* inherited) : members_(threads), inherited_(inherited) {}

  ~Crew() {
    stopping_ = true;
    for (Member& member : members_) {
      Ring(member);
      if (member.thread.joinable()) member.thread.join();
    }
  }

  // A fork copies no threads, and may leave the rest in any state.
  bool is_inherited() const { return fork_depth_ != ForkDepth(); }

  bool TryToRun(uint64_t count, Job job, const std::function<void(uint64_t)>& on_wait) {
    if (busy_.exchange(true)) return false;
    job.members = Start(job.members);
    std::fegetenv(&job.environment);
    job_ = job;
    const uint64_t share = (count + job.members - 1) / job.members;
    for (uint32_t i = 0; i < job.members; ++i) {
      members_[i].next.store(i * share, std::memory_order_relaxed);
      members_[i].end = std::min(count, (i + 1) * share);
    }
    attendance_ = kOpen;
    for (uint32_t i = 1; i < job.members; ++i) Ring(members_[i]);
    Work(0);
    // Nothing is left, so there is no need to wait for a worker that has not come yet.
    attendance_ &= ~kOpen;
    AwaitWorkers(on_wait);
    busy_ = false;
    return true;
  }

 private:
  static constexpr uint32_t kOpen = 1U << 31;

  struct alignas(128) Member {
    std::atomic<uint32_t> bell = 0;
    std::atomic<uint64_t> next = 0;
    uint64_t end = 0;
    std::thread thread;
  };

  static void Ring(Member& member) {
    ++member.bell;
    member.bell.notify_one();
  }

  // Returns how many of the `wanted` members there are.
  uint32_t Start(uint32_t wanted) {
    try {
      for (; started_ < wanted; ++started_) {
        const SignalBlock block;
        members_[started_].thread = std::thread([this, index = started_] { Serve(index); });
      }
      return wanted;
    } catch (const std::exception&) {
      return started_;
    }
  }

  void AwaitWorkers(const std::function<void(uint64_t)>& on_wait) {
    constexpr std::chrono::nanoseconds kInterval = std::chrono::milliseconds(10);
    const auto all_have_left = [&] { return attendance_ == 0; };
    if (all_have_left() || SpinUntil(all_have_left)) return;
    while (!is_inherited()) {
      std::unique_lock lock(mutex_);
      if (last_has_left_.wait_for(lock, kInterval, all_have_left)) return;
      lock.unlock();
      on_wait(kInterval.count());
    }
  }

  bool Join() {
    for (uint32_t state = attendance_; (state & kOpen) != 0;) {
      if (attendance_.compare_exchange_weak(state, state + 1)) return true;
    }
    return false;
  }

  void Serve(uint32_t index) {
    for (uint32_t heard = 0;;) {
      const std::atomic<uint32_t>& bell = members_[index].bell;
      if (!SpinUntil([&] { return bell != heard; })) bell.wait(heard);
      heard = bell;
      if (stopping_) return;
      if (!Join()) continue;
      std::fesetenv(&job_.environment);
      Work(index);
      if (--attendance_ != 0) continue;
      const std::scoped_lock lock(mutex_);
      last_has_left_.notify_one();
    }
  }

  void Work(uint32_t index) {
    for (uint32_t i = 0; i < job_.members; ++i) {
      Member& owner = members_[(index + i) % job_.members];
      while (owner.next.load(std::memory_order_relaxed) < owner.end) {
        const uint64_t first = owner.next.fetch_add(job_.chunk, std::memory_order_relaxed);
        if (first < owner.end) (*job_.work)(first, std::min(job_.chunk, owner.end - first));
      }
    }
  }

  std::vector<Member> members_;
  [[maybe_unused]] const Crew* inherited_;  // cannot be destroyed, so it is kept reachable
  const uint32_t fork_depth_ = ForkDepth();
  std::atomic<bool> busy_ = false;  // its owner may change started_ and job_
  uint32_t started_ = 1;
  Job job_ = {};
  std::atomic<uint32_t> attendance_ = 0;  // kOpen while workers may join, plus those that have
  std::mutex mutex_;
  std::condition_variable last_has_left_;
  std::atomic<bool> stopping_ = false;
};

ThreadPool::~ThreadPool() {
  const Crew* crew = crew_;
  if (crew != nullptr && !crew->is_inherited()) delete crew;
}

bool ThreadPool::TryToShare(uint64_t count, uint64_t cost,
                            const std::function<void(uint64_t, uint64_t)>& work,
                            const std::function<void(uint64_t)>& on_wait) {
  Crew* crew = crew_;
  if (crew == nullptr || crew->is_inherited()) {
    auto fresh = std::make_unique<Crew>(threads_, crew);
    if (crew_.compare_exchange_strong(crew, fresh.get())) crew = fresh.release();
  }
  constexpr uint64_t kMaxChunksPerMember = 32;
  const uint64_t members = std::min({uint64_t{threads_}, count, cost / kMinShareCost});
  const uint64_t chunks = std::min(members * kMaxChunksPerMember, 2 * (cost / kMinShareCost));
  return crew->TryToRun(
      count, {&work, static_cast<uint32_t>(members), (count + chunks - 1) / chunks}, on_wait);
}

}  // namespace sw::local
