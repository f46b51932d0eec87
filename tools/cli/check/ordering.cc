// Work must run in the order of its calls: within a batch, between batches and between queues.

#include "arrays.h"

namespace sw::cli {
namespace {

// Enough for a device to be still busy with one command when it could start the next.
int64_t Count(sw_device* device) {
  return static_cast<int64_t>(AffordableBytes(device, 256 << 10) / sizeof(int32_t));
}

// An array on the device and its expected contents. No step waits.
class Mirror {
 public:
  Mirror(sw_device* device, uint64_t seed)
      : expected_(RandomIntegers(Count(device), -999, 999, seed)),
        view_(ToDevice(device, SW_INT32, expected_)) {}

  // Sets this array to `source` minus its own values, with a dispatch.
  void SubtractFrom(const Mirror& source, sw_queue* queue) {
    Call("subtract", {source.view_, view_}, view_, queue);
    for (size_t i = 0; i < expected_.size(); ++i) expected_[i] = source.expected_[i] - expected_[i];
  }

  void CopyFrom(const Mirror& source, sw_queue* queue) {
    Check(
        sw_buffer_copy(queue, source.buffer(), 0, buffer(), 0, expected_.size() * sizeof(int32_t)));
    expected_ = source.expected_;
  }

  void Write(uint64_t seed) {
    expected_ = RandomIntegers(std::ssize(expected_), -999, 999, seed);
    const Bytes bytes = Encode(SW_INT32, expected_);
    Check(sw_buffer_write(buffer(), 0, bytes.data(), bytes.size()));
  }

  void Verify(const std::string& what) const {
    ExpectBytes(Read(buffer()), Encode(SW_INT32, expected_), what);
  }

 private:
  sw_buffer* buffer() const { return Describe(view_).buffer; }

  Values expected_;
  View view_;
};

// Dispatches and copies that each read, or overwrite, what the one before has used.
void Barriers(sw_device* device) {
  Mirror a(device, 1);
  Mirror b(device, 2);
  Mirror c(device, 3);
  const Queue queue = NewQueue(device);
  {
    const Gate gate(queue);
    for (int round = 0; round < 4; ++round) {
      a.SubtractFrom(b, queue);
      b.SubtractFrom(a, queue);
      c.CopyFrom(b, queue);
      b.CopyFrom(a, queue);
      a.SubtractFrom(c, queue);
    }
  }
  Synchronize(device);
  for (const Mirror* array : {&a, &b, &c}) array->Verify("a batch of dependent commands");
}

// A gate begins a new batch, so each has one command and needs no barrier. The outermost gate opens
// last, and so the driver gets them all together.
void Batches(sw_device* device) {
  Mirror a(device, 4);
  Mirror b(device, 5);
  const Queue queue = NewQueue(device);
  {
    const Gate all(queue);
    for (int round = 0; round < 12; ++round) {
      const Gate one(queue);
      round % 2 == 0 ? a.SubtractFrom(b, queue) : b.SubtractFrom(a, queue);
    }
  }
  Synchronize(device);
  for (const Mirror* array : {&a, &b}) array->Verify("a chain of dependent batches");
}

void WithHost(sw_device* device) {
  Mirror a(device, 6);
  Mirror b(device, 7);
  for (int round = 0; round < 4; ++round) {
    b.SubtractFrom(a, nullptr);
    a.Write(round);
    b.SubtractFrom(a, nullptr);
    b.Verify("a dispatch on each side of a write by the host");
  }
}

// The first queue is held back, so its work is late unless the second waits for it.
void AcrossQueues(sw_device* device) {
  Mirror a(device, 8);
  Mirror b(device, 9);
  const Queue first = NewQueue(device);
  const Queue second = NewQueue(device);
  {
    const Gate gate(first);
    for (int round = 0; round < 4; ++round) {
      a.SubtractFrom(b, first);
      b.SubtractFrom(a, second);
    }
  }
  for (const Mirror* array : {&b, &a}) array->Verify("work that alternates between two queues");
}

// Temporaries are released while their work is pending, and the pool hands their memory out again:
// to the same queue, to another, and to the host.
void RecycledMemory(sw_device* device) {
  constexpr int kRounds = 8;
  const int64_t count = Count(device);
  const Values x = RandomIntegers(count, -999, 999, 10);
  const View input = ToDevice(device, SW_FLOAT32, x);
  const std::vector<Queue> queues = {NewQueue(device), NewQueue(device)};
  const Bytes noise = RandomBytes(count * sizeof(float), 11);
  std::vector<View> results;
  Buffer written;
  {
    const Gate gate(queues[0]);
    for (int round = 0; round < kRounds; ++round) {
      sw_queue* queue = queues[round / 2 % 2];
      const View temporary = Call("add", {input, round + 0.5}, {}, queue);
      results.push_back(Call("add", {temporary, 0.5}, {}, queue));
    }
    written = Upload(device, noise);
  }
  for (int round = 0; round < kRounds; ++round) {
    ExpectValues(results[round], SW_FLOAT32,
                 Tabulate(count, [&](int64_t i) { return x[i] + round + 1; }),
                 "a result whose input was released");
  }
  ExpectBytes(Read(written), noise, "a buffer that was allocated while work was pending");
}

// More batches than the core lets be in flight, so a driver has to reuse its own resources.
void LongQueue(sw_device* device) {
  constexpr int kSteps = 5000;
  const View counter = ToDevice(device, SW_FLOAT32, {0, 1, 2});
  for (int step = 0; step < kSteps; ++step) Call("add", {counter, 1.0}, counter);
  ExpectValues(counter, SW_FLOAT32, {kSteps, kSteps + 1, kSteps + 2}, "counting in place");
}

}  // namespace

void AddOrderingChecks(Suite& suite) {
  suite.insert(suite.end(), {{"ordering.barriers", Barriers},
                             {"ordering.batches", Batches},
                             {"ordering.with_host", WithHost},
                             {"ordering.across_queues", AcrossQueues},
                             {"ordering.recycled_memory", RecycledMemory},
                             {"ordering.long_queue", LongQueue}});
}

}  // namespace sw::cli
