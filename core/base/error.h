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

  // A fault is what finished work has found wrong with its data, as opposed to a failure to run.
  bool is_fault() const { return is_fault_; }
  Error AsFault() const {
    Error fault = *this;
    fault.is_fault_ = true;
    return fault;
  }

 private:
  sw_code code_;
  bool is_fault_ = false;
};

template <typename... Parts>
[[noreturn]] void Fail(sw_code code, const Parts&... parts) {
  throw Error(code, absl::StrCat(parts...));
}

}  // namespace sw
