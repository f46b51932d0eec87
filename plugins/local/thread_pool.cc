#include "local/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cfenv>
#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "core/base/platform/signal_block.h"
#include "local/machine.h"
#include "local/share.h"

namespace sw::local {
namespace {

// All times are in nanoseconds. Less work than this does not repay handing it over.
constexpr uint64_t kMinJobCost = 4'000;
constexpr uint64_t kMinShareCost = 1'000;
constexpr uint64_t kMinChunkCost = 8'000;
// A thread that waits keeps its core at first, then offers it to others, and at last sleeps.
constexpr uint64_t kTimeBeforeYield = 20'000;
constexpr uint64_t kMinTimeBeforeSleep = 100'000;
constexpr uint64_t kMaxTimeBeforeSleep = 2'000'000;
// Waking a thread takes microseconds, so each member wakes only a few others.
constexpr uint32_t kWakeFanOut = 4;
// Processors fetch cache lines in pairs.
constexpr size_t kFalseSharingBytes = 128;

uint64_t Now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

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
bool SpinUntil(const Condition& holds, uint64_t time) {
  for (uint64_t start = 0;;) {
    for (int i = 0; i < 32; ++i) {
      if (holds()) return true;
      Pause();
    }
    const uint64_t now = Now();
    if (start == 0) start = now;
    if (now - start > time) return false;
    if (now - start > kTimeBeforeYield)
      std::this_thread::yield();  // the awaited may need this core
  }
}

// A thread's rounding and flushing modes, so that results do not depend on who does the work.
class FloatModes {
 public:
#ifdef FE_DFL_MODE  // ten times faster than the whole environment
  void Save() { fegetmode(&modes_); }
  void Apply() const { fesetmode(&modes_); }

 private:
  femode_t modes_;
#else
  void Save() { std::fegetenv(&modes_); }
  void Apply() const { std::fesetenv(&modes_); }

 private:
  std::fenv_t modes_;
#endif
};

// Where the given one of `parts` nearly equal parts of [0, count) begins.
uint64_t StartOfPart(uint64_t count, uint64_t part, uint64_t parts) {
  return (count / parts * part) + (count % parts * part / parts);
}

}  // namespace

// The workers of one process. Member 0 is the caller.
class ThreadPool::Crew {
 public:
  Crew(uint32_t threads, const Crew* former) : members_(threads), former_(former) {}

  ~Crew() {
    stopping_ = true;
    for (Member& member : members_) {
      Wake(member);
      if (member.thread.joinable()) member.thread.join();
    }
  }

  // A fork copies no threads, and may leave the rest in any state.
  bool is_inherited() const { return fork_depth_ != ForkDepth(); }

  // Generations must not wrap around, which takes years of constant use.
  bool is_worn_out() const {
    return job_.announcement.load().generation >> (Announcement::kGenerationBits - 1) != 0;
  }

  // Returns the measured cost, or nothing if the caller should do the work alone.
  std::optional<uint64_t> TryToRun(const Task& task, uint32_t members, uint64_t start) {
    if (caller_.is_present.exchange(true, std::memory_order_acquire)) return std::nullopt;
    std::optional<uint64_t> cost;
    if (IsWorthWaking(task.cost, start) || IsAwake(1)) {
      members = Start(members);
      cost = Lead(task, members, start);
    }
    caller_.is_present.store(false, std::memory_order_release);
    return cost;
  }

 private:
  struct Member {
    alignas(kFalseSharingBytes) Share share;
    alignas(kFalseSharingBytes) std::atomic<uint32_t> is_asleep = 0;
    std::atomic<int> core = -1;  // where it last took up a job
    std::thread thread;
  };

  // One cache line tells the workers all that they need.
  struct alignas(kFalseSharingBytes) Job {
    std::atomic<Announcement> announcement;
    std::atomic<uint64_t> time_before_sleep = kMinTimeBeforeSleep;
    uint64_t count = 0;
    Callback<uint64_t, uint64_t> work;
    FloatModes modes = {};
  };

  // Only the thread that has set `is_present` uses the other fields.
  struct alignas(kFalseSharingBytes) Caller {
    std::atomic<bool> is_present = false;
    uint32_t started = 1;  // members
    uint64_t generation = 0;
    uint64_t credit = 0;  // see IsWorthWaking
    uint64_t awake_until = 0;
  };

  bool IsAwake(uint32_t index) const {
    return index < caller_.started && members_[index].is_asleep == 0;
  }

