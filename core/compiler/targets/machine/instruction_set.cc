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
    return InstructionSet{
        .name = "AVX-512",
        .vector_bytes = 64,
        .vector_registers = 32,
        .masks_words = true,
        .is_avx512 = true,
        .attributes = absl::StrCat(R"("target-cpu"="x86-64-v4" "target-features"=")", byte_shuffles,
                                   R"(" "prefer-vector-width"="512")")};
  }
  if ((sets & HWY_AVX2) != 0) {
    return InstructionSet{
        .name = "AVX2",
        .vector_bytes = 32,
        .vector_registers = 16,
        .masks_words = true,
        .is_avx512 = false,
        .attributes = R"("target-cpu"="x86-64-v3" "target-features"="+fast-gather")"};
  }
#elif defined(__aarch64__)
  if ((hwy::SupportedTargets() & HWY_TARGETS & HWY_ALL_NEON) != 0) {
    return InstructionSet{.name = "NEON",
                          .vector_bytes = 16,
                          .vector_registers = 32,
                          .masks_words = false,
                          .is_avx512 = false,
                          .attributes = R"("target-cpu"="generic" "target-features"="+neon")"};
  }
#endif
  return std::nullopt;
}

}  // namespace sw::machine
