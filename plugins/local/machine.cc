#include "local/machine.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <thread>

namespace sw::local {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

// A missing file, "max" and -1 all mean that there is no limit.
double ReadLimit(std::istream&& stream) {
  double value = 0;
  return stream >> value && value > 0 ? value : kUnlimited;
}

void Tighten(GroupLimits& limits, const std::string& folder) {
  for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
    limits.memory_bytes = std::min(limits.memory_bytes, ReadLimit(std::ifstream(folder + file)));
  }
  double quota = 0;
  double period = 0;
  if (!(std::ifstream(folder + "/cpu.max") >> quota >> period)) {
    std::ifstream(folder + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(folder + "/cpu.cfs_period_us") >> period;
  }
  if (quota > 0 && period > 0) limits.cores = std::min(limits.cores, quota / period);
}

uint32_t AllowedCores() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(std::thread::hardware_concurrency(), 1U);
}

}  // namespace

GroupLimits ReadGroupLimits(const std::string& membership_file, const std::string& mount) {
  GroupLimits limits = {kUnlimited, kUnlimited};
  std::ifstream lines(membership_file);
  // Each line is number:controllers:path. Version 2 names no controllers.
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    std::string root = mount;
    root.append("/").append(controllers);
    // The limits of every ancestor hold too, and a container may see only the root.
    while (true) {
      Tighten(limits, root + path);
      const size_t slash = path.rfind('/');
      if (slash == std::string::npos) break;
      path.resize(slash);
    }
  }
  return limits;
}

std::string ProcessorName() {
  std::ifstream lines("/proc/cpuinfo");
  for (std::string line; std::getline(lines, line);) {
    const size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

uint32_t UsableCores() {
  return static_cast<uint32_t>(
      std::min<double>(AllowedCores(), std::ceil(ReadGroupLimits().cores)));
}

#ifdef __linux__
void NameThisThread(const char* name) { pthread_setname_np(pthread_self(), name); }

int CurrentCore() { return sched_getcpu(); }

void LeaveCores(std::span<const int> cores) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  for (const int core : cores) {
    if (core >= 0 && core < CPU_SETSIZE) CPU_CLR(core, &others);
  }
  if (CPU_COUNT(&others) > 0 && sched_setaffinity(0, sizeof others, &others) == 0) {
    sched_setaffinity(0, sizeof allowed, &allowed);
  }
}
#else
int CurrentCore() { return -1; }

void LeaveCores(std::span<const int> /*cores*/) {}
#endif

uint64_t UsableMemory() {
  const double physical = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return static_cast<uint64_t>(std::min(physical, ReadGroupLimits().memory_bytes));
}

}  // namespace sw::local
