// Pages of machine code. They are never writable and executable at once.
#pragma once

#include <cstddef>
#include <string_view>

namespace sw::machine {

class ExecutableMemory {
 public:
  // Holds a copy of the image. Fails if the system refuses, or if the process has its fill of code.
  explicit ExecutableMemory(std::string_view image);
  ExecutableMemory(const ExecutableMemory&) = delete;
  ExecutableMemory& operator=(const ExecutableMemory&) = delete;
  ~ExecutableMemory();

  void* start() const { return start_; }

 private:
  const size_t bytes_;
  void* start_;
};

}  // namespace sw::machine
