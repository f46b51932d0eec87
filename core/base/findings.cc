#include "core/base/findings.h"

#include <array>
#include <cstdio>
#include <utility>

#include "core/base/error.h"
#include "core/base/log.h"

namespace sw::validation {
namespace {

thread_local Findings* innermost = nullptr;

}  // namespace

void LogFinding(std::string_view message) noexcept {
  std::array<char, 1024> line;
  std::snprintf(line.data(), line.size(), "validation: %.*s", static_cast<int>(message.size()),
                message.data());
  Log(SW_LOG_ERROR, line.data());
}

bool Findings::AreCollected() { return innermost != nullptr; }

void Findings::Report(std::string message) noexcept {
  if (innermost == nullptr || !innermost->first_.empty()) return LogFinding(message);
  innermost->first_ = std::move(message);
}

void Findings::Begin() {
  outer_ = std::exchange(innermost, this);
  is_collecting_ = true;
}

void Findings::End() { innermost = outer_; }

void Findings::ThrowFirst() const { throw Error(SW_VALIDATION_FAILED, first_); }

}  // namespace sw::validation