  // Each job earns the workers 20 times its cost in which to stay awake. So they sleep unless a
  // twentieth of the program's time could be shared, and a lone short job does not wake them.
  bool IsWorthWaking(uint64_t cost, uint64_t now) {
    const uint64_t left = caller_.awake_until - std::min(now, caller_.awake_until);
    const uint64_t earned = 20 * std::min(cost, kMaxTimeBeforeSleep);
    caller_.credit = std::min(left + earned, kMaxTimeBeforeSleep);
    caller_.awake_until = now + caller_.credit;
    return caller_.credit >= kMaxTimeBeforeSleep / 2;
  }

  // Returns how many of the `wanted` members there are.
  uint32_t Start(uint32_t wanted) {
    uint32_t& started = caller_.started;
    try {
      for (; started < wanted; ++started) {
        const SignalBlock block;
        members_[started].thread = std::thread([this, index = started] { Serve(index); });
      }
      return wanted;
    } catch (const std::exception&) {
      return started;
    }
  }

  Announcement Announce(const Task& task, uint32_t members) {
    // Only shares of several chunks are stolen by all, which makes up for members that come late.
    const uint64_t fewest = IsAwake(members - 1) ? 1 : 2;
    const uint64_t chunks = std::min({std::max(task.cost / members / kMinChunkCost, fewest),
                                      task.count / members, Announcement::kMaxChunks});
    const Announcement job = {++caller_.generation, members, chunks};
    job_.time_before_sleep.store(std::max(caller_.credit, kMinTimeBeforeSleep),
                                 std::memory_order_relaxed);
    job_.count = task.count;
    job_.work = task.work;
    job_.modes.Save();
    job_.announcement = job;
    return job;
  }

  uint64_t Lead(const Task& task, uint32_t members, uint64_t start) {
    NoteCore(0);
    const Announcement job = Announce(task, members);
    if (WakeFollowers(0, job)) start = Now();
    const uint64_t own_chunks = RunChunks(job, 0, Share::End::kFront, /*is_worker=*/false);
    const uint64_t own_end = Now();
    Steal(job, 0);
    AwaitShares(job, task.on_wait);
    // The caller's share stands for all, unless the whole took longer even than that would.
    const uint64_t own_cost = own_chunks == 0 ? 0 : (own_end - start) * job.chunks / own_chunks;
    return std::max(own_cost * members, Now() - start);
  }

  void AwaitShares(Announcement job, Callback<uint64_t> on_wait) {
    constexpr std::chrono::nanoseconds kInterval = std::chrono::milliseconds(10);
    uint32_t finished = 0;
    const auto all_are_finished = [&] {
      while (finished < job.members && members_[finished].share.IsFinished(job)) ++finished;
      return finished == job.members;
    };
    if (SpinUntil(all_are_finished, kMaxTimeBeforeSleep / 4)) return;
    caller_sleeps_ = true;
    while (!is_inherited()) {
      std::unique_lock lock(mutex_);
      if (worker_is_done_.wait_for(lock, kInterval, all_are_finished)) break;
      lock.unlock();
      on_wait(kInterval.count());
    }
    caller_sleeps_ = false;
  }

  static bool Wake(Member& member) {
    if (member.is_asleep == 0) return false;
    member.is_asleep = 0;
    member.is_asleep.notify_one();
    return true;
  }

  // The members form a tree. Returns whether any child was asleep.
  bool WakeFollowers(uint32_t index, Announcement job) {
    const uint64_t first = (uint64_t{index} * kWakeFanOut) + 1;
    bool has_woken = false;
    for (uint64_t i = first; i < std::min<uint64_t>(first + kWakeFanOut, job.members); ++i) {
      has_woken |= Wake(members_[i]);
    }
    return has_woken;
  }

  // Waits for a job after `job` that has a share for this member. Returns false when the crew
  // stops.
  bool AwaitJob(uint32_t index, Announcement& job) {
    const uint64_t last = job.generation;
    const auto is_wanted = [&] {
      job = job_.announcement;
      return (job.generation != last && index < job.members) || stopping_;
    };
    std::atomic<uint32_t>& is_asleep = members_[index].is_asleep;
    while (!SpinUntil(is_wanted, job_.time_before_sleep.load(std::memory_order_relaxed))) {
      is_asleep = 1;
      if (!is_wanted()) is_asleep.wait(1);
      is_asleep = 0;
    }
    return !stopping_;
  }

