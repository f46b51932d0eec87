// CUDA works in the calling thread's current context. The plugin makes its own current only for a
// while, so that the application's stays as it was.
#pragma once

#include <utility>

#include "cuda/api.h"

namespace sw::cuda {

struct ContextRef {
  const Api& api;
  Context handle;
};

class InContext {
 public:
  explicit InContext(const ContextRef& context) : api_(context.api) {
    SW_CUDA_CALL(api_, cuCtxPushCurrent, context.handle);
  }
  InContext(const InContext&) = delete;
  InContext& operator=(const InContext&) = delete;
  ~InContext() {
    Context popped = nullptr;
    api_.cuCtxPopCurrent(&popped);
  }

 private:
  const Api& api_;
};

// For destructors, which can tell nobody of a failure. A context that is gone has taken its objects
// with it.
template <typename Body>
void TryInContext(const ContextRef& context, const Body& body) noexcept {
  if (context.api.cuCtxPushCurrent(context.handle) != kSuccess) return;
  body();
  Context popped = nullptr;
  context.api.cuCtxPopCurrent(&popped);
}

// A handle that is destroyed in its context, by that member of the Api. The context must outlast
// it.
template <typename Handle, Result (*Api::*kDestroy)(Handle)>
class Owned {
 public:
  explicit Owned(const ContextRef& context) : context_(&context) {}
  Owned(Owned&& other) noexcept
      : context_(other.context_), handle_(std::exchange(other.handle_, {})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_ != Handle{}) TryInContext(*context_, [&] { (context_->api.*kDestroy)(handle_); });
  }

  Handle get() const { return handle_; }
  // For the call that creates it.
  Handle* out() { return &handle_; }

 private:
  const ContextRef* context_;
  Handle handle_{};
};

using OwnedEvent = Owned<Event, &Api::cuEventDestroy>;

// The context must be current.
inline OwnedEvent MakeEvent(const ContextRef& context, unsigned flags) {
  OwnedEvent event(context);
  SW_CUDA_CALL(context.api, cuEventCreate, event.out(), flags);
  return event;
}

}  // namespace sw::cuda
