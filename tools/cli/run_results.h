// Prints the results of `stridewise run`, as text or as JSON.
#pragma once

#include <ostream>

#include "calls.h"

namespace sw::cli {

// A view, a number, a bool or a dtype.
struct Result {
  std::string name;
  Owned<sw_list> list;
  int64_t index;
};

// Abridges a large array.
void PrintText(std::ostream& out, const std::vector<Result>& results);
std::string ToJson(const std::vector<Result>& results, bool with_elements);

}  // namespace sw::cli
