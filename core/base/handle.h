// Between the core's objects and the opaque handles of the C interface.
#pragma once

#include "core/base/object.h"

namespace sw {

template <typename Handle>
Handle* ToHandle(Object* object) {
  return reinterpret_cast<Handle*>(object);
}

inline Object* FromHandle(const void* handle) {
  return static_cast<Object*>(const_cast<void*>(handle));
}

}  // namespace sw
