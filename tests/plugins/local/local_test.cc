// The parts of the local drivers.

#include <gtest/gtest.h>
#include <pthread.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cfenv>
#include <chrono>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <thread>
#include <vector>

#include "common/status.h"
#include "local/cost_history.h"
#include "local/machine.h"
#include "local/memory.h"
#include "local/share.h"
#include "local/thread_pool.h"

// ThreadSanitizer otherwise ends a forked child that starts threads.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" SW_EXPORT const char* __tsan_default_options() { return "die_after_fork=0"; }

namespace sw::local {
namespace {

constexpr uint64_t kCostly = 1'000'000'000;

bool CoversOnce(ThreadPool& pool, uint64_t size, uint64_t cost) {
  std::vector<int> visits(size);
  pool.Run(size, cost, [&](uint64_t first, uint64_t count) {
    for (uint64_t i = first; i < first + count; ++i) ++visits.at(i);
  });
  return std::ranges::all_of(visits, [](int count) { return count == 1; });
}

// Whether all of the pool's threads work at once, each with the caller's rounding mode.
bool AllTakePart(ThreadPool& pool, int threads) {
  const int rounding = std::fegetround();
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  std::atomic<int> arrived = 0;
  std::atomic<int> met = 0;
  pool.Run(threads, kCostly, [&](uint64_t, uint64_t) {
    ++arrived;
    while (arrived < threads && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    if (arrived == threads && std::fegetround() == rounding) ++met;
  });
  return met == threads;
}

TEST(ThreadPool, CoversEachItemOnce) {
  for (const uint32_t threads : {1, 2, 7}) {
    ThreadPool pool(threads);
    for (const uint64_t size : {1, 2, 3, 8, 9, 1000, 4099}) {
      for (const uint64_t cost : {uint64_t{0}, uint64_t{35'000}, kCostly, ~uint64_t{0}}) {
        EXPECT_TRUE(CoversOnce(pool, size, cost)) << threads << " " << size << " " << cost;
      }
    }
  }
}

TEST(ThreadPool, CheapWorkIsOneCallOnTheCaller) {
  std::vector<std::thread::id> callers;
  ThreadPool(4).Run(1000, 100,
                    [&](uint64_t, uint64_t) { callers.push_back(std::this_thread::get_id()); });
  EXPECT_EQ(callers, std::vector{std::this_thread::get_id()});
}

TEST(ThreadPool, WakesWorkersThatSleepAndPassesOnTheRoundingMode) {
  ThreadPool pool(4);
  EXPECT_TRUE(AllTakePart(pool, 4));
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  std::fesetround(FE_UPWARD);
  EXPECT_TRUE(AllTakePart(pool, 4));
  std::fesetround(FE_TONEAREST);
}

// Each step reads what other threads wrote in the last, and the number of members keeps changing.
TEST(ThreadPool, OrdersAChainOfShortSteps) {
  constexpr uint64_t kSize = 97;
  constexpr uint64_t kSteps = 5000;
  ThreadPool pool(6);
  std::vector<uint64_t> from(kSize);
  std::vector<uint64_t> to(kSize);
  for (uint64_t step = 0; step < kSteps; ++step) {
    pool.Run(kSize, uint64_t{2000} << (step % 7), [&](uint64_t first, uint64_t count) {
      for (uint64_t i = first; i < first + count; ++i) to[i] = from[kSize - 1 - i] + 1;
    });
    from.swap(to);
  }
  EXPECT_EQ(from, std::vector(kSize, kSteps));
}

TEST(ThreadPool, ALoneShortJobWakesNoWorker) {
  std::mutex mutex;
  std::vector<std::thread::id> callers;
  ThreadPool(4).Run(1000, 20'000, [&](uint64_t, uint64_t) {
    const std::scoped_lock lock(mutex);
    callers.push_back(std::this_thread::get_id());
  });
  EXPECT_EQ(callers, std::vector{std::this_thread::get_id()});
}

TEST(ThreadPool, ReturnsAtLeastTheTimeThatPassed) {
  ThreadPool pool(2);
  for (const uint64_t cost : {uint64_t{0}, kCostly}) {
    const auto sleep = [](uint64_t, uint64_t) {
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    };
    EXPECT_GE(pool.Run(2, cost, sleep), 2'000'000);
  }
}

TEST(ThreadPool, TakesWorkFromSeveralThreads) {
  ThreadPool pool(3);
  std::array<std::jthread, 4> callers;
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int i = 0; i < 300; ++i) ASSERT_TRUE(CoversOnce(pool, 500 + i, kCostly));
    });
  }
}

TEST(ThreadPool, WorksInAChildForkedWhileItIsBusy) {
  ThreadPool pool(3);
  std::atomic<bool> busy = false;
  std::atomic<bool> forked = false;
  const std::jthread caller([&] {
    pool.Run(3, kCostly, [&](uint64_t, uint64_t) {
      busy = true;
      busy.notify_one();
      forked.wait(false);
    });
  });
  busy.wait(false);
  const pid_t child = fork();
  if (child == 0) _exit(AllTakePart(pool, 3) && CoversOnce(pool, 1000, kCostly) ? 0 : 1);
  forked = true;
  forked.notify_all();
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(ThreadPool, WorksAloneWhileNoThreadCanStart) {
  pthread_attr_t usual;
  pthread_attr_t impossible;
  ASSERT_EQ(pthread_getattr_default_np(&usual), 0);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, size_t{1} << 60);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  EXPECT_THROW(std::jthread([] {}), std::system_error);
  ThreadPool pool(3);
  EXPECT_TRUE(CoversOnce(pool, 1000, kCostly));
  pthread_setattr_default_np(&usual);
  EXPECT_TRUE(AllTakePart(pool, 3));
}

