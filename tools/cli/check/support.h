// What the checks share: expectations, and buffers and queues in few words.
#pragma once

#include <cstdint>
#include <sstream>
#include <vector>

#include "../client.h"
#include "suite.h"

namespace sw::cli {

using client::Check;
using client::NewQueue;
using client::NewSemaphore;
using client::Query;

using Buffer = client::Owned<sw_buffer>;
using Queue = client::Owned<sw_queue>;
using Semaphore = client::Owned<sw_semaphore>;
using Bytes = std::vector<uint8_t>;

template <typename... Parts>
std::string Text(const Parts&... parts) {
  std::ostringstream text;
  text.precision(17);
  (text << ... << parts);
  return text.str();
}

void Expect(bool condition, const std::string& complaint);
// Releases the status.
void ExpectCode(sw_status* status, sw_code expected, const std::string& what);
void ExpectBytes(const Bytes& actual, const Bytes& expected, const std::string& what);

// Repeatable, and different for each seed.
uint32_t Noise(uint64_t seed, uint64_t index);
Bytes RandomBytes(uint64_t size, uint64_t seed);
// The host's version of sw_buffer_copy.
void CopyBytes(const Bytes& source, uint64_t source_offset, Bytes& target, uint64_t target_offset,
               uint64_t length);

// `wanted`, or less if the device could not hold a few buffers of that many bytes.
uint64_t AffordableBytes(sw_device* device, uint64_t wanted);

void Synchronize(sw_device* device);
Buffer Allocate(sw_device* device, uint64_t size);
// Waits until the bytes have arrived.
Buffer Upload(sw_device* device, const Bytes& bytes);
// Reads all of it, and waits for no more than that needs.
Bytes Read(sw_buffer* buffer);

// Holds back a queue's work while it lives, so that the driver gets that work all at once.
class Gate {
 public:
  explicit Gate(sw_queue* queue) { Check(sw_queue_wait(queue, semaphore_, 1)); }
  Gate(const Gate&) = delete;
  Gate& operator=(const Gate&) = delete;
  ~Gate() { sw_status_release(sw_semaphore_signal(semaphore_, 1)); }

 private:
  Semaphore semaphore_ = NewSemaphore();
};

}  // namespace sw::cli
