#include "core/compiler/codegen/offload/offer.h"

#include <algorithm>
#include <bit>

#include "absl/strings/match.h"
#include "core/base/log.h"
#include "core/base/status.h"
#include "core/base/timeline.h"
#include "core/compiler/graph/conversion.h"
#include "core/device/device.h"
#include "stridewise/offload.h"

namespace sw {
namespace {

// "lu" for "lu-v1".
std::string_view WithoutVersion(std::string_view name) { return name.substr(0, name.rfind("-v")); }

uint32_t FlagsOfSetting() {
  const bool is_always =
      absl::EqualsIgnoreCase(absl::NullSafeStringView(Setting("offload")), "always");
  return is_always ? SW_OFFLOAD_FLAG_ALWAYS : 0;
}

// The bytes from the first element to the end of the last.
NativeLaunch::Window WindowOf(const Tensor& x) {
  const uint64_t size = ItemSize(x.dtype);
  const int64_t last = ReachOf(x.shape(), x.layout.strides).highest;
  return {x.layout.offset * size, (last + 1) * size, 1, 1};
}

}  // namespace

// Plans share these through the device's cache, since a library may take long to prepare an op.
class Offer::Taken : public Cached {
 public:
  Taken(Ref<Executable> made, const sw_offload_answer& answer, const Device& device)
      : executable(std::move(made)),
        workspace_bytes(
            static_cast<int64_t>(std::min<uint64_t>(answer.workspace_bytes, INT64_MAX))),
        library(answer.library != nullptr ? answer.library : device.driver().name),
        device_(device) {}

  // A guess, which lets a cache keep a few hundred. A library may hold tables on the device.
  uint64_t bytes() const override { return 256 << 10; }
  const Device* trimmed_with() const override { return &device_; }

  const Ref<Executable> executable;
  const int64_t workspace_bytes;
  const char* const library;

