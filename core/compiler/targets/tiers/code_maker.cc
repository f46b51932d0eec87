#include "core/compiler/targets/tiers/code_maker.h"

#include <atomic>

#include "absl/strings/match.h"
#include "core/base/error.h"
#include "core/base/platform.h"
#include "core/base/settings.h"
#include "core/compiler/targets/machine/llvm/compiler.h"
#include "core/device/kernel_store.h"

namespace sw::tiers {
namespace {

// Once known, these stay for good. No lock guards them, since a fork may come at any time.
std::atomic<const std::string*> system_obstacle = nullptr;
std::atomic<const std::string*> library_failure = nullptr;

std::atomic<int64_t> machine_code_count = 0;

std::string Version() {
  return absl::StrCat(SW_VERSION_MAJOR, ".", SW_VERSION_MINOR, ".", SW_VERSION_PATCH);
}

std::filesystem::path CompanionFile() {
  return LibraryFolder() / absl::StrCat("stridewise-llvm", kLibrarySuffix);
}

const std::string& SetOnce(std::atomic<const std::string*>& place, std::string text) {
  auto fresh = std::make_unique<const std::string>(std::move(text));
  const std::string* earlier = nullptr;
  return place.compare_exchange_strong(earlier, fresh.get()) ? *fresh.release() : *earlier;
}

// The companion takes milliseconds to load, so this only looks for it.
std::string FindSystemObstacle() {
  if (std::error_code error; !std::filesystem::exists(CompanionFile(), error)) {
    return absl::StrCat(CompanionFile().string(), " is missing");
  }
  try {
    const machine::ExecutableMemory trial("?");
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

const machine::Compiler& LoadCompiler() {
  static const machine::Compiler* compiler = nullptr;
  if (compiler != nullptr) return *compiler;
  try {
    const auto* found =
        static_cast<const machine::Compiler*>(LoadSymbol(CompanionFile(), "sw_llvm_compiler"));
    if (found->version != Version()) {
      Fail(SW_UNAVAILABLE, CompanionFile().string(), " is of Stridewise ", found->version, ", not ",
           Version());
    }
    return *(compiler = found);
  } catch (const Error& error) {
    SetOnce(library_failure, error.what());
    throw;
  }
}

void Make(const ir::Kernel& kernel, const machine::InstructionSet& set,
          const std::filesystem::path& cache_folder, Made& made) {
  std::optional<machine::Module> module = machine::WriteModule(kernel, set);
  if (!module) Fail(SW_UNSUPPORTED, "the kernel is too long, or its barriers may diverge");
  made.assembly = module->assembly;
  std::optional<StoredKernel> stored;
  if (!cache_folder.empty()) {
    stored.emplace(cache_folder, absl::StrCat("machine code ", Version(), "\n", module->assembly));
  }
  std::string image = stored ? stored->Load() : "";
  made.is_loaded = !image.empty();
  if (!made.is_loaded) {
    if (!LoadCompiler().compile(module->assembly, image)) Fail(SW_INTERNAL, "LLVM failed: ", image);
    if (stored) stored->Save(image);
  }
  made.code = std::make_unique<const machine::MachineCode>(*module, image);
  ++machine_code_count;
}

}  // namespace

Mode CurrentMode() {
  const char* setting = Setting("jit");
  if (setting == nullptr) return Mode::kWhenHot;
  if (absl::EqualsIgnoreCase(setting, "always")) return Mode::kAlways;
  return MeansOff(setting) ? Mode::kOff : Mode::kWhenHot;
}

std::string Obstacle() {
  if (!machine::CurrentInstructionSet()) return "it needs a processor with AVX2 or NEON";
  if (const std::string* failure = library_failure) return *failure;
  const std::string* known = system_obstacle;
  return known != nullptr ? *known : SetOnce(system_obstacle, FindSystemObstacle());
}

std::string MachineCodeStatus() {
  const std::string obstacle =
      CurrentMode() == Mode::kOff ? "the setting 'jit' is off" : Obstacle();
  const std::optional<machine::InstructionSet> set = machine::CurrentInstructionSet();
  return set && obstacle.empty() ? set->name : "off: " + obstacle;
}

int64_t MachineCodeCount() { return machine_code_count; }

Made MakeMachineCode(const ir::Kernel& kernel, const machine::InstructionSet& set,
                     const std::filesystem::path& cache_folder) {
  Made made;
  try {
    Make(kernel, set, cache_folder, made);
  } catch (const Error& error) {
    made.refusal = error.what();
    made.is_fault = error.code() == SW_INTERNAL;
  }
  return made;
}

}  // namespace sw::tiers
