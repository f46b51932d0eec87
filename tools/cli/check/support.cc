#include "support.h"

#include <algorithm>
#include <cstring>

namespace sw::cli {

void Expect(bool condition, const std::string& complaint) {
  if (!condition) throw std::runtime_error(complaint);
}

void ExpectCode(sw_status* status, sw_code expected, const std::string& what) {
  const client::Failure failure(sw_status_code(status), sw_status_message(status));
  sw_status_release(status);
  Expect(failure.code() != SW_OK, Text(what, " succeeded; expected status ", expected));
  Expect(failure.code() == expected,
         Text(what, " gave status ", failure.code(), ", not ", expected, ": ", failure.what()));
}

void ExpectBytes(const Bytes& actual, const Bytes& expected, const std::string& what) {
  if (actual == expected) return;
  Expect(actual.size() == expected.size(), what + ": the size is wrong");
  const auto [found, wanted] = std::ranges::mismatch(actual, expected);
  Expect(false, Text(what, ": byte ", found - actual.begin(), " of ", actual.size(), " is ",
                     int{*found}, ", not ", int{*wanted}));
}

uint32_t Noise(uint64_t seed, uint64_t index) {
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const uint64_t mixed = ((seed << 32) + index + 1) * kGoldenRatio;
  return static_cast<uint32_t>(((mixed ^ (mixed >> 29)) * kGoldenRatio) >> 32);
}

Bytes RandomBytes(uint64_t size, uint64_t seed) {
  Bytes bytes(size);
  for (uint64_t i = 0; i < size; ++i) bytes[i] = static_cast<uint8_t>(Noise(seed, i));
  return bytes;
}

void CopyBytes(const Bytes& source, uint64_t source_offset, Bytes& target, uint64_t target_offset,
               uint64_t length) {
  std::memmove(&target.at(target_offset), &source.at(source_offset), length);
}

uint64_t AffordableBytes(sw_device* device, uint64_t wanted) {
  const int64_t most =
      std::min(Query(device, "max_allocation_bytes"), Query(device, "memory_bytes") / 8);
  return std::min(wanted, static_cast<uint64_t>(most));
}

void Synchronize(sw_device* device) { Check(sw_device_synchronize(device, SW_WAIT_FOREVER)); }

Buffer Allocate(sw_device* device, uint64_t size) {
  Buffer buffer;
  Check(sw_buffer_allocate(device, size, buffer.out()));
  return buffer;
}

Buffer Upload(sw_device* device, const Bytes& bytes) {
  Buffer buffer = Allocate(device, bytes.size());
  Check(sw_buffer_write(buffer, 0, bytes.data(), bytes.size()));
  Queue queue;
  Check(sw_queue_get_default(device, queue.out()));
  Check(sw_queue_synchronize(queue, SW_WAIT_FOREVER));
  return buffer;
}

Bytes Read(sw_buffer* buffer) {
  sw_buffer_info info{sizeof info};
  Check(sw_buffer_describe(buffer, &info));
  Bytes bytes(info.size);
  Check(sw_buffer_read(buffer, 0, bytes.data(), bytes.size()));
  return bytes;
}

}  // namespace sw::cli
