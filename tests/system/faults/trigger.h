// Picks which of a series of events, on any threads, are to fail.
#pragma once

#include <atomic>
#include <cstdint>

namespace stridewise::test {

class Trigger {
 public:
  // Fails the event with that number, counted from 0; with `lasts`, all later ones too.
  void Arm(int64_t number, bool lasts) {
    seen_ = 0;
    number_ = number;
    lasts_ = lasts;
    is_armed_ = true;
  }
  void Disarm() { is_armed_ = false; }

  // Notes an event.
  bool Fires() {
    if (!is_armed_) return false;
    const int64_t number = seen_++;
    return number == number_ || (lasts_ && number > number_);
  }

  int64_t seen() const { return seen_; }
  bool has_fired() const { return seen_ > number_; }

 private:
  std::atomic<bool> is_armed_ = false;
  std::atomic<bool> lasts_ = false;
  std::atomic<int64_t> number_ = 0;
  std::atomic<int64_t> seen_ = 0;
};

}  // namespace stridewise::test
