// Lets our C++ plugins report failures by throwing, without an exception reaching the core.
//
//   return Guard([&] { if (fd < 0) throw Error(SW_UNAVAILABLE, "cannot open the device"); });
#pragma once

#include <new>
#include <stdexcept>
#include <string>

#include "stridewise/plugin.h"

namespace sw::plugin {

// Each plugin sets its own copy in `initialize`.
inline const sw_plugin_host* host = nullptr;

class Error : public std::runtime_error {
 public:
  Error(sw_code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  sw_code code() const { return code_; }

 private:
  sw_code code_;
};

template <typename Body>
sw_status* Guard(const Body& body) noexcept {
  try {
    body();
    return nullptr;
  } catch (const Error& error) {
    return host->status_create(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    return host->status_create(SW_OUT_OF_MEMORY, "out of host memory");
  } catch (const std::exception& error) {
    return host->status_create(SW_INTERNAL, error.what());
  }
}

}  // namespace sw::plugin
