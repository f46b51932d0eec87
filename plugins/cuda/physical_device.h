// What is known of a GPU before it starts, and the answers to the core's queries.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/adoption.h"
#include "cuda/api.h"

namespace sw::cuda {

struct Adoption {
  Context context;
  Stream stream;
  plugin::ApplicationLock lock;
};

class PhysicalDevice {
 public:
  PhysicalDevice(const Api& api, int ordinal, const std::optional<Adoption>& adoption = {});

  int ordinal() const { return ordinal_; }
  int handle() const { return handle_; }
  const std::optional<Adoption>& adoption() const { return adoption_; }
  // The stream that is in order with all of the device's queues: see the key dlpack_stream.
  Stream shared_stream() const;

  std::optional<int64_t> Query(std::string_view key) const;
  const char* QueryString(std::string_view key) const;

 private:
  int ordinal_;
  int handle_ = 0;
  std::optional<Adoption> adoption_;
  int capability_ = 0;
  std::string name_;
  std::string uuid_;
  std::string driver_version_;
  std::vector<std::pair<std::string_view, int64_t>> numbers_;
};

}  // namespace sw::cuda
