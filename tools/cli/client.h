// What the command and the tests add to the C++ wrapper.
#pragma once

#include <string>

#include "stridewise/stridewise.hpp"

namespace sw::client {

using stridewise::Check;
using Failure = stridewise::Error;
template <typename T>
using Owned = stridewise::Handle<T>;

inline int64_t SizeOf(const sw_list* list) {
  int64_t size = 0;
  Check(sw_list_size(list, &size));
  return size;
}

inline std::string StringAt(const sw_list* list, int64_t index) {
  const char* text = nullptr;
  Check(sw_list_get_string(list, index, &text));
  return text;
}

inline int64_t Query(sw_device* device, const char* name) {
  int64_t value = 0;
  Check(sw_device_query(device, name, &value));
  return value;
}

inline Owned<sw_queue> NewQueue(sw_device* device) {
  Owned<sw_queue> queue;
  Check(sw_queue_create(device, queue.out()));
  return queue;
}

inline Owned<sw_semaphore> NewSemaphore() {
  Owned<sw_semaphore> semaphore;
  Check(sw_semaphore_create(0, semaphore.out()));
  return semaphore;
}

}  // namespace sw::client
