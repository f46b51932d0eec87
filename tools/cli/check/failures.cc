// A request that cannot be served must fail with the right code, and leave the device working.

#include "arrays.h"

namespace sw::cli {
namespace {

void ExpectWorking(sw_device* device) {
  ExpectValues(Call("add", {ToDevice(device, SW_FLOAT32, {1, 2, 3}), 0.5}), SW_FLOAT32,
               {1.5, 2.5, 3.5}, "a sum after the failure");
}

class Budget {
 public:
  Budget(sw_device* device, uint64_t bytes) : device_(device) {
    Check(sw_device_set_memory_budget(device, bytes));
  }
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget() { sw_status_release(sw_device_set_memory_budget(device_, 0)); }

 private:
  sw_device* device_;
};

// The stated limit itself reaches the driver, which may refuse it, but only for want of memory.
// Nothing touches the memory.
void LargestAllocation(sw_device* device) {
  const auto largest = static_cast<uint64_t>(Query(device, "max_allocation_bytes"));
  Buffer buffer;
  ExpectCode(sw_buffer_allocate(device, largest + 1, buffer.out()), SW_OUT_OF_MEMORY,
             "allocating more than max_allocation_bytes");
  Check(sw_device_trim(device));
  if (sw_status* status = sw_buffer_allocate(device, largest, buffer.out())) {
    ExpectCode(status, SW_OUT_OF_MEMORY, "allocating max_allocation_bytes");
  }
  buffer = {};
  Check(sw_device_trim(device));
  ExpectWorking(device);
}

void OverBudget(sw_device* device) {
  constexpr uint64_t kSize = 1 << 16;
  Check(sw_device_trim(device));
  const Budget budget(device, Query(device, "bytes_in_use") + (kSize * 3 / 2));
  const Bytes bytes = RandomBytes(kSize, 0);
  Buffer first = Upload(device, bytes);
  Buffer second;
  ExpectCode(sw_buffer_allocate(device, kSize, second.out()), SW_OUT_OF_MEMORY,
             "allocating past the budget");
  ExpectBytes(Read(first), bytes, "a buffer after a failed allocation");
  first = {};
  ExpectBytes(Read(Upload(device, bytes)), bytes, "a buffer that fits the budget again");
}

void BadRanges(sw_device* device) {
  const Bytes bytes = RandomBytes(64, 1);
  const Buffer buffer = Upload(device, bytes);
  const Buffer other = Upload(device, RandomBytes(64, 2));
  const uint32_t zero = 0;
  ExpectCode(sw_buffer_write(buffer, 61, &zero, 4), SW_OUT_OF_RANGE, "writing past the end");
  ExpectCode(sw_buffer_fill(nullptr, buffer, 4, 64, &zero, 4), SW_OUT_OF_RANGE,
             "filling past the end");
  ExpectCode(sw_buffer_copy(nullptr, other, 0, buffer, UINT64_MAX, 2), SW_OUT_OF_RANGE,
             "copying to an offset that wraps");
  Synchronize(device);
  ExpectBytes(Read(buffer), bytes, "a buffer after refused calls");
  ExpectWorking(device);
}

void MissingTypes(sw_device* device) {
  bool lacks_one = false;
  for (const sw_dtype dtype : {SW_INT8, SW_INT16, SW_INT64, SW_FLOAT64}) {
    if (Supports(device, dtype)) continue;
    lacks_one = true;
    const View x = ToDevice(device, dtype, {1, 2, 3});
    ExpectCode(sw_op_call("add", nullptr, ListOf({x, x}), nullptr, nullptr), SW_UNSUPPORTED,
               "adding " + NameOf(dtype));
    ExpectValues(x, dtype, {1, 2, 3}, "storing " + NameOf(dtype));
  }
  if (!lacks_one) throw Skipped("the device has every type");
  ExpectWorking(device);
}

}  // namespace

void AddFailureChecks(Suite& suite) {
  suite.insert(
      suite.end(),
      {{.name = "failures.largest_allocation", .run = LargestAllocation, .is_sparse = true},
       {"failures.over_budget", OverBudget},
       {"failures.bad_ranges", BadRanges},
       {"failures.missing_types", MissingTypes}});
}

}  // namespace sw::cli
