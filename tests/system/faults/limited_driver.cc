// The driver "limited": the one that STRIDEWISE_TEST_WRAPPED names, with tiny limits.

#include <cstdlib>

#include "tests/system/faults/wrapper.h"

const sw_driver_table* SW_CALL sw_plugin_entry() {
  using stridewise::test::Wrapper;
  const Wrapper::Limits cramped = {{"max_workgroup_count", 3},
                                   {"max_workgroup_size", 24},
                                   {"max_local_memory_bytes", 1024},
                                   {"max_argument_bytes", 64},
                                   {"max_allocation_bytes", 1 << 20}};
  const Wrapper::Limits narrow = {
      {"max_workgroup_count", 5}, {"int8", 0}, {"int16", 0}, {"int64", 0}, {"float64", 0}};
  const Wrapper::Limits serial = {{"max_workgroup_size", 1}, {"max_local_memory_bytes", 64}};
  const Wrapper::Limits without_int64 = {{"int64", 0}};
  const Wrapper::Limits without_wide_atomics = {{"int64_atomics", 0}};
  const Wrapper::Limits without_float64 = {{"float64", 0}};
  const char* real = std::getenv("STRIDEWISE_TEST_WRAPPED");
  if (real == nullptr) return nullptr;
  static const auto* const wrapper =
      new Wrapper("limited", real,
                  {cramped, narrow, serial, without_int64, without_wide_atomics, without_float64});
  return &wrapper->table;
}
