// The exception that carries a status through the core. The ABI layer turns it into an sw_status.
//
//   if (axis >= rank) Fail(SW_OUT_OF_RANGE, "axis ", axis, " is out of range for rank ", rank);
#pragma once

#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"
#include "stridewise/base.h"

namespace sw {

class Error : public std::runtime_error {
 public:
  Error(sw_code code, const std::string& message) : std::runtime_error(message), code_(code) {}
  sw_code code() const { return code_; }

 private:
  sw_code code_;
};

template <typename... Parts>
[[noreturn]] void Fail(sw_code code, const Parts&... parts) {
  throw Error(code, absl::StrCat(parts...));
}

}  // namespace sw
