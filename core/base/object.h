// Intrusive reference counting, and the base of everything that the C interface has a handle for.
//
//   Ref<List> list = MakeRef<List>();
//   Ref<List> another = Ref<List>::Retain(list.get());
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "stridewise/base.h"

namespace sw {

class RefCounted {
 public:
  RefCounted() = default;
  RefCounted(const RefCounted&) = delete;
  RefCounted& operator=(const RefCounted&) = delete;
  virtual ~RefCounted() = default;

  void Retain() const { references_.fetch_add(1, std::memory_order_relaxed); }
  void Release() const {
    if (!ReleaseUnlessLast()) delete this;
  }
  // False if that was the last reference, and the caller must delete the object.
  bool ReleaseUnlessLast() const {
    // Nobody else can reach an object with one reference, which spares a locked instruction.
    return references_.load(std::memory_order_acquire) > 1 &&
           references_.fetch_sub(1, std::memory_order_acq_rel) > 1;
  }
  // Another thread may change this at any time, so it is only good for estimates.
  int64_t reference_count() const { return references_.load(std::memory_order_relaxed); }

 private:
  mutable std::atomic<int64_t> references_ = 1;
};

template <typename T>
class Ref {
 public:
  Ref() = default;
  Ref(const Ref& other) : Ref(Retain(other.pointer_)) {}
  Ref(Ref&& other) noexcept : pointer_(other.Detach()) {}
  template <typename Derived>
  Ref(Ref<Derived> other) : pointer_(other.Detach()) {}
  ~Ref() {
    if (pointer_ != nullptr) pointer_->Release();
  }
  Ref& operator=(Ref other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }

  static Ref Adopt(T* pointer) {
    Ref ref;
    ref.pointer_ = pointer;
    return ref;
  }
  static Ref Retain(T* pointer) {
    if (pointer != nullptr) pointer->Retain();
    return Adopt(pointer);
  }

  // Hands the reference to the caller.
  T* Detach() { return std::exchange(pointer_, nullptr); }

  T* get() const { return pointer_; }
  T* operator->() const { return pointer_; }
  T& operator*() const { return *pointer_; }
  explicit operator bool() const { return pointer_ != nullptr; }

 private:
  T* pointer_ = nullptr;
};

template <typename T, typename... Arguments>
Ref<T> MakeRef(Arguments&&... arguments) {
  return Ref<T>::Adopt(new T(std::forward<Arguments>(arguments)...));
}

// Each subclass names its kind in a constant kKind.
class Object : public RefCounted {
 public:
  // Out of line, so that validation can follow each object from its start to its end.
  static void* operator new(size_t size);
  static void operator delete(void* memory, size_t size);

  sw_kind kind() const { return kind_; }

  // Tells a handle from some other pointer that was passed by mistake.
  bool is_genuine() const { return signature_ == kSignature; }

  // For validation's list of leaks: what follows "a view" there, and whether it belongs on it.
  virtual std::string Details() const { return {}; }
  virtual bool lives_for_good() const { return false; }

 protected:
  explicit Object(sw_kind kind) : kind_(kind) {}

 private:
  static constexpr uint32_t kSignature = 0x5357'4F42;

  uint32_t signature_ = kSignature;
  sw_kind kind_;
};

// For messages: "a view", "an int64".
const char* DescribeKind(sw_kind kind);

// Between the core's objects and the opaque handles of the C interface.
template <typename Handle>
Handle* ToHandle(Object* object) {
  return reinterpret_cast<Handle*>(object);
}

inline Object* FromHandle(const void* handle) {
  return static_cast<Object*>(const_cast<void*>(handle));
}

}  // namespace sw
