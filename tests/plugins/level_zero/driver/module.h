// Modules, their build logs and native binaries, and kernels.
#pragma once

#include <optional>

#include "tests/plugins/level_zero/driver/objects.h"
#include "tests/plugins/level_zero/driver/program.h"

namespace sw::test_driver {

struct Module : Object {
  Module(std::vector<uint32_t> words, std::string_view binary, bool large_offsets)
      : code(std::move(words)), program(code, binary), has_large_offsets(large_offsets) {}

  std::vector<uint32_t> code;
  Program program;
  bool has_large_offsets;  // built for allocations over 4 GiB
  std::shared_ptr<Context> context;
};

struct Kernel : Object {
  std::shared_ptr<Module> module;
  std::vector<std::optional<uint64_t>> arguments;
  std::array<size_t, 3> group_size = {};
};

}  // namespace sw::test_driver
