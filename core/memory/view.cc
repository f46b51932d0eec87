#include "core/memory/view.h"

#include <algorithm>

#include "core/device/device.h"

namespace sw {

Ref<View> View::Create(Ref<Buffer> buffer, DType dtype, Layout layout, uint64_t byte_offset,
                       bool read_only) {
  const int64_t item_size = ItemSize(dtype);
  CheckShape(layout.shape, ItemSize(dtype));
  bool fits = byte_offset <= buffer->size();
  if (fits && layout.count() > 0) {
    const Reach reach = ReachOf(layout.shape, layout.strides);
    fits = static_cast<uint64_t>(-reach.lowest * item_size) <= byte_offset &&
           static_cast<uint64_t>((reach.highest + 1) * item_size) <= buffer->size() - byte_offset;
  }
  if (!fits) {
    Fail(SW_OUT_OF_RANGE, "a ", Name(dtype), " view of shape ", ToString(layout.shape),
         " with strides ", ToString(layout.strides), " at byte ", byte_offset,
         " reaches outside its buffer of ", buffer->size(), " bytes");
  }
  read_only = read_only || buffer->read_only();
  return MakeRef<View>(std::move(buffer), dtype, std::move(layout), byte_offset, read_only);
}

Ref<View> View::Allocate(Device& device, DType dtype, Layout layout) {
  Ref<Buffer> buffer = Buffer::Allocate(device, layout.count() * ItemSize(dtype));
  return MakeRef<View>(std::move(buffer), dtype, std::move(layout), 0, false);
}

View::View(Ref<Buffer> buffer, DType dtype, Layout layout, uint64_t byte_offset, bool read_only)
    : Object(kKind),
      device_(buffer->device()),
      buffer_(std::move(buffer)),
      dtype_(dtype),
      read_only_(read_only),
      layout_(std::move(layout)),
      byte_offset_(byte_offset + (std::exchange(layout_.offset, 0) * ItemSize(dtype))),
      span_offset_(byte_offset_) {
  if (layout_.count() == 0) return;
  const Reach reach = ReachOf(layout_.shape, layout_.strides);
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

Ref<View> View::WithLayout(Layout layout, bool read_only) const {
  CheckShape(layout.shape, ItemSize(dtype_));
  return MakeRef<View>(buffer_, dtype_, std::move(layout), byte_offset_, read_only_ || read_only);
}

bool View::is_aligned() const {
  constexpr int kWidestAccess = 8;
  return (extent().begin & (std::min(ItemSize(dtype_), kWidestAccess) - 1)) == 0;
}

}  // namespace sw
