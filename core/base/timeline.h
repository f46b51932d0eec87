// The timeline that the setting "trace" asks for. While it is off, a span costs one relaxed load.
//
//   const timeline::Span span({.category = "transfer", .name = "to host", .bytes = length});
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

namespace sw::timeline {

inline std::atomic<bool> is_on = false;
inline bool IsOn() { return is_on.load(std::memory_order_relaxed); }

// Finishes the configured file and begins another; changes nothing if that fails. Null returns to
// the environment's file, and an empty path stops the timeline.
void Configure(const char* path);

// Nanoseconds on the host's steady clock.
int64_t Now();

struct Event {
  std::string_view category;
  std::string_view name;
  // Each is left out if it is empty or 0.
  std::string_view device;
  uint64_t bytes = 0;
  uint64_t batch = 0;
};

// An empty track is the calling thread's.
void Record(const Event& event, int64_t start, int64_t end, std::string_view track = {}) noexcept;

// Records the time until its end on the thread's track. The event's texts must last as long.
class Span {
 public:
  Span() = default;
  explicit Span(const Event& event) { Begin(event); }
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (start_ != 0) Record(event_, start_, Now());
  }

  void Begin(const Event& event) {
    if (!IsOn()) return;
    event_ = event;
    start_ = Now();
  }
  // For what turns out otherwise than it began.
  void set_category(std::string_view category) { event_.category = category; }

 private:
  Event event_;
  int64_t start_ = 0;
};

}  // namespace sw::timeline
