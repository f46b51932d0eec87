#include "vulkan/fork_guard.h"

#include <cstdlib>  // which also defines __GLIBC__

#if defined(__GLIBC__) && (defined(__x86_64__) || defined(__aarch64__))

#include <link.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <span>
#include <string_view>

namespace sw::vulkan {
namespace {

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses come from registers and program headers.

// Acts as the return instruction of a function whose code may no longer run. Any other fault
// happens again, with its default outcome.
void ReturnToCaller(int /*signal*/, siginfo_t* fault, void* context) {
  mcontext_t& machine = static_cast<ucontext_t*>(context)->uc_mcontext;
#ifdef __x86_64__
  auto& next_instruction = machine.gregs[REG_RIP];
#else
  auto& next_instruction = machine.pc;
#endif
  if (fault->si_code != SEGV_ACCERR ||
      fault->si_addr != reinterpret_cast<void*>(next_instruction)) {
    std::signal(SIGSEGV, SIG_DFL);
    return;
  }
#ifdef __x86_64__
  next_instruction = *reinterpret_cast<const greg_t*>(machine.gregs[REG_RSP]);
  machine.gregs[REG_RSP] += sizeof(greg_t);
#else
  next_instruction = machine.regs[30];
#endif
}

void CatchFaults() {
  struct sigaction action{};
  action.sa_sigaction = ReturnToCaller;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  sigaddset(&action.sa_mask, SIGSEGV);
  pthread_sigmask(SIG_UNBLOCK, &action.sa_mask, nullptr);
}

bool ExitsBadlyAfterFork(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  return file.starts_with("libnvidia-") || file.find("_nvidia.so") != std::string_view::npos ||
         file.starts_with("libVkLayer_khronos_validation");
}

int DisableIfHarmful(dl_phdr_info* library, size_t /*size*/, void* /*unused*/) {
  if (!ExitsBadlyAfterFork(library->dlpi_name)) return 0;
  CatchFaults();
  for (const auto& segment : std::span(library->dlpi_phdr, library->dlpi_phnum)) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_X) == 0) continue;
    const uintptr_t start = library->dlpi_addr + segment.p_vaddr;
    const uintptr_t lead = start % getpagesize();
    mprotect(reinterpret_cast<void*>(start - lead), lead + segment.p_memsz, PROT_READ);
  }
  return 0;
}

// NOLINTEND(performance-no-int-to-ptr)

}  // namespace

// Handlers run newest first, so this one comes before those that the vendor has registered.
void GuardForkedChildren() {
  static const pid_t kParent = getpid();
  std::atexit([] {
    if (getpid() != kParent) dl_iterate_phdr(DisableIfHarmful, nullptr);
  });
}

}  // namespace sw::vulkan

#else

void sw::vulkan::GuardForkedChildren() {}

#endif
