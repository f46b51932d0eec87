// An immutable strided array within a buffer, or a placeholder for one in a trace.
#pragma once

#include <algorithm>

#include "core/base/dtype.h"
#include "core/memory/buffer.h"
#include "core/memory/layout.h"

namespace sw {

// Names a value of a trace. Trace ids are never reused, and are never 0.
struct Placeholder {
  uint64_t trace = 0;
  int value = 0;
  // Each of these stands for a number rather than an array.
  bool is_float = false;
  bool is_size = false;
};

class View : public Object {
 public:
  static constexpr sw_kind kKind = SW_KIND_VIEW;

  // Checks that the layout, whose offset is 0, lies within the buffer.
  static Ref<View> Create(Ref<Buffer> buffer, DType dtype, const Layout& layout,
                          uint64_t byte_offset, bool read_only) {
    return Create(std::move(buffer), dtype, layout.shape, layout.strides, byte_offset, read_only);
  }
  static Ref<View> Create(Ref<Buffer> buffer, DType dtype, DimSpan shape, DimSpan strides,
                          uint64_t byte_offset, bool read_only);
  // For a dense layout.
  static Ref<View> Allocate(Device& device, DType dtype, const Layout& layout);

  // The layout's offset counts from `byte_offset`. Checks nothing.
  View(Ref<Buffer> buffer, DType dtype, const Layout& layout, uint64_t byte_offset, bool read_only)
      : View(std::move(buffer), dtype, layout.shape, layout.strides,
             byte_offset + (layout.offset * ItemSize(dtype)), read_only) {}
  View(Ref<Buffer> buffer, DType dtype, DimSpan shape, DimSpan strides, uint64_t byte_offset,
       bool read_only);
  View(Placeholder placeholder, Device& device, DType dtype, Layout layout, bool read_only);

  std::string Details() const override;

  Device& device() const { return device_; }
  DType dtype() const { return dtype_; }
  // Its offset is 0.
  const Layout& layout() const { return layout_; }
  uint64_t byte_offset() const { return byte_offset_; }
  bool read_only() const { return read_only_; }

  bool is_placeholder() const { return !buffer_; }
  const Placeholder& placeholder() const { return placeholder_; }

  // The rest are not for placeholders.
  Buffer& buffer() const { return *buffer_; }
  Ref<View> WithLayout(const Layout& layout, bool read_only) const;
  // The smallest range of the buffer that holds every element.
  uint64_t span_offset() const { return span_offset_; }
  uint64_t span_length() const { return span_length_; }
  Extent extent() const { return buffer_->ExtentOf(span_offset_, span_length_); }
  // Whether each element lies at a multiple of its size.
  bool is_aligned() const {
    constexpr int kWidestAccess = 8;
    return (extent().begin & (std::min(ItemSize(dtype_), kWidestAccess) - 1)) == 0;
  }
  // Whether the span begins at a multiple of 16 bytes. The CPU drivers have no use for that, so
  // there it is false, and makes for no further plans.
  bool is_vector_aligned() const;

 private:
  Device& device_;
  Ref<Buffer> buffer_;
  Placeholder placeholder_;
  DType dtype_;
  bool read_only_;
  Layout layout_;
  uint64_t byte_offset_ = 0;
  uint64_t span_offset_ = 0;
  uint64_t span_length_ = 0;
};

}  // namespace sw
