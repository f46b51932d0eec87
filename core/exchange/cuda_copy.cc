#include "core/exchange/cuda_copy.h"

#include <map>

#include "core/base/platform.h"
#include "core/base/timeline.h"
#include "core/device/device.h"
#include "core/exchange/cuda_mapping.h"
#include "stridewise/view.h"

namespace sw::cuda {
namespace {

// Copies `count` words of `width` bytes into a row, from wherever the axes say that they lie. It is
// the kernel's one argument.
struct GatherPlan {
  struct Axis {
    int64_t extent;
    int64_t stride;  // in bytes
  };

  Address source;
  Address target;
  uint64_t count;
  uint32_t width;
  uint32_t rank;
  std::array<Axis, SW_MAX_RANK + 1> axes;  // innermost first; the first is a run without gaps
};
static_assert(sizeof(GatherPlan) == 560);

// CUDA's own copies take few strides, and are slow for short runs. A sparse view's whole span could
// be far larger than the view.
constexpr const char* kGatherPtx = R"(
.version 6.0
.target sm_50
.address_size 64
.visible .entry gather(.param .align 8 .b8 plan[560]) {
  .reg .pred %is;
  .reg .b32 %block, %threads, %thread, %width, %rank, %left, %word;
  .reg .b64 %source, %target, %count, %index, %axis, %rest, %outer, %extent, %stride, %from, %to;
  .reg .b64 %low, %high;

  ld.param.u64 %source, [plan];
  ld.param.u64 %target, [plan+8];
  ld.param.u64 %count, [plan+16];
  ld.param.u32 %width, [plan+24];
  ld.param.u32 %rank, [plan+28];
  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  cvt.u64.u32 %index, %thread;
  mad.wide.u32 %index, %block, %threads, %index;
  setp.ge.u64 %is, %index, %count;
  @%is ret;

  mov.u64 %from, %source;
  mov.u64 %rest, %index;
  mov.u64 %axis, plan;
  mov.u32 %left, %rank;
next_axis:
  ld.param.u64 %extent, [%axis+32];
  ld.param.u64 %stride, [%axis+40];
  div.u64 %outer, %rest, %extent;
  mul.lo.u64 %low, %outer, %extent;
  sub.u64 %low, %rest, %low;
  mad.lo.u64 %from, %low, %stride, %from;
  mov.u64 %rest, %outer;
  add.u64 %axis, %axis, 16;
  sub.u32 %left, %left, 1;
  setp.ne.u32 %is, %left, 0;
  @%is bra next_axis;

  cvt.u64.u32 %to, %width;
  mad.lo.u64 %to, %index, %to, %target;
  setp.eq.u32 %is, %width, 1;
  @%is ld.global.u8 %word, [%from];
  @%is st.global.u8 [%to], %word;
  setp.eq.u32 %is, %width, 2;
  @%is ld.global.u16 %word, [%from];
  @%is st.global.u16 [%to], %word;
  setp.eq.u32 %is, %width, 4;
  @%is ld.global.u32 %word, [%from];
  @%is st.global.u32 [%to], %word;
  setp.eq.u32 %is, %width, 8;
  @%is ld.global.u64 %low, [%from];
  @%is st.global.u64 [%to], %low;
  setp.eq.u32 %is, %width, 16;
  @%is ld.global.v2.u64 {%low, %high}, [%from];
  @%is st.global.v2.u64 [%to], {%low, %high};
  ret;
}
)";

// Needs the GPU's context to be current. Threads that race may each load a module.
void* GatherKernel(const Gpu& gpu) {
  static std::mutex& mutex = NewForkSafeMutex();
  static auto* const kernels = new std::map<const Gpu*, void*>();
  std::unique_lock lock(mutex);
  if (const auto found = kernels->find(&gpu); found != kernels->end()) return found->second;
  lock.unlock();
  void* module = nullptr;
  void* kernel = nullptr;
  SW_CUDA_CALL(cuModuleLoadData, &module, kGatherPtx);
  SW_CUDA_CALL(cuModuleGetFunction, &kernel, module, "gather");
  lock.lock();
  kernels->emplace(&gpu, kernel);
  return kernel;
}

// In words of one byte, with as few axes as will do.
GatherPlan PlanBytes(const Layout& source, Address first, const View& target) {
  const int64_t item_size = ItemSize(target.dtype());
  GatherPlan plan{.source = first,
                  .target = Mapping::Of(target.buffer().allocation()).address(),
                  .count = target.span_length(),
                  .width = 1,
                  .rank = 1,
                  .axes = {{{item_size, 1}}}};
  const Dims order = MemoryOrder(target.layout());
  for (size_t i = order.size(); i-- > 0;) {
    const int64_t extent = source.shape[order[i]];
    if (extent == 1) continue;
    const int64_t stride = source.strides[order[i]] * item_size;
    GatherPlan::Axis& inner = plan.axes[plan.rank - 1];
    if (stride == inner.extent * inner.stride) {
      inner.extent *= extent;
    } else {
      plan.axes[plan.rank++] = {extent, stride};
    }
  }
  return plan;
}

void WidenWords(GatherPlan& plan) {
  constexpr uint64_t kWidest = 16;
  uint64_t bits = kWidest | plan.source | plan.axes[0].extent;
  for (uint32_t i = 1; i < plan.rank; ++i) bits |= plan.axes[i].stride;
  plan.width = static_cast<uint32_t>(bits & -bits);
  plan.count /= plan.width;
  plan.axes[0] = {plan.axes[0].extent / plan.width, plan.width};
}

void StartCopy(const Gpu& gpu, GatherPlan plan) {
  if (plan.rank == 1) {
    SW_CUDA_CALL(cuMemcpyDtoDAsync, plan.target, plan.source, plan.count, nullptr);
    return;
  }
  WidenWords(plan);
  constexpr unsigned kThreads = 256;
  const auto blocks = static_cast<unsigned>((plan.count + kThreads - 1) / kThreads);
  void* argument = &plan;
  SW_CUDA_CALL(cuLaunchKernel, GatherKernel(gpu), blocks, 1, 1, kThreads, 1, 1, 0, nullptr,
               &argument, nullptr);
}

}  // namespace

Ref<View> CopyIn(Device& device, DType dtype, const Layout& layout, Address first) {
  Ref<View> target = View::Allocate(device, dtype, DenseLike(layout));
  if (layout.count() == 0) return target;
  const timeline::Span span({.category = "transfer",
                             .name = "from CUDA",
                             .device = device.name(),
                             .bytes = target->span_length()});
  target->buffer().allocation().WaitForHost(SW_ACCESS_WRITE);
  Gpu& gpu = *Gpu::Of(device);
  const GatherPlan plan = PlanBytes(layout, first, *target);
  const InContext context(gpu);
  Check(gpu.Synchronize(), "cuCtxSynchronize");
  StartCopy(gpu, plan);
  Check(gpu.Synchronize(), "cuCtxSynchronize");
  return target;
}

}  // namespace sw::cuda
