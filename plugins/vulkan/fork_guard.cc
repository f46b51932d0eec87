#include "vulkan/fork_guard.h"

#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "common/findings.h"

#ifdef __GLIBC__
#include <unistd.h>
#endif

namespace sw::vulkan {

void GuardForkedChildren([[maybe_unused]] const PhysicalDevice& device) {
#ifdef __GLIBC__
  const char* vendor = device.QueryString("vendor");
  const bool is_nvidia = vendor != nullptr && std::string_view(vendor) == "NVIDIA";
  // The validation layer's exit handler hangs in a forked child.
  if (!is_nvidia && !plugin::validating) return;
  static const pid_t kParent = getpid();
  on_exit(
      [](int status, void* /*unused*/) {
        if (getpid() == kParent) return;
        std::fflush(nullptr);
        _exit(status);
      },
      nullptr);
#endif
}

}  // namespace sw::vulkan
