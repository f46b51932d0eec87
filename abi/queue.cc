#include "abi/boundary.h"
#include "core/base/interrupt.h"
#include "core/device/device.h"
#include "stridewise/interop.h"

using namespace sw;
using namespace sw::abi;

namespace {

sw_status* EnqueueNative(sw_queue* queue, uint32_t type, const sw_native_handle* semaphore,
                         uint64_t value) {
  return Guard([&] {
    Stream& stream = Get<Queue>(queue, "queue").stream();
    const sw_native_handle& handle = Required(semaphore, "semaphore");
    stream.EnqueueNative(type, RequiredText(handle.kind, "kind"), handle.value, value);
  });
}

}  // namespace

void sw_set_interrupt_check(sw_interrupt_check check, void* user_data) {
  // An interpreter removes its check as it ends, and perhaps makes no other call on that thread.
  WatchThisThreadForExit();
  SetInterruptCheck(check, user_data);
}

sw_status* sw_queue_create(sw_device* device, sw_queue** out_queue) {
  return Produce(out_queue, [&] { return Queue::Create(GetDeviceOrDefault(device)); });
}

sw_status* sw_queue_get_default(sw_device* device, sw_queue** out_queue) {
  return Produce(out_queue, [&] { return Queue::Default(GetDeviceOrDefault(device)); });
}

sw_status* sw_queue_synchronize(sw_queue* queue, uint64_t timeout_ns) {
  return Guard([&] {
    Stream& stream = Get<Queue>(queue, "queue").stream();
    stream.Synchronize(Deadline::After(timeout_ns));
    stream.device().memory().CheckGuards();
  });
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

sw_status* sw_queue_native_handle(sw_queue* queue, const char* kind, uint64_t* out_value) {
  return Answer(out_value, [&] {
    return Get<Queue>(queue, "queue").stream().NativeHandle(&Required(kind, "kind"));
  });
}

sw_status* sw_queue_wait_native(sw_queue* queue, const sw_native_handle* semaphore,
                                uint64_t value) {
  return EnqueueNative(queue, SW_COMMAND_WAIT, semaphore, value);
}

sw_status* sw_queue_signal_native(sw_queue* queue, const sw_native_handle* semaphore,
                                  uint64_t value) {
  return EnqueueNative(queue, SW_COMMAND_SIGNAL, semaphore, value);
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
