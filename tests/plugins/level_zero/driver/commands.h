// Command lists.
#pragma once

#include "tests/plugins/level_zero/driver/engine.h"

namespace sw::test_driver {

struct CommandList : Object {
  std::shared_ptr<Context> context;
  uint32_t group = 0;
  bool can_launch = false;
  bool is_closed = false;
  std::vector<Command> commands;
};

}  // namespace sw::test_driver
