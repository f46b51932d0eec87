#include "core/io/shared_tensors.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "core/function/transfers.h"
#include "core/io/formats.h"
#include "core/io/gaps.h"

namespace sw::io {
namespace {

// Arrays that are linked by a chain of overlaps, by their positions among all.
using Group = std::vector<size_t>;

// In the order of their first arrays, so that a file does not depend on addresses.
std::vector<Group> GroupByMemory(std::span<const Ref<View>> arrays) {
  Group order(arrays.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t i) {
    const Extent extent = arrays[i]->extent();
    return std::pair(reinterpret_cast<uintptr_t>(extent.space), extent.begin);
  });
  std::vector<Group> groups;
  size_t open = 0;  // the group that `covered` is of
  Extent covered;
  for (const size_t i : order) {
    const Extent extent = arrays[i]->extent();
    if (extent.Overlaps(covered)) {
      groups[open].push_back(i);
      covered.end = std::max(covered.end, extent.end);
      continue;
    }
    groups.push_back({i});
    if (extent.begin == extent.end) continue;
    open = groups.size() - 1;
    covered = extent;
  }
  for (Group& group : groups) std::ranges::sort(group);
  std::ranges::sort(groups);
  return groups;
}

uint64_t AddressOf(const View& view) { return view.buffer().ExtentOf(view.byte_offset(), 0).begin; }

int ItemSizeOf(const View* view) { return ItemSize(view->dtype()); }

// Writes row-major elements to their places along `axis` and the axes after it.
void Scatter(const std::byte*& source, std::byte* target, const Layout& layout, int item_size,
             size_t axis = 0) {
  const bool is_run = axis + 1 == layout.rank() && layout.strides[axis] == 1;
  if (axis == layout.rank() || is_run) {
    const int64_t size = item_size * (is_run ? layout.shape[axis] : 1);
    std::memcpy(target, std::exchange(source, source + size), size);
    return;
  }
  for (int64_t i = 0; i < layout.shape[axis]; ++i) {
    Scatter(source, target + (i * layout.strides[axis] * item_size), layout, item_size, axis + 1);
  }
}

// The tensor of one group, and where each of its arrays lies in that.
class GroupTensor {
 public:
  explicit GroupTensor(std::vector<View*> views) : views_(std::move(views)) {
    const View& widest = *std::ranges::max(views_, {}, ItemSizeOf);
    const auto has_its_dtype = [&](const View* view) { return view->dtype() == widest.dtype(); };
    const bool is_typed =
        std::ranges::all_of(views_, has_its_dtype) && SafetensorsHolds(widest.dtype());
    dtype_ = is_typed ? widest.dtype() : UnsignedOfBits(std::min(Bits(widest.dtype()), 64));
    Measure(widest);
    TryClosingGaps(ItemSizeOf(&widest));
  }

  const TensorPlace& place(size_t i) const { return places_[i]; }

  Ref<View> Make() const {
    const Layout layout = Layout::RowMajor(Shape());
    for (const View* view : views_) {
      Buffer& buffer = view->buffer();
      const Extent all = buffer.ExtentOf(0, buffer.size());
      if (has_moved_ || begin_ < all.begin || begin_ + size_ > all.end) continue;
      return View::Create(Ref<Buffer>::Retain(&buffer), dtype_, layout, begin_ - all.begin, true);
    }
    std::vector<std::byte> bytes(size_);
    for (size_t i = 0; i < views_.size(); ++i) CopyInto(bytes, *views_[i], places_[i]);
    return ViewFromHost(views_[0]->device(), dtype_, layout.shape, bytes.data(), size_);
  }

 private:
  // The range starts and ends at whole elements of the widest array, which is therefore aligned.
  void Measure(const View& widest) {
    const uint64_t unit = ItemSizeOf(&widest);
    begin_ = widest.extent().begin;
    uint64_t end = begin_;
    for (const View* view : views_) {
      begin_ = std::min(begin_, view->extent().begin);
      end = std::max(end, view->extent().end);
    }
    begin_ -= (begin_ - widest.extent().begin) % unit;
    size_ = (end - begin_ + unit - 1) / unit * unit;
    for (const View* view : views_) {
      places_.push_back({0, AddressOf(*view) - begin_, view->layout().strides});
    }
  }

  // That is possible if all elements are of one size, and either meet or miss each other whole.
  void TryClosingGaps(int item_size) {
    std::vector<Layout> layouts;
    for (size_t i = 0; i < views_.size(); ++i) {
      const auto offset = static_cast<int64_t>(places_[i].byte_offset);
      if (size_ == 0 || ItemSizeOf(views_[i]) != item_size || offset % item_size != 0) return;
      layouts.push_back({views_[i]->layout().shape, places_[i].strides, offset / item_size});
    }
    const uint64_t size = CloseGaps(layouts) * item_size;
    if (size >= size_) return;
    size_ = size;
    has_moved_ = true;
    for (size_t i = 0; i < views_.size(); ++i) {
      places_[i].byte_offset = layouts[i].offset * item_size;
      places_[i].strides = layouts[i].strides;
    }
  }

  // That of an array that is the whole tensor, for the sake of other tools.
  Dims Shape() const {
    const auto count = static_cast<int64_t>(size_ / ItemSize(dtype_));
    for (size_t i = 0; i < views_.size(); ++i) {
      const Layout layout = {views_[i]->layout().shape, places_[i].strides};
      if (views_[i]->dtype() != dtype_ || layout.count() != count || !IsDense(layout)) continue;
      return Permute(layout, MemoryOrder(layout)).shape;
    }
    return {count};
  }

  static void CopyInto(std::vector<std::byte>& bytes, const View& view, const TensorPlace& place) {
    Layout distinct = view.layout();
    if (distinct.count() == 0) return;
    for (size_t axis = 0; axis < distinct.rank(); ++axis) {
      if (distinct.strides[axis] == 0) distinct.shape[axis] = 1;
    }
    std::vector<std::byte> elements(distinct.count() * ItemSizeOf(&view));
    ReadView(*view.WithLayout(distinct, /*read_only=*/true), elements.data(), elements.size());
    const std::byte* source = elements.data();
    Scatter(source, bytes.data() + place.byte_offset, {distinct.shape, place.strides},
            ItemSizeOf(&view));
  }

  std::vector<View*> views_;
  std::vector<TensorPlace> places_;
  DType dtype_;
  uint64_t begin_ = 0;  // as an Extent counts
  uint64_t size_ = 0;
  bool has_moved_ = false;
};

}  // namespace

SharedTensors ShareTensors(std::span<const Ref<View>> arrays) {
  SharedTensors shared;
  shared.places.resize(arrays.size());
  for (const Group& group : GroupByMemory(arrays)) {
    std::vector<View*> views;
    views.reserve(group.size());
    for (const size_t i : group) views.push_back(arrays[i].get());
    const GroupTensor tensor(std::move(views));
    for (size_t i = 0; i < group.size(); ++i) {
      shared.places[group[i]] = tensor.place(i);
      shared.places[group[i]].tensor = shared.tensors.size();
    }
    shared.tensors.push_back(tensor.Make());
  }
  return shared;
}

}  // namespace sw::io
