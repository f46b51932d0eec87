// The checks of `stridewise check`. They reach a driver only through the public C interface.
//
// To point at the part of a driver that is wrong, a check waits for the device after each step,
// unless the order of those steps is what it checks.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "stridewise/stridewise.h"

namespace sw::cli {

struct Case {
  std::string name;  // "group.subject"
  // Passes by returning. It throws Skipped, or any std::exception to fail.
  std::function<void(sw_device*)> run;
  // The process exits afterwards, which must go well too. Later checks get a new one.
  bool ends_process = false;
  // Fills an empty kernel cache, in a process of its own. `run` then starts a new process, or is
  // skipped if the driver saved nothing.
  std::function<void(sw_device*)> warm_up = nullptr;
  // It allocates gigabytes and touches a few pages. Validation would fill them all, which may take
  // more memory than the host has, so it runs in a process without validation.
  bool is_sparse = false;
};

// The device says that it lacks what the check needs.
struct Skipped {
  std::string reason;
};

using Suite = std::vector<Case>;

void AddMemoryChecks(Suite& suite);
void AddOpChecks(Suite& suite);
void AddKernelChecks(Suite& suite);
void AddOrderingChecks(Suite& suite);
void AddSemaphoreChecks(Suite& suite);
void AddFailureChecks(Suite& suite);
void AddOptionalChecks(Suite& suite);
void AddOffloadChecks(Suite& suite);
void AddProcessChecks(Suite& suite);

}  // namespace sw::cli
