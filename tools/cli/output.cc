#include "output.h"

#include <unistd.h>

#include <array>
#include <charconv>
#include <cmath>
#include <iostream>
#include <nlohmann/json.hpp>

namespace sw::cli {
namespace {

template <typename Float>
std::string DigitsOf(Float value) {
  if (std::isnan(value)) return "nan";
  std::array<char, 32> digits{};
  std::string text(digits.data(),
                   std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::string Quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string Digits(double value) { return DigitsOf(value); }
std::string Digits(float value) { return DigitsOf(value); }

std::string Join(const std::vector<std::string>& items, const std::string& separator) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i) text.append(i > 0 ? separator : "").append(items[i]);
  return text;
}

std::string JsonArray(const std::vector<std::string>& items) { return "[" + Join(items) + "]"; }

JsonObject& JsonObject::Add(const std::string& key, const std::string& value) {
  members_.push_back(Quoted(key) + ": " + value);
  return *this;
}

bool HasTerminal() { return isatty(STDERR_FILENO) != 0; }

Progress::Progress(bool asked) : asked_(asked) {
  if (!asked && HasTerminal()) drawer_ = std::thread([this] { Draw(); });
}

void Progress::Step(const std::string& step) {
  if (asked_) std::cerr << step + "\n";
  const std::scoped_lock lock(mutex_);
  step_ = step;
}

void Progress::Finish() {
  if (!drawer_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    finished_ = true;
  }
  wake_.notify_one();
  drawer_.join();
}

void Progress::Draw() {
  constexpr const char* kClearLine = "\r\033[K";
  constexpr size_t kLongestStep = 68;  // A line that wraps cannot be cleared.
  std::unique_lock lock(mutex_);
  int seconds = 0;
  while (!wake_.wait_for(lock, std::chrono::seconds(1), [&] { return finished_; })) {
    std::cerr << kClearLine << '[' << ++seconds << " s] " << step_.substr(0, kLongestStep);
  }
  if (seconds > 0) std::cerr << kClearLine;
}

}  // namespace sw::cli
