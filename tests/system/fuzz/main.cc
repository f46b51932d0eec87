// libFuzzer's entry points.
//
// usage: fuzzer --target=NAME CORPUS_FOLDER_OR_INPUT [LIBFUZZER_OPTION...]

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "tests/system/fuzz/targets.h"

namespace {

stridewise::fuzz::Target chosen;

}  // namespace

// NOLINTNEXTLINE(readability-non-const-parameter)
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  std::string names;
  for (const stridewise::fuzz::Target& target : stridewise::fuzz::AllTargets()) {
    if (*count > 2 && (*arguments)[1] == std::string("--target=") + target.name) chosen = target;
    names.append(" ").append(target.name);
  }
  if (chosen.run == nullptr) {
    std::cerr << "usage: fuzzer --target=NAME CORPUS\nThe targets are:" << names << "\n";
    std::exit(2);
  }
  const std::filesystem::path corpus = (*arguments)[2];
  if (!std::filesystem::is_directory(corpus)) return 0;
  int number = 0;
  for (const std::string& seed : chosen.seeds()) {
    std::ofstream(corpus / ("seed" + std::to_string(number++)), std::ios::binary) << seed;
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
