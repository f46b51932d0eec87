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
void CheckData(const void* data, uint64_t size, const char* name);
void CheckFlags(uint32_t flags, uint32_t known);
void CheckStruct(const void* given, size_t size, size_t first_size, size_t known_size);

// Of any kind.
Object& GetObject(const void* handle, const char* name);
Object& GetObject(const void* handle, const char* name, sw_kind kind);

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

// Fills as much of a size-prefixed struct as the caller has, and zeroes what is newer than us.
template <typename Info>
void FillInfo(Info* out, Info info) {
  const uint32_t size = Required(out, "info").struct_size;
  constexpr uint32_t kLargest = 4096;
  if (size < sizeof info.struct_size || size > kLargest) {
    Fail(SW_INVALID_ARGUMENT, "struct_size is ", size, "; set it to the sizeof the struct");
  }
  info.struct_size = size;
  if (size == sizeof info) {
    *out = info;
    return;
  }
  std::memset(static_cast<void*>(out), 0, size);
  std::memcpy(out, &info, std::min<size_t>(size, sizeof info));
}

}  // namespace sw::abi
