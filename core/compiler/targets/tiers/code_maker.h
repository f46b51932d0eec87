// Makes a kernel's machine code: from the cache on disk, or else through the companion library.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "core/compiler/targets/machine/machine_code.h"

namespace sw::tiers {

// What the setting "jit" asks for.
enum class Mode : uint8_t { kOff, kWhenHot, kAlways };
Mode CurrentMode();

// Why kernels can only be interpreted in this process. It is empty if they can be compiled.
std::string Obstacle();

// The name of the instruction set that kernels are compiled for, or "off: " and the reason.
std::string MachineCodeStatus();

// How many kernels have become machine code in this process.
int64_t MachineCodeCount();

struct Made {
  std::unique_ptr<const machine::MachineCode> code;
  std::string refusal;     // why there is none
  bool is_fault = false;   // whether that is a fault of ours or of LLVM's
  std::string assembly;    // for dumps
  bool is_loaded = false;  // from the cache on disk
};

// For the background thread alone. The cache is off if its folder is empty.
Made MakeMachineCode(const ir::Kernel& kernel, const machine::InstructionSet& set,
                     const std::filesystem::path& cache_folder);

}  // namespace sw::tiers
