#include "core/compiler/targets/machine/instruction_set.h"

#include "absl/strings/str_cat.h"
#include "core/compiler/targets/host/instruction_sets.h"
#include "hwy/targets.h"

namespace sw::machine {

std::optional<InstructionSet> CurrentInstructionSet() {
#ifdef __x86_64__
  const int64_t sets = hwy::SupportedTargets() & HWY_TARGETS;
  if ((sets & HWY_AVX3) != 0) {
    const char* byte_shuffles = __builtin_cpu_supports("avx512vbmi") ? "+avx512vbmi" : "";
    return InstructionSet{"AVX-512", 64, 32, true,
                          absl::StrCat(R"("target-cpu"="x86-64-v4" "target-features"=")",
                                       byte_shuffles, R"(" "prefer-vector-width"="512")")};
  }
  if ((sets & HWY_AVX2) != 0) {
    return InstructionSet{"AVX2", 32, 16, false,
                          R"("target-cpu"="x86-64-v3" "target-features"="+fast-gather")"};
  }
#endif
  return std::nullopt;
}

}  // namespace sw::machine
