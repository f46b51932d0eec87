// Where the bugs that validation finds go: to the call that is under way if that collects them, and
// otherwise to the log.
//
//   Findings findings;
//   RunWorkThatMayReport();
//   findings.Throw();
#pragma once

#include <string>

#include "core/base/settings.h"

namespace sw::validation {

// Each such message of the log begins with "validation: ".
void LogFinding(std::string_view message) noexcept;

// Collects for its own thread while it lives.
class Findings {
 public:
  Findings() {
    if (MayValidate()) Begin();
  }
  Findings(const Findings&) = delete;
  Findings& operator=(const Findings&) = delete;
  ~Findings() {
    if (is_collecting_) End();
  }

  static bool AreCollected();
  // The first goes to the thread's innermost Findings, and any other to the log.
  static void Report(std::string message) noexcept;

  // Fails with SW_VALIDATION_FAILED if something has been reported.
  void Throw() const {
    if (!first_.empty()) ThrowFirst();
  }

 private:
  void Begin();
  void End();
  [[noreturn]] void ThrowFirst() const;

  bool is_collecting_ = false;
  Findings* outer_ = nullptr;
  std::string first_;
};

}  // namespace sw::validation
