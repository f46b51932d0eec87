// Writes events in the JSON form of Chrome's trace event format.

#include "core/base/timeline.h"

#include <chrono>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "core/base/error.h"
#include "core/base/log.h"
#include "core/base/platform.h"
#include "core/base/settings.h"
#include "core/base/timeline_file.h"

namespace sw::timeline {
namespace {

std::string Quoted(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
      absl::StrAppend(&quoted, "\\u", absl::Hex(c, absl::kZeroPad4));
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

std::string Microseconds(int64_t nanoseconds) {
  return absl::StrCat(nanoseconds / 1000, ".", absl::Dec(nanoseconds % 1000, absl::kZeroPad3));
}

std::string Arguments(const Event& event) {
  std::string text;
  if (!event.device.empty()) absl::StrAppend(&text, R"(,"device":)", Quoted(event.device));
  if (event.bytes != 0) absl::StrAppend(&text, R"(,"bytes":)", event.bytes);
  if (event.batch != 0) absl::StrAppend(&text, R"(,"batch":)", event.batch);
  return text.erase(0, 1);
}

// The format has only threads, so tracks are numbered among them.
int NewThreadId() {
  static std::atomic<int> last = 0;
  return ++last;
}

// Readers keep microseconds in a double, which loses nanoseconds after a hundred days. Whole days
// let processes that run together agree on it, as a rule.
int64_t Origin() {
  constexpr int64_t kDay = std::chrono::nanoseconds(std::chrono::days(1)).count();
  static const int64_t origin = Now() / kDay * kDay;
  return origin;
}

class Writer {
 public:
  Writer(std::string_view pattern, bool is_child) : file_(pattern, is_child) {
    file_.Append(absl::StrCat(R"({"ph":"M","name":"process_name","pid":)", process_,
                              R"(,"tid":0,"args":{"name":)", Quoted(ProgramName()),
                              R"(,"origin_seconds":)", Origin() / 1'000'000'000, "}}"));
  }

  void Write(const Event& event, int64_t start, int64_t end, std::string_view track) {
    const int id = track.empty() ? ThisThread() : TakeLane(track, start, end);
    file_.Append(absl::StrCat(R"({"ph":"X","cat":)", Quoted(event.category), R"(,"name":)",
                              Quoted(event.name), R"(,"pid":)", process_, R"(,"tid":)", id,
                              R"(,"ts":)", Microseconds(start - Origin()), R"(,"dur":)",
                              Microseconds(end - start), R"(,"args":{)", Arguments(event), "}}"));
  }
  void Close() { file_.Close(); }

 private:
  struct Lane {
    int id;
    int64_t end;
  };

  int ThisThread() {
    thread_local const int id = NewThreadId();
    if (threads_.insert(id).second) NameTrack(id, absl::StrCat("thread ", ThreadId()));
    return id;
  }

  // Events of one track may not overlap, but threads that share a CPU's queue run side by side.
  int TakeLane(std::string_view track, int64_t start, int64_t end) {
    std::vector<Lane>& lanes = tracks_[std::string(track)];
    for (Lane& lane : lanes) {
      if (lane.end > start) continue;
      lane.end = end;
      return lane.id;
    }
    const int id = lanes.emplace_back(Lane{NewThreadId(), end}).id;
    const std::string name =
        lanes.size() == 1 ? std::string(track) : absl::StrCat(track, " (", lanes.size(), ")");
    NameTrack(id, name);
    return id;
  }

  void NameTrack(int id, std::string_view name) {
    file_.Append(absl::StrCat(R"({"ph":"M","name":"thread_name","pid":)", process_, R"(,"tid":)",
                              id, R"(,"args":{"name":)", Quoted(name), "}}"));
  }

  ArrayFile file_;
  const int64_t process_ = ProcessId();
  std::map<std::string, std::vector<Lane>> tracks_;
  std::set<int> threads_;
};

struct Target {
  std::string pattern;  // empty for none
  std::unique_ptr<Writer> writer;
  bool is_inherited = false;  // from the parent of a fork
};

struct State {
  Target& current() { return is_configured ? configured : environment; }

  std::mutex mutex;
  Target environment;  // stays open, so that returning to it loses nothing
  Target configured;
  bool is_configured = false;
};

// Made as the library loads, and never destroyed.
State* state = nullptr;

// Another thread may have been writing, so the child leaves the parent's writers as they are.
void StartOverInChild() {
  std::construct_at(&state->mutex);
  for (Target* target : {&state->environment, &state->configured}) {
    if (Writer* writer = target->writer.release()) writer->Close();
    target->is_inherited = true;
  }
}

// Claims the environment's file before a subprocess can.
bool Start() noexcept {
  try {
    Origin();  // Before any event.
    state = new State();
    OnFork({.in_child = StartOverInChild});
    const char* pattern = Setting("trace");
    if (pattern == nullptr || MeansOff(pattern)) return false;
    state->environment.pattern = pattern;
    is_on = true;
    state->environment.writer = std::make_unique<Writer>(pattern, false);
    return true;
  } catch (const std::exception&) {
    return false;  // The first event tries again, when the program may have a log callback.
  }
}

[[maybe_unused]] const bool kHasStarted = Start();

}  // namespace

void Configure(const char* path) {
  if (state == nullptr) throw std::bad_alloc();
  const std::scoped_lock lock(state->mutex);
  const bool is_configured = path != nullptr && path != state->environment.pattern;
  Target next{is_configured && !MeansOff(path) ? path : ""};
  if (!next.pattern.empty()) {
    if (next.pattern == state->configured.pattern) state->configured.writer.reset();
    next.writer = std::make_unique<Writer>(next.pattern, false);
  }
  state->configured = std::move(next);
  state->is_configured = is_configured;
  is_on = !state->current().pattern.empty();
}

int64_t Now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

void Record(const Event& event, int64_t start, int64_t end, std::string_view track) noexcept {
  if (!IsOn()) return;
  std::unique_lock lock(state->mutex);
  Target& target = state->current();
  if (target.pattern.empty()) return;
  try {
    if (!target.writer) {
      target.writer = std::make_unique<Writer>(target.pattern, target.is_inherited);
    }
    target.writer->Write(event, start, end, track);
  } catch (const std::exception& error) {
    target = {};
    is_on = false;
    lock.unlock();
    Log(SW_LOG_WARNING, error.what());
  }
}

}  // namespace sw::timeline
