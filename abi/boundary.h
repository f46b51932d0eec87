// What every entry point does: check and convert its arguments, and let no exception out.
//
//   sw_status* sw_list_create(sw_list** out_list) {
//     return Produce(out_list, [] { return MakeRef<List>(); });
//   }
#pragma once

#include <algorithm>
#include <cstring>

#include "core/base/error.h"
#include "core/base/ledger.h"
#include "core/base/object.h"
#include "core/base/status.h"
#include "core/device/exit.h"
#include "stridewise/stridewise.h"

namespace sw {
class Device;
}  // namespace sw

namespace sw::abi {

// Here and below, `call` is the entry point's name.
template <typename Body>
sw_status* Guard(const Body& body, const char* call = __builtin_FUNCTION()) noexcept {
  const validation::CallScope scope(call);
  try {
    body();
    return nullptr;
  } catch (...) {
    return DelayIfShutOut(StatusFromException());
  }
}

template <typename T>
T& Required(T* pointer, const char* name) {
  if (pointer == nullptr) Fail(SW_INVALID_ARGUMENT, "'", name, "' is null");
  return *pointer;
}

inline std::string_view RequiredText(const char* text, const char* name) {
  return &Required(text, name);
}

// Only memory of no bytes may be null.
inline void CheckData(const void* data, uint64_t size, const char* name) {
  if (size > 0) Required(static_cast<const std::byte*>(data), name);
}

inline void CheckFlags(uint32_t flags, uint32_t known) {
  if ((flags & ~known) != 0) Fail(SW_INVALID_ARGUMENT, "unknown flags ", flags & ~known);
}

void CheckStruct(const void* given, size_t size, size_t first_size, size_t known_size);

inline constexpr sw_kind kAnyKind = SW_KIND_NULL;

// The whole check of a handle, with validation's part and the messages.
Object& CheckObject(const void* handle, const char* name, sw_kind kind);

inline Object& GetObject(const void* handle, const char* name, sw_kind kind = kAnyKind) {
  Object* object = FromHandle(handle);
  const bool is_fine = !MayValidate() && object != nullptr && object->is_genuine() &&
                       (kind == kAnyKind || object->kind() == kind);
  return is_fine ? *object : CheckObject(handle, name, kind);
}

template <typename T>
T& Get(const void* handle, const char* name) {
  return static_cast<T&>(GetObject(handle, name, T::kKind));
}

template <typename T>
T* GetOptional(const void* handle, const char* name) {
  return handle == nullptr ? nullptr : &Get<T>(handle, name);
}

// NULL is the default device.
Device& GetDeviceOrDefault(const sw_device* device);

// Sets an output to what `make` returns, or to zero on failure.
template <typename T, typename Make>
sw_status* Answer(T* out, const Make& make, const char* call = __builtin_FUNCTION()) noexcept {
  const auto body = [&] {
    Required(out, "out") = {};
    *out = make();
  };
  return Guard(body, call);
}

// A reference that the caller must release.
template <typename Handle>
Handle* Give(Ref<Object> object) noexcept {
  if (MayValidate() && object) validation::NoteGiven(*object);
  return ToHandle<Handle>(object.Detach());
}

// A handle that the caller may use while the object lives, without a reference of their own.
template <typename Handle>
Handle* Lend(Object& object) noexcept {
  if (MayValidate()) validation::NoteLent(object);
  return ToHandle<Handle>(&object);
}

// As Answer, for a handle, which `make` returns as a Ref.
template <typename Handle, typename Make>
sw_status* Produce(Handle** out, const Make& make,
                   const char* call = __builtin_FUNCTION()) noexcept {
  return Answer(out, [&] { return Give<Handle>(make()); }, call);
}

// What a caller's struct holds, with zeros for the fields that it is too old for. A newer one will
// do, unless it uses a field that is unknown here. `first_size` is that of the first release.
template <typename Struct>
Struct ReadStruct(const Struct& given, size_t first_size) {
  CheckStruct(&given, given.struct_size, first_size, sizeof given);
  Struct known{};
  std::memcpy(&known, &given, std::min<size_t>(given.struct_size, sizeof known));
  known.struct_size = sizeof known;
  return known;
}

// Copies as much of a size-prefixed struct as the caller has, and zeroes what is newer than us.
void FillOtherSize(void* out, uint32_t size, const void* info, size_t known_size);

// Inlined, so that the fields go straight to the caller. A copy of a struct that has just been
// written field by field would stall.
template <typename Info>
[[gnu::always_inline]] inline void FillInfo(Info* out, Info info) {
  info.struct_size = Required(out, "info").struct_size;
  if (info.struct_size == sizeof info) {
    *out = info;
  } else {
    const Info copy = info;
    FillOtherSize(out, copy.struct_size, &copy, sizeof copy);
  }
}

}  // namespace sw::abi
