// Semaphores and timeouts. The core builds them on a driver's completion counter, so these checks
// show whether that counter rises too early, or not at all.

#include <thread>

#include "support.h"

namespace sw::cli {
namespace {

constexpr uint64_t kBriefNs = 5'000'000;

// A copy that is large enough to be caught unfinished.
class PendingCopy {
 public:
  PendingCopy(sw_device* device, uint64_t seed)
      : expected_(RandomBytes(AffordableBytes(device, 2 << 20), seed)),
        source_(Upload(device, expected_)),
        target_(Upload(device, Bytes(expected_.size()))) {}

  void Start(sw_queue* queue) const {
    Check(sw_buffer_copy(queue, source_, 0, target_, 0, expected_.size()));
  }

  // Once the driver has said that the copy ended, this read does not wait for it.
  void Verify(const std::string& what) const { ExpectBytes(Read(target_), expected_, what); }

 private:
  Bytes expected_;
  Buffer source_;
  Buffer target_;
};

uint64_t ValueOf(sw_semaphore* semaphore) {
  uint64_t value = 0;
  Check(sw_semaphore_query(semaphore, &value));
  return value;
}

void SignalAfterWork(sw_device* device) {
  const Queue queue = NewQueue(device);
  const Semaphore done = NewSemaphore();
  for (uint64_t round = 1; round <= 3; ++round) {
    const PendingCopy copy(device, round);
    copy.Start(queue);
    Check(sw_queue_signal(queue, done, round));
    Check(sw_semaphore_wait(done, round, SW_WAIT_FOREVER));
    copy.Verify("a copy that was signalled as ended");
  }
}

void WaitBeforeSignal(sw_device* device) {
  const PendingCopy copy(device, 4);
  const Queue queue = NewQueue(device);
  const Semaphore semaphore = NewSemaphore();
  Check(sw_queue_wait(queue, semaphore, 2));
  copy.Start(queue);
  Check(sw_queue_signal(queue, semaphore, 3));

  Check(sw_semaphore_signal(semaphore, 1));
  sw_status* early = sw_semaphore_wait(semaphore, 3, kBriefNs);
  const uint64_t value = ValueOf(semaphore);
  Check(sw_semaphore_signal(semaphore, 2));
  ExpectCode(early, SW_TIMEOUT, "waiting for work that is held back");
  Expect(value == 1, Text("the semaphore rose to ", value, " while the work was held back"));

  Check(sw_semaphore_wait(semaphore, 3, SW_WAIT_FOREVER));
  copy.Verify("a copy that waited for the host");
}

// The queue that waits is given its work first.
void BetweenQueues(sw_device* device) {
  const PendingCopy first(device, 5);
  const PendingCopy second(device, 6);
  const Queue producer = NewQueue(device);
  const Queue consumer = NewQueue(device);
  const Semaphore semaphore = NewSemaphore();
  Check(sw_queue_wait(consumer, semaphore, 1));
  second.Start(consumer);
  Check(sw_queue_signal(consumer, semaphore, 2));
  first.Start(producer);
  Check(sw_queue_signal(producer, semaphore, 1));
  Check(sw_semaphore_wait(semaphore, 2, SW_WAIT_FOREVER));
  first.Verify("the copy of the queue that signalled");
  second.Verify("the copy of the queue that waited");
}

void Timeouts(sw_device* device) {
  const PendingCopy copy(device, 7);
  const Queue queue = NewQueue(device);
  {
    const Gate gate(queue);
    copy.Start(queue);
    for (const uint64_t timeout : {uint64_t{0}, kBriefNs}) {
      ExpectCode(sw_queue_synchronize(queue, timeout), SW_TIMEOUT, "waiting for a held queue");
      ExpectCode(sw_device_synchronize(device, timeout), SW_TIMEOUT, "waiting for its device");
    }
  }
  // A driver that adds this to the time of day must not overflow.
  Check(sw_queue_synchronize(queue, INT64_MAX / 2));
  copy.Verify("a copy after waits that timed out");
}

// Work must end even if nobody ever blocks on it, and a timeout must not count as its end.
void Polling(sw_device* device) {
  const PendingCopy copy(device, 8);
  const Queue queue = NewQueue(device);
  copy.Start(queue);
  while (sw_status* status = sw_queue_synchronize(queue, 0)) {
    ExpectCode(status, SW_TIMEOUT, "polling");
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  copy.Verify("a copy that a poll reported as ended");
}

}  // namespace

void AddSemaphoreChecks(Suite& suite) {
  suite.insert(suite.end(), {{"semaphores.signal_after_work", SignalAfterWork},
                             {"semaphores.wait_before_signal", WaitBeforeSignal},
                             {"semaphores.between_queues", BetweenQueues},
                             {"semaphores.timeouts", Timeouts},
                             {"semaphores.polling", Polling}});
}

}  // namespace sw::cli
