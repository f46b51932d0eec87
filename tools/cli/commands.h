// The subcommands of `stridewise`.
#pragma once

#include <chrono>
#include <map>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "stridewise/base.h"

namespace sw::cli {

struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

// The properties of a device that are strings.
std::map<std::string, std::string> TextProperties(sw_device* device);

// False if there is no device at all.
bool ListDevices(std::ostream& out);

struct CheckOptions {
  std::string driver;             // "driver" for all of its devices, or "driver:index"
  std::vector<std::string> only;  // how the names of the checks to run begin; empty for all
  std::chrono::seconds timeout;   // for each check
};

// False if a check failed. No driver may have been loaded before.
bool CheckDriver(std::ostream& out, const CheckOptions& options);

}  // namespace sw::cli
