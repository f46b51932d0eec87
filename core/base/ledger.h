// The ledger of objects and statuses, and of the references to them that the program owns. It tells
// a live handle from any other pointer without reading through it, and lists the leaks at exit.
//
// Call these only if MayValidate(). The ledger starts before the setting is fixed, so that a
// binding may look up the ops as it loads and still leave the choice to its user.
#pragma once

#include <cstddef>

#include "core/base/object.h"
#include "core/base/settings.h"

namespace sw::validation {

// Returns the name that it replaces.
const char* SetCurrentCall(const char* name) noexcept;

// Names the entry point that the thread is in, as the origin of what is made meanwhile.
class CallScope {
 public:
  explicit CallScope(const char* name) noexcept {
    if (MayValidate()) outer_ = SetCurrentCall(name);
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() {
    if (outer_ != nullptr) SetCurrentCall(outer_);
  }

 private:
  const char* outer_ = nullptr;
};

void* AllocateObject(size_t size);
// Keeps the address from new objects for a while, so that a stale handle is known as one.
void FreeObject(void* memory) noexcept;

// The program gets a reference.
void NoteGiven(const Object& object) noexcept;
// The program may use the handle for as long as the object lives.
void NoteLent(const Object& object) noexcept;

// Fails unless the program may use the handle.
void CheckArgument(const void* handle, const char* name);

// For the calls without a status. If it refuses, it logs why.
enum class Use : uint8_t { kAskKind, kRetain, kRelease };
bool Admit(const void* handle, Use use) noexcept;

void NoteStatus(const sw_status* status);
bool AdmitStatus(const sw_status* status, bool releases) noexcept;

}  // namespace sw::validation
