#include "core/memory/view.h"

#include <algorithm>

#include "core/device/device.h"

namespace sw {

bool View::is_vector_aligned() const {
  constexpr uint64_t kVectorBytes = 16;
  return !device_.traits().synchronous && extent().begin % kVectorBytes == 0;
}

[[gnu::flatten]] Ref<View> View::Create(Ref<Buffer> buffer, DType dtype, DimSpan shape,
                                        DimSpan strides, uint64_t byte_offset, bool read_only) {
  CheckShape(shape, ItemSize(dtype));
  const uint64_t size = buffer->size();
  read_only = read_only || buffer->read_only();
  Ref<View> view = MakeRef<View>(std::move(buffer), dtype, shape, strides, byte_offset, read_only);
  // A span that begins before the buffer has wrapped around.
  if (byte_offset > size || view->span_offset_ > byte_offset ||
      view->span_length_ > size - view->span_offset_) {
    Fail(SW_OUT_OF_RANGE, "a ", Name(dtype), " view of shape ", ToString(shape), " with strides ",
         ToString(strides), " at byte ", byte_offset, " reaches outside its buffer of ", size,
         " bytes");
  }
  return view;
}

Ref<View> View::Allocate(Device& device, DType dtype, const Layout& layout) {
  Ref<Buffer> buffer = Buffer::Allocate(device, layout.count() * ItemSize(dtype));
  return MakeRef<View>(std::move(buffer), dtype, layout, 0, false);
}

[[gnu::flatten]] View::View(Ref<Buffer> buffer, DType dtype, DimSpan shape, DimSpan strides,
                            uint64_t byte_offset, bool read_only)
    : Object(kKind),
      device_(buffer->device()),
      buffer_(std::move(buffer)),
      dtype_(dtype),
      read_only_(read_only),
      layout_{Dims(shape.begin(), shape.end()), Dims(strides.begin(), strides.end())},
      byte_offset_(byte_offset),
      span_offset_(byte_offset) {
  if (std::ranges::find(shape, 0) != shape.end()) return;
  const Reach reach = ReachOf(shape, strides);
  span_offset_ += reach.lowest * ItemSize(dtype);
  span_length_ = (reach.highest - reach.lowest + 1) * ItemSize(dtype);
}

View::View(Placeholder placeholder, Device& device, DType dtype, Layout layout, bool read_only)
    : Object(kKind),
      device_(device),
      placeholder_(placeholder),
      dtype_(dtype),
      read_only_(read_only),
      layout_(std::move(layout)) {
  layout_.offset = 0;
}

std::string View::Details() const {
  return absl::StrCat(" of ", Name(dtype_), " with shape ", ToString(layout_.shape), " on ",
                      device_.name());
}

Ref<View> View::WithLayout(const Layout& layout, bool read_only) const {
  CheckShape(layout.shape, ItemSize(dtype_));
  return MakeRef<View>(buffer_, dtype_, layout, byte_offset_, read_only_ || read_only);
}

}  // namespace sw