 private:
  const Device& device_;
};

bool MayOffload(const DeviceTraits& device) {
  return device.owner != nullptr && device.owner->driver().offload_create != nullptr &&
         SwitchSetting("offload", true);
}

bool CanOffer(const Graph& graph, const Tensor& x) {
  return graph.storages()[x.storage].is_aligned &&
         std::ranges::all_of(x.layout.strides, [](int64_t stride) { return stride >= 0; });
}

void Offer::Read(const Tensor& x) {
  if (CanOffer(graph_, x)) return Add(x, SW_ACCESS_READ);
  // The copy does not repeat what is broadcast.
  Tensor once = x;
  for (size_t axis = 0; axis < x.layout.rank(); ++axis) {
    if (x.layout.strides[axis] == 0) once.layout.shape[axis] = 1;
  }
  const Tensor copy = Copy(once, DenseLike(once.layout), SW_ACCESS_READ);
  NoteExtraPass(copy);
  tensors_.back().tensor.layout = Broadcast(copy.layout, x.shape());
}

Tensor Offer::Copy(const Tensor& x, Layout dense_layout, uint32_t access) {
  return tensors_.emplace_back(Use{graph_.Temporary(x.dtype, std::move(dense_layout)), access, x})
      .tensor;
}

Tensor Offer::Result(DType dtype, Layout dense_layout) {
  Add(graph_.Temporary(dtype, std::move(dense_layout)), SW_ACCESS_WRITE);
  return tensors_.back().tensor;
}

uint64_t Offer::AlignmentOf(const Tensor& x) const {
  const uint64_t of_storage =
      graph_.storages()[x.storage].is_vector_aligned ? 16 : ItemSize(PartOf(x.dtype));
  return uint64_t{1} << std::countr_zero(of_storage | WindowOf(x).offset);
}

std::string Offer::Key(uint32_t flags) const {
  std::string key = absl::StrCat("offload ", name_, " ", flags, " ", extra_bytes_);
  for (const Use& use : tensors_) {
    const Tensor& x = use.tensor;
    absl::StrAppend(&key, " ", Name(x.dtype), ToString(x.shape()), ToString(x.layout.strides),
                    use.access, " ", AlignmentOf(x));
  }
  return key + ";" + parameters_;
}

Ref<Offer::Taken> Offer::Ask(uint32_t flags) const {
  Device& device = *graph_.device().owner;
  std::vector<sw_offload_tensor> tensors;
  std::vector<const sw_offload_tensor*> pointers;
  tensors.reserve(tensors_.size());
  pointers.reserve(tensors_.size());
  for (const Use& use : tensors_) {
    const Layout& layout = use.tensor.layout;
    tensors.push_back({sizeof(sw_offload_tensor), static_cast<sw_dtype>(use.tensor.dtype),
                       use.access, static_cast<uint32_t>(layout.rank()), layout.shape.data(),
                       layout.strides.data(), AlignmentOf(use.tensor)});
    pointers.push_back(&tensors.back());
  }
  std::vector<uint64_t> aligned((parameters_.size() + 7) / 8);
  std::ranges::copy(parameters_, reinterpret_cast<char*>(aligned.data()));
  const sw_offload_request request = {.struct_size = sizeof request,
                                      .flags = flags,
                                      .name = name_,
                                      .parameters = aligned.empty() ? nullptr : aligned.data(),
                                      .tensors = pointers.data(),
                                      .tensor_count = pointers.size(),
                                      .extra_bytes = extra_bytes_};
  sw_offload_answer answer = {.struct_size = sizeof answer};
  const timeline::Span span(
      {.category = "offer", .name = WithoutVersion(name_), .device = device.name()});
  try {
    ThrowIfFailed(device.driver().offload_create(device.Handle(), &request, &answer),
                  device.name());
  } catch (const Error& error) {
    if (error.code() != SW_UNSUPPORTED && error.code() != SW_OUT_OF_MEMORY) throw;
    Dump("declined", [&] { return absl::StrCat(name_, ": ", error.what(), "\n"); });
    return {};
  }
  if (answer.executable == nullptr) return {};
  return MakeRef<Taken>(MakeRef<Executable>(device, answer.executable), answer, device);
}

// A call must not run out of memory where the core's kernels would have had plenty.
bool Offer::CanAfford(int64_t workspace_bytes) const {
  const DeviceTraits& device = graph_.device();
  int64_t bytes = 0;
  for (const Use& use : tensors_) bytes += static_cast<int64_t>(WindowOf(use.tensor).length);
  return workspace_bytes <= device.max_allocation_bytes &&
         (workspace_bytes <= device.memory_bytes / 64 || workspace_bytes / 8 <= bytes);
}

bool Offer::IsTaken() {
  const uint32_t flags = FlagsOfSetting();
  const std::string key = Key(flags);
  Cache& cache = graph_.device().owner->kernels();
  Ref<Taken> taken = cache.Get<Taken>(key);
  if (!taken) {
    taken = Ask(flags);
    if (!taken) return false;
    cache.Insert(key, taken);
  }
  if (!CanAfford(taken->workspace_bytes)) return false;
  if (taken->workspace_bytes > 0)
    Result(DType::kUint8, Layout::RowMajor(Dims{taken->workspace_bytes}));
  label_ = absl::StrCat(WithoutVersion(name_), " by ", taken->library);
  load_ = [executable = taken->executable](Device&) { return executable; };
  return true;
}

// It is launched as a native kernel is: whole, on exactly its tensors, and never from a recording.
Dispatch Offer::MakeDispatch() const {
  Dispatch dispatch{.name = label_, .load = load_, .group_count = 1, .cost = cost_};
  NativeLaunch launch{.workgroup_count = {1, 1, 1}, .workgroup_size = {1, 1, 1}};
  for (const Use& use : tensors_) {
    dispatch.bindings.push_back({use.tensor.storage, use.access});
    launch.windows.push_back(WindowOf(use.tensor));
  }
  dispatch.native = std::make_shared<const NativeLaunch>(std::move(launch));
  if (!constant_) return dispatch;
  const auto* later = std::get_if<RuntimeFloat>(&*constant_);
  dispatch.constants = {later != nullptr ? 0 : std::bit_cast<uint64_t>(ToDouble(*constant_))};
  if (later != nullptr) dispatch.floats = {{*later, DType::kFloat64, 0}};
  return dispatch;
}

void Offer::AddToGraph() const {
  Routine routine{
      .make = [dispatch = MakeDispatch()](std::span<const Storage>) { return dispatch; }};
  for (const auto& [tensor, access, source] : tensors_) {
    if (source) graph_.Assign(tensor.WithLayout({source->shape(), tensor.layout.strides}), *source);
    if ((access & SW_ACCESS_READ) != 0) routine.reads.push_back(tensor);
    if ((access & SW_ACCESS_WRITE) != 0) routine.writes.push_back(tensor);
  }
  graph_.Add(std::move(routine));
}

}  // namespace sw
