// The subcommands of `stridewise`.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "stridewise/base.h"

namespace sw::cli {

struct UsageError : std::runtime_error {
  using runtime_error::runtime_error;
};

// The flags that the subcommands share.
struct Style {
  bool json = false;
  bool progress = false;
};

// The properties of a device that are strings.
std::map<std::string, std::string> TextProperties(sw_device* device);

// False if there is no device at all.
bool ListDevices(std::ostream& out, const Style& style);

struct CheckOptions {
  std::string driver;             // "driver" for all of its devices, or "driver:index"
  std::vector<std::string> only;  // how the names of the checks to run begin; empty for all
  std::chrono::seconds timeout;   // for each check
  std::string ops_cache;          // a lasting kernel cache for the checks of ops; empty for none
};

// False if a check failed. No driver may have been loaded before.
bool CheckDriver(std::ostream& out, const CheckOptions& options, const Style& style);

struct RunOptions {
  std::string program;  // an op's name, or a saved program's or a kernel's file
  std::vector<std::string> arguments;
  std::string device;  // empty for the default
  std::string output;  // empty to print
  std::optional<uint64_t> max_expanded_bytes;

  // For a kernel.
  std::string entry;
  std::vector<int64_t> grid;
  std::vector<int64_t> workgroup;
  std::vector<size_t> results;  // positions among the arguments; empty for the new arrays
};

void RunProgram(std::ostream& out, const RunOptions& options, const Style& style);
// One op, or all if the name is empty.
void ListOps(std::ostream& out, const std::string& name, const Style& style);

struct BenchOptions {
  std::string device;    // empty for the default
  uint64_t bytes = 0;    // of each array; 0 to suit the device
  double seconds = 0.5;  // for each measurement
  std::string program;   // a saved program's file, to be timed in the place of the device
  std::vector<std::string> arguments;
};

void BenchDevice(std::ostream& out, const BenchOptions& options, const Style& style);
void BenchProgram(std::ostream& out, const BenchOptions& options, const Style& style);

}  // namespace sw::cli
