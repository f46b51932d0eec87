#include "abi/boundary.h"
#include "core/device/device.h"

using namespace sw;
using namespace sw::abi;

sw_status* sw_queue_create(sw_device* device, sw_queue** out_queue) {
  return Produce(out_queue, [&] { return Queue::Create(Get<Device>(device, "device")); });
}

sw_status* sw_queue_get_default(sw_device* device, sw_queue** out_queue) {
  return Produce(out_queue, [&] { return Queue::Default(Get<Device>(device, "device")); });
}

sw_status* sw_queue_synchronize(sw_queue* queue, uint64_t timeout_ns) {
  return Guard(
      [&] { Get<Queue>(queue, "queue").stream().Synchronize(Deadline::After(timeout_ns)); });
}

sw_status* sw_queue_wait(sw_queue* queue, sw_semaphore* semaphore, uint64_t value) {
  return Guard([&] {
    Get<Queue>(queue, "queue").stream().EnqueueWait(Get<Semaphore>(semaphore, "semaphore"), value);
  });
}

sw_status* sw_queue_signal(sw_queue* queue, sw_semaphore* semaphore, uint64_t value) {
  return Guard([&] {
    Get<Queue>(queue, "queue")
        .stream()
        .EnqueueSignal(Get<Semaphore>(semaphore, "semaphore"), value);
  });
}

sw_status* sw_semaphore_create(uint64_t value, sw_semaphore** out_semaphore) {
  return Produce(out_semaphore, [&] { return MakeRef<Semaphore>(value); });
}

sw_status* sw_semaphore_query(sw_semaphore* semaphore, uint64_t* out_value) {
  return Answer(out_value, [&] { return Get<Semaphore>(semaphore, "semaphore").value(); });
}

sw_status* sw_semaphore_signal(sw_semaphore* semaphore, uint64_t value) {
  return Guard([&] {
    auto& target = Get<Semaphore>(semaphore, "semaphore");
    target.CheckRises(value);
    target.Raise(value);
  });
}

sw_status* sw_semaphore_wait(sw_semaphore* semaphore, uint64_t value, uint64_t timeout_ns) {
  return Guard(
      [&] { Get<Semaphore>(semaphore, "semaphore").Wait(value, Deadline::After(timeout_ns)); });
}
