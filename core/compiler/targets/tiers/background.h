// The thread that makes machine code. It exists only while there is work.
//
// A fork waits for the job in progress, so the child inherits no lock that the job holds, whether
// LLVM's or a static object's. The child starts with no jobs. An exit waits for nothing, since
// neither LLVM nor the jobs use an object that it destroys.
#pragma once

#include <chrono>
#include <functional>

namespace sw::tiers {

struct Job {
  // It must not throw, nor lock a mutex that a fork locks too: the fork would wait for it for ever.
  std::function<void()> work;
  // Runs next, and may lock those.
  std::function<void()> report;
};

// An urgent job goes ahead of those that wait.
void RunInBackground(Job job, bool is_urgent);

// Waits until a job's end makes the condition hold, or for that long. Returns whether it holds.
bool AwaitBackground(const std::function<bool()>& condition, std::chrono::milliseconds limit);

}  // namespace sw::tiers
