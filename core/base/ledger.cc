#include "core/base/ledger.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>
#include <optional>
#include <unordered_map>

#include "core/base/error.h"
#include "core/base/findings.h"
#include "core/base/object.h"
#include "core/base/platform.h"
#include "core/base/status.h"

namespace sw::validation {
namespace {

constexpr size_t kQuarantined = 16384;
constexpr size_t kLeaksShown = 20;

struct Origin {
  const char* call;
  uint64_t serial;
  uint32_t fork_generation;
};

struct Entry {
  // Whether the program has given up a handle that it had no other right to.
  bool IsReleased() const { return is_destroyed || (was_given && owned == 0 && !is_lent); }

  Origin origin;
  int64_t owned = 0;            // references of the program's
  sw_kind kind = SW_KIND_NULL;  // until the program has seen it
  bool was_given = false;
  bool is_lent = false;
  bool lives_for_good = false;
  bool is_destroyed = false;
};

struct Ledger {
  std::unordered_map<const void*, Entry> objects;
  std::unordered_map<const sw_status*, Origin> statuses;
  std::array<void*, kQuarantined> quarantine;
  size_t destroyed = 0;
  uint64_t made = 0;
};

// Made as the library loads, so that a fork takes it after the devices' locks, as all others do.
std::mutex& mutex = NewForkSafeMutex();

thread_local const char* current_call = "a call";

// In static storage, whose pages cost nothing until they are used, and never destroyed.
Ledger& TheLedger() noexcept {
  alignas(Ledger) static std::byte storage[sizeof(Ledger)];
  static auto* const ledger = new (storage) Ledger;
  return *ledger;
}

// These three need the mutex.
Origin NewOrigin() { return {current_call, ++TheLedger().made, ForkGeneration()}; }

Entry* Find(const void* handle) {
  const auto found = TheLedger().objects.find(handle);
  return found == TheLedger().objects.end() ? nullptr : &found->second;
}

// A live handle that the program has without having been given it, such as a body's arguments.
void NoteIfBorrowed(Entry& entry, const void* handle) {
  if (entry.is_destroyed || entry.kind != SW_KIND_NULL) return;
  entry.kind = FromHandle(handle)->kind();
  entry.is_lent = true;
}

const char* KindName(const Entry& entry) {
  return entry.kind == SW_KIND_NULL ? "an object" : DescribeKind(entry.kind);
}

void LogRefusal(Use use, const std::optional<Entry>& entry) {
  constexpr std::array kCalls = {"sw_kind_of", "sw_retain", "sw_release"};
  const char* call = kCalls[static_cast<size_t>(use)];
  std::array<char, 256> text;
  if (!entry) {
    std::snprintf(text.data(), text.size(),
                  "%s: this is not a Stridewise handle, or one that was released long ago", call);
  } else {
    const char* fault = use != Use::kRelease ? "use after release of"
                        : entry->was_given   ? "double release of"
                                             : "release of a borrowed handle,";
    std::snprintf(text.data(), text.size(), "%s: %s %s that %s made", call, fault, KindName(*entry),
                  entry->origin.call);
  }
  LogFinding(text.data());
}

// Oldest first. What a forked child has inherited is its parent's to release.
std::map<uint64_t, std::string> FindLeaks() {
  std::map<uint64_t, std::string> leaks;
  const auto add = [&](const Origin& origin, const std::string& what) {
    if (origin.fork_generation != ForkGeneration()) return;
    leaks[origin.serial] = absl::StrCat("leak: ", what, ", which ", origin.call, " made");
  };
  const std::scoped_lock lock(mutex);
  for (const auto& [handle, entry] : TheLedger().objects) {
    if (entry.owned <= 0 || entry.lives_for_good) continue;
    const Object& object = *FromHandle(handle);
    add(entry.origin, DescribeKind(object.kind()) + object.Details());
  }
  for (const auto& [status, origin] : TheLedger().statuses) {
    add(origin, absl::StrCat("the status \"", MessageOf(*status), "\""));
  }
  return leaks;
}

// Unlike a static object's destructor, this runs after all of the program's exit handlers and
// destructors, whenever they were registered.
[[gnu::destructor]] void ReportLeaks() noexcept {
  if (!Validating() || !SwitchSetting("validate_leaks", true)) return;
  try {
    const std::map<uint64_t, std::string> leaks = FindLeaks();
    size_t shown = 0;
    for (const auto& [serial, message] : leaks) {
      if (shown++ < kLeaksShown) LogFinding(message);
    }
    if (shown > kLeaksShown) LogFinding(absl::StrCat("leak: and ", shown - kLeaksShown, " more"));
  } catch (const std::exception&) {
    LogFinding("there was no memory to list the leaks");
  }
}

}  // namespace

const char* SetCurrentCall(const char* name) noexcept { return std::exchange(current_call, name); }

void* AllocateObject(size_t size) {
  void* memory = ::operator new(size);
  try {
    const std::scoped_lock lock(mutex);
    TheLedger().objects.insert_or_assign(memory, Entry{NewOrigin()});
  } catch (...) {
    ::operator delete(memory);
    throw;
  }
  return memory;
}

void FreeObject(void* memory) noexcept {
  {
    const std::scoped_lock lock(mutex);
    Ledger& ledger = TheLedger();
    if (Entry* entry = Find(memory)) entry->is_destroyed = true;
    void*& place = ledger.quarantine[ledger.destroyed % kQuarantined];
    void* oldest = ledger.destroyed++ < kQuarantined ? nullptr : place;
    place = std::exchange(memory, oldest);
    ledger.objects.erase(oldest);
  }
  ::operator delete(memory);
}

void NoteGiven(const Object& object) noexcept {
  const bool looks_up_ops = std::string_view(current_call).starts_with("sw_op_");
  if (!looks_up_ops && !Validating()) return;
  const bool lives_for_good = object.lives_for_good();
  const std::scoped_lock lock(mutex);
  Entry* entry = Find(&object);
  if (entry == nullptr) return;
  ++entry->owned;
  entry->kind = object.kind();
  entry->was_given = true;
  entry->lives_for_good = lives_for_good;
  entry->is_lent = entry->is_lent || lives_for_good;
}

void NoteLent(const Object& object) noexcept {
  const std::scoped_lock lock(mutex);
  Entry* entry = Find(&object);
  if (entry == nullptr) return;
  entry->kind = object.kind();
  entry->is_lent = true;
}

void CheckArgument(const void* handle, const char* name) {
  std::unique_lock lock(mutex);
  Entry* found = Find(handle);
  if (found != nullptr && !found->IsReleased()) return NoteIfBorrowed(*found, handle);
  const std::optional<Entry> entry = found == nullptr ? std::nullopt : std::optional(*found);
  lock.unlock();
  if (!Validating()) return;
  if (!entry) {
    Fail(SW_WRONG_TYPE, "'", name, "' is not a Stridewise handle, or one released long ago");
  }
  Fail(SW_VALIDATION_FAILED, "use after release: '", name, "' is ", KindName(*entry), " that ",
       entry->origin.call, " made");
}

bool Admit(const void* handle, Use use) noexcept {
  std::unique_lock lock(mutex);
  Entry* found = Find(handle);
  if (found != nullptr && !found->IsReleased()) {
    NoteIfBorrowed(*found, handle);
    if (use == Use::kRetain) {
      found->lives_for_good = FromHandle(handle)->lives_for_good();
      ++found->owned;
    }
    if (use != Use::kRelease || found->owned > 0) {
      if (use == Use::kRelease) --found->owned;
      return true;
    }
  }
  const std::optional<Entry> entry = found == nullptr ? std::nullopt : std::optional(*found);
  lock.unlock();
  if (!Validating()) return true;
  // Asking whether a pointer is a handle at all is no bug.
  if (entry || use != Use::kAskKind) LogRefusal(use, entry);
  return false;
}

void NoteStatus(const sw_status* status) {
  const std::scoped_lock lock(mutex);
  TheLedger().statuses.insert_or_assign(status, NewOrigin());
}

bool AdmitStatus(const sw_status* status, bool releases) noexcept {
  {
    const std::scoped_lock lock(mutex);
    auto& statuses = TheLedger().statuses;
    if (releases ? statuses.erase(status) > 0 : statuses.contains(status)) return true;
  }
  if (!Validating()) return true;
  LogFinding(releases ? "double release of a status" : "use after release of a status");
  return false;
}

}  // namespace sw::validation