TEST(Share, GivesEachChunkOnceAndNoneToALateWorker) {
  const Announcement job = {.generation = 5, .members = 2, .chunks = 3};
  Share share;
  EXPECT_EQ(share.Take(job, Share::End::kFront), 0);
  EXPECT_EQ(share.Take(job, Share::End::kBack), 2);
  EXPECT_EQ(share.Take(job, Share::End::kFront), 1);
  EXPECT_EQ(share.Take(job, Share::End::kBack), std::nullopt);
  for (int chunk = 0; chunk < 3; ++chunk) {
    EXPECT_FALSE(share.IsFinished(job));
    share.FinishChunk();
  }
  EXPECT_TRUE(share.IsFinished(job));

  const Announcement next = {.generation = 9, .members = 2, .chunks = 3};
  EXPECT_FALSE(share.IsFinished(next));
  EXPECT_EQ(share.Take(next, Share::End::kFront), 0);
  EXPECT_EQ(share.Take(job, Share::End::kFront), std::nullopt);
}

TEST(CostHistory, FollowsMeasurementsForEachSizeButNotOutliers) {
  CostHistory history;
  EXPECT_EQ(history.Expect(40'000), 40'000);
  history.Record(40'000, 900'000);
  history.Record(40'000, 1000);
  EXPECT_NEAR(history.Expect(40'000), 1000, 2);
  EXPECT_NEAR(history.Expect(60'000), 1500, 3);
  EXPECT_EQ(history.Expect(400'000), 400'000);
  history.Record(40'000, 3'000'000);
  EXPECT_LT(history.Expect(40'000), 1200);
  for (int i = 0; i < 40; ++i) history.Record(40'000, 50'000);
  EXPECT_NEAR(history.Expect(40'000), 50'000, 2);
  history.Record(~uint64_t{0}, 1);
  EXPECT_EQ(history.Expect(~uint64_t{0}), ~uint64_t{0});
}

TEST(LeaveCores, KeepsTheThreadsAffinity) {
  cpu_set_t before;
  cpu_set_t after;
  ASSERT_EQ(sched_getaffinity(0, sizeof before, &before), 0);
  EXPECT_TRUE(CPU_ISSET(CurrentCore(), &before));
  LeaveCores(std::array{CurrentCore(), -1, CPU_SETSIZE});
  ASSERT_EQ(sched_getaffinity(0, sizeof after, &after), 0);
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
}

TEST(Allocation, IsAlignedAndWritable) {
  for (const size_t size : {1, 100, (2 << 20) - 1, 2 << 20, (5 << 20) + 3}) {
    const Allocation allocation(size);
    EXPECT_EQ(reinterpret_cast<uintptr_t>(allocation.data()) % 64, 0);
    std::memset(allocation.data(), 7, size);
    EXPECT_EQ(allocation.data()[size - 1], std::byte{7});
  }
}

TEST(Allocation, FailsWhenTooLarge) {
  EXPECT_THROW(Allocation{uint64_t{1} << 60}, plugin::Error);
  EXPECT_THROW(Allocation{~uint64_t{0}}, plugin::Error);
}

GroupLimits LimitsOf(const std::vector<std::pair<const char*, const char*>>& files) {
  const std::filesystem::path root = testing::TempDir() + "cgroup-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text;
  }
  const GroupLimits limits = ReadGroupLimits(root / "membership", root);
  std::filesystem::remove_all(root);
  return limits;
}

TEST(GroupLimits, Version2TakesTheTightestAncestor) {
  const GroupLimits limits = LimitsOf({{"membership", "0::/outer/inner\n"},
                                       {"outer/cpu.max", "150000 100000\n"},
                                       {"outer/memory.max", "max\n"},
                                       {"outer/inner/cpu.max", "max 100000\n"},
                                       {"outer/inner/memory.max", "4096\n"},
                                       {"memory.max", "8192\n"}});
  EXPECT_EQ(limits.cores, 1.5);
  EXPECT_EQ(limits.memory_bytes, 4096);
}

TEST(GroupLimits, Version1) {
  const GroupLimits limits = LimitsOf({{"membership", "4:memory:/hidden\n3:cpu,cpuacct:/\n"},
                                       {"cpu,cpuacct/cpu.cfs_quota_us", "300000\n"},
                                       {"cpu,cpuacct/cpu.cfs_period_us", "100000\n"},
                                       {"memory/memory.limit_in_bytes", "65536\n"}});
  EXPECT_EQ(limits.cores, 3);
  EXPECT_EQ(limits.memory_bytes, 65536);
}

TEST(GroupLimits, NoneWithoutGroups) {
  const GroupLimits limits = LimitsOf({});
  EXPECT_TRUE(std::isinf(limits.cores));
  EXPECT_TRUE(std::isinf(limits.memory_bytes));
}

}  // namespace
}  // namespace sw::local
