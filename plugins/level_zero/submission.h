// What carries one batch through one command queue, and is then used again.
#pragma once

#include <span>

#include "level_zero/copy_kernels.h"
#include "level_zero/device.h"
#include "level_zero/timestamps.h"

namespace sw::level_zero {

using Batch = std::span<const sw_command* const>;

// The batch's end is told twice: by an event to other command queues, and by a fence to the host.
// Only the fence says that the device has let go of the command list.
class Submission {
 public:
  Submission(const Device& device, ze_command_queue_handle_t queue, uint32_t group,
             CopyKernels& copy_kernels);

  // Runs a batch after `previous`, if there is one, which must then stay as it is until this ends.
  // Nothing may still depend on this one's last batch.
  void Start(Batch batch, const Submission* previous, const Timestamps* timestamps = nullptr);
  // ZE_RESULT_NOT_READY if the batch outlasts the timeout. Several threads may wait at once.
  ze_result_t Wait(uint64_t timeout_ns) const;

 private:
  void Append(const sw_command& command);
  void AppendCopy(const sw_copy_command& copy);
  void AppendTimestamp(uint64_t* place);

  const Device& device_;
  const Api& api_;
  ze_command_queue_handle_t queue_;
  CopyKernels* copy_kernels_;  // null on a copy engine
  Owned<ze_event_pool_handle_t> event_pool_;
  Owned<ze_event_handle_t> event_;
  Owned<ze_fence_handle_t> fence_;
  Owned<ze_command_list_handle_t> list_;
};

}  // namespace sw::level_zero
