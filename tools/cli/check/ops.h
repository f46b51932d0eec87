// The parts of the table that has one check for each op.
#pragma once

#include <map>

#include "arrays.h"

namespace sw::cli {

using Checks = std::map<std::string, std::function<void(sw_device*)>>;

// Several workgroups, of which the last is not full.
constexpr int64_t kRows = 13;
constexpr int64_t kColumns = 79;
constexpr int64_t kCount = kRows * kColumns;

inline sw_dtype IndexType(sw_device* device) {
  return Supports(device, SW_INT64) ? SW_INT64 : SW_INT32;
}

void AddElementwiseChecks(Checks& checks);
void AddAlgorithmChecks(Checks& checks);
// For the other ops. Fails if there is no example of it.
void CheckExample(sw_device* device, const std::string& op);

}  // namespace sw::cli
