// What a vendor's validation finds, on its way from a callback to a status.
//
// A finding belongs to the call of the plugin that is running on its thread. If there is none, or
// that call has done what it cannot take back, the finding is a stray: it goes to the log, and the
// next submission or wait fails with it.
#pragma once

#include <mutex>
#include <string>
#include <string_view>
#include <utility>

#include "common/status.h"

namespace sw::plugin {

// The setting "validate". Each plugin sets its own copy in `initialize`.
inline bool validating = false;

class Findings {
 public:
  // From any thread. Returns whether a call has taken it.
  static bool Report(const char* message) noexcept {
    try {
      if (of_call == nullptr) {
        Stray(message);
        return false;
      }
      Append(*of_call, message);
    } catch (const std::bad_alloc&) {
      host->log(SW_LOG_ERROR, message);
      return false;
    }
    return true;
  }

  // Call it before a step that cannot be taken back.
  static void ThrowOwn() {
    if (validating && of_call != nullptr) Throw(*of_call);
  }

  static void ThrowStrays() {
    if (!validating) return;
    const std::scoped_lock lock(TheStrays().mutex);
    Throw(TheStrays().text);
  }

  // As plugin::Guard, for a call that takes findings. A failure of its own keeps its code, if it
  // has a telling one, since the core acts on some of those.
  template <typename Body>
  static sw_status* Guard(const Body& body) noexcept {
    if (!validating) return plugin::Guard(body);
    std::string found;
    std::string* const outer = std::exchange(of_call, &found);
    sw_status* status = plugin::Guard([&] {
      try {
        body();
      } catch (const Error& error) {
        if (found.empty()) throw;
        throw Error(error.code() == SW_INTERNAL ? SW_VALIDATION_FAILED : error.code(),
                    error.what() + (": " + std::exchange(found, {})));
      }
    });
    of_call = outer;
    if (!found.empty()) Report(found.c_str());
    return status;
  }

 private:
  struct Strays {
    std::mutex mutex;
    std::string text;
  };

  // Never destroyed, since a vendor's library may report during exit.
  static Strays& TheStrays() {
    static auto* const strays = new Strays();
    return *strays;
  }

  // One bug often brings many messages, of which the first tell the most.
  static void Append(std::string& all, std::string_view message) {
    constexpr size_t kEnough = 4000;
    if (all.size() < kEnough) all.append(all.empty() ? "" : "\n").append(message);
  }

  static void Stray(const std::string& message) {
    host->log(SW_LOG_ERROR, ("validation: " + message).c_str());
    const std::scoped_lock lock(TheStrays().mutex);
    Append(TheStrays().text, message);
  }

  static void Throw(std::string& text) {
    if (!text.empty()) throw Error(SW_VALIDATION_FAILED, std::exchange(text, {}));
  }

  static inline thread_local std::string* of_call = nullptr;
};

}  // namespace sw::plugin
