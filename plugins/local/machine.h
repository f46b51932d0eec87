// What this process may use of the machine, within its affinity mask and its control groups.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace sw::local {

std::string ProcessorName();
uint32_t UsableCores();
uint64_t UsableMemory();

// For debuggers and process lists, which take up to 15 characters.
void NameThisThread(const char* name);

// The core that this thread runs on, or -1 if the system does not tell.
int CurrentCore();
// Moves this thread to an allowed core that is not listed, if there is one. It stays free to run on
// all that it could before.
void LeaveCores(std::span<const int> cores);

// The tightest limits of a process's control groups, of version 1 or 2; infinite if there is none.
struct GroupLimits {
  double cores;
  double memory_bytes;
};
GroupLimits ReadGroupLimits(const std::string& membership_file = "/proc/self/cgroup",
                            const std::string& mount = "/sys/fs/cgroup");

}  // namespace sw::local