  int NoteCore(uint32_t index) {
    const int core = CurrentCore();
    std::atomic<int>& noted = members_[index].core;
    if (noted.load(std::memory_order_relaxed) != core) noted.store(core, std::memory_order_relaxed);
    return core;
  }

  // The system may start or wake a thread on a core that another member uses, and then leave the
  // two there for many milliseconds while other cores are idle.
  void FindOwnCore(uint32_t index, Announcement job, uint64_t& last_move) {
    constexpr uint64_t kTimeBetweenMoves = 2'000'000;
    const int core = NoteCore(index);
    const auto core_of = [](const Member& member) { return member.core.load(); };
    const std::span earlier(members_.data(), index);
    if (std::ranges::find(earlier, core, core_of) == earlier.end()) return;
    if (Now() < last_move + kTimeBetweenMoves) return;
    std::array<int, 256> cores;
    const std::span others(members_.data(), std::min<size_t>(job.members, cores.size()));
    std::ranges::transform(others, cores.begin(), core_of);
    LeaveCores({cores.data(), others.size()});
    NoteCore(index);
    last_move = Now();
  }

  void Serve(uint32_t index) {
    NameThisThread("sw-worker");
    uint64_t last_move = 0;
    for (Announcement job; AwaitJob(index, job);) {
      WakeFollowers(index, job);
      FindOwnCore(index, job, last_move);
      RunChunks(job, index, Share::End::kFront, /*is_worker=*/true);
      // For short jobs only the caller looks at the other shares, as it must do anyway.
      if (job.chunks > 1) Steal(job, index);
      if (!caller_sleeps_) continue;
      const std::scoped_lock lock(mutex_);
      worker_is_done_.notify_one();
    }
  }

  void Steal(Announcement job, uint32_t thief) {
    for (uint32_t i = 1; i < job.members; ++i) {
      RunChunks(job, (thief + i) % job.members, Share::End::kBack, /*is_worker=*/thief != 0);
    }
  }

  // Runs chunks of one member's share until all are taken, and returns how many it ran.
  uint64_t RunChunks(Announcement job, uint32_t owner, Share::End end, bool is_worker) {
    Share& share = members_[owner].share;
    const uint64_t parts = uint64_t{job.members} * job.chunks;
    uint64_t taken = 0;
    while (const std::optional<uint64_t> chunk = share.Take(job, end)) {
      if (taken++ == 0 && is_worker) job_.modes.Apply();
      const uint64_t part = (uint64_t{owner} * job.chunks) + *chunk;
      const uint64_t first = StartOfPart(job_.count, part, parts);
      job_.work(first, StartOfPart(job_.count, part + 1, parts) - first);
      share.FinishChunk();
    }
    return taken;
  }

  Job job_;
  Caller caller_;
  std::vector<Member> members_;
  [[maybe_unused]] const Crew* former_;  // cannot be destroyed, so it is kept reachable
  const uint32_t fork_depth_ = ForkDepth();
  std::atomic<bool> stopping_ = false;
  std::atomic<bool> caller_sleeps_ = false;
  std::mutex mutex_;
  std::condition_variable worker_is_done_;
};

ThreadPool::~ThreadPool() {
  const Crew* crew = crew_;
  if (crew != nullptr && !crew->is_inherited()) delete crew;
}

ThreadPool::Crew& ThreadPool::CrewOfThisProcess() {
  Crew* crew = crew_;
  if (crew == nullptr || crew->is_inherited() || crew->is_worn_out()) {
    auto fresh = std::make_unique<Crew>(threads_, crew);
    if (crew_.compare_exchange_strong(crew, fresh.get())) crew = fresh.release();
  }
  return *crew;
}

uint64_t ThreadPool::RunTask(const Task& task) {
  // Powers of two let steps of about the same cost split their ranges at the same places.
  const uint64_t affordable = task.cost < kMinJobCost ? 1 : task.cost / kMinShareCost;
  const uint64_t members =
      std::min(task.count, affordable >= threads_ ? threads_ : std::bit_floor(affordable));
  const uint64_t start = Now();
  if (members > 1) {
    const std::optional<uint64_t> cost =
        CrewOfThisProcess().TryToRun(task, static_cast<uint32_t>(members), start);
    if (cost) return *cost;
  }
  task.work(0, task.count);
  return Now() - start;
}

}  // namespace sw::local
