#include "core/base/object.h"

#include "core/base/ledger.h"
#include "core/base/settings.h"

namespace sw {

void* Object::operator new(size_t size) {
  return MayValidate() ? validation::AllocateObject(size) : ::operator new(size);
}

void Object::operator delete(void* memory, size_t /*size*/) {
  MayValidate() ? validation::FreeObject(memory) : ::operator delete(memory);
}

const char* DescribeKind(sw_kind kind) {
  switch (kind) {
    case SW_KIND_NULL: return "null";
    case SW_KIND_BOOL: return "a bool";
    case SW_KIND_INT64: return "an int64";
    case SW_KIND_UINT64: return "a uint64";
    case SW_KIND_FLOAT64: return "a float64";
    case SW_KIND_COMPLEX: return "a complex number";
    case SW_KIND_STRING: return "a string";
    case SW_KIND_DTYPE: return "a dtype";
    case SW_KIND_LIST: return "a list";
    case SW_KIND_DEVICE: return "a device";
    case SW_KIND_QUEUE: return "a queue";
    case SW_KIND_SEMAPHORE: return "a semaphore";
    case SW_KIND_BUFFER: return "a buffer";
    case SW_KIND_VIEW: return "a view";
    case SW_KIND_FUNCTION: return "a function";
    default: return "an unknown kind";
  }
}

}  // namespace sw
