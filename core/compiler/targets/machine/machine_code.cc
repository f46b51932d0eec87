#include "core/compiler/targets/machine/machine_code.h"

#include <algorithm>

#include "core/compiler/targets/host/frame.h"
#include "hwy/cache_control.h"

namespace sw::machine {
namespace {

bool PollDispatch(const Environment& environment) noexcept {
  return host::PollFromKernel(*static_cast<const sw_host_dispatch*>(environment.poll_context));
}

}  // namespace

MachineCode::MachineCode(const Module& module, std::string_view image)
    : memory_(image),
      functions_(module.functions),
      frame_bytes_(module.frame_bytes),
      bypasses_cache_(module.bypasses_cache) {}

sw_code MachineCode::Run(const sw_host_dispatch& dispatch, uint64_t first, uint64_t count) const {
  std::byte* frame = host::ReserveFrame(frame_bytes_);
  if (frame == nullptr) return SW_OUT_OF_MEMORY;
  Environment environment{.bindings = dispatch.bindings,
                          .constants = dispatch.constants,
                          .functions = functions_.data(),
                          .poll = PollDispatch,
                          .poll_context = &dispatch};
  const auto entry = reinterpret_cast<EntryFunction>(memory_.start());
  const uint64_t width = dispatch.workgroup_count[0];
  const uint64_t height = dispatch.workgroup_count[1];
  bool goes_on = true;
  for (const uint64_t end = first + count; goes_on && first < end;) {
    const uint64_t row = first < width ? 0 : first / width;
    if (row != 0) {
      environment.group_id[0] = static_cast<int64_t>(row % height);
      environment.group_id[1] = static_cast<int64_t>(row / height);
    }
    const uint64_t start = row * width;
    const uint64_t stop = std::min(end, start + width);
    goes_on = entry(&environment, frame, static_cast<int64_t>(first - start),
                    static_cast<int64_t>(stop - start));
    first = stop;
  }
  // Non-temporal stores are not ordered with the release that publishes them, so they need a fence.
  if (bypasses_cache_) hwy::FlushStream();
  return goes_on ? SW_OK : SW_INTERRUPTED;
}

}  // namespace sw::machine
