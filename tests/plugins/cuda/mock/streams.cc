// The mock's streams and events.

#include <chrono>

#include "tests/plugins/cuda/mock/state.h"

namespace mock {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kNotReady = 600;

}  // namespace

struct Event : Object {
  WorkId work = 0;
  std::shared_ptr<Clock::time_point> time;  // null without timing
};

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's, or in its manner.

MOCK_EXPORT int mock_run_pending() {
  return Call(__func__, [] { FinishAll(nullptr); });
}

MOCK_EXPORT int cuStreamCreate(Stream** stream, unsigned flags) {
  return Call(__func__, [&] {
    Require(flags <= 1, "the flags are unknown");
    *stream = Create<Stream>();
    (*stream)->is_blocking = flags == 0;
    if (flags == 0) Current().blocking.insert(*stream);
  });
}

MOCK_EXPORT int cuStreamDestroy_v2(Stream* stream) {
  return Call(__func__, [&] {
    Current().blocking.erase(stream);
    Destroy(stream);
  });
}

MOCK_EXPORT int cuStreamGetCtx(Stream* stream, Context** context) {
  return Call(__func__, [&] {
    const bool is_default = reinterpret_cast<uintptr_t>(stream) <= 2;
    *context = is_default ? &Current() : TheState().objects.at(stream)->context;
  });
}

MOCK_EXPORT int cuStreamSynchronize(Stream* stream) {
  return Call(__func__, [&] {
    Finish({StreamOf(stream).last});
    FailIfSet(Current().sticky_result);
  });
}

MOCK_EXPORT int cuStreamWaitEvent(Stream* stream, Event* event, unsigned flags) {
  return Call(__func__, [&] {
    Require(flags == 0, "the flags are unknown");
    Enqueue(StreamOf(stream), {.after = {Use(event).work}});
  });
}

MOCK_EXPORT int cuEventCreate(Event** event, unsigned flags) {
  return Call(__func__, [&] {
    Require(flags == 0 || flags == 2, "the flags are unknown");
    *event = Create<Event>();
    if (flags == 0) (*event)->time = std::make_shared<Clock::time_point>();
  });
}

MOCK_EXPORT int cuEventDestroy_v2(Event* event) {
  return Call(__func__, [&] { Destroy(event); });
}

MOCK_EXPORT int cuEventRecord(Event* event, Stream* stream) {
  return Call(__func__, [&] {
    const auto note_time = [time = Use(event).time] {
      if (time) *time = Clock::now();
    };
    event->work = Enqueue(StreamOf(stream), {.run = note_time});
  });
}

// A host that polls this often while nothing can end is waiting.
MOCK_EXPORT int cuEventQuery(Event* event) {
  constexpr int kMostPolls = 1000;
  static int polls = 0;
  return Call(__func__, [&] {
    if (TheState().pending.contains(Use(event).work)) {
      if (controls.is_paused != 0 && ++polls < kMostPolls) throw Failure(kNotReady);
      polls = 0;
      Finish({event->work});
    }
    FailIfSet(Current().sticky_result);
  });
}

MOCK_EXPORT int cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
  return Call(__func__, [&] {
    for (const Event* event : {start, end}) {
      Require(Use(event).time && event->work != 0, "an event has no time");
      if (TheState().pending.contains(event->work)) throw Failure(kNotReady);
    }
    *milliseconds = std::chrono::duration<float, std::milli>(*end->time - *start->time).count();
  });
}

// NOLINTEND(readability-identifier-naming)

}  // namespace mock
