// The Array class: a view of the C interface.
#ifndef STRIDEWISE_PYTHON_BINDINGS_ARRAY_H_
#define STRIDEWISE_PYTHON_BINDINGS_ARRAY_H_

#include <span>

#include "python/bindings/support.h"

namespace sw::python {

// Up to this many elements, work on a CPU is over sooner than the GIL could change hands.
inline constexpr int64_t kBriefElements = int64_t{1} << 14;

class Array {
 public:
  explicit Array(Handle<sw_view> view);

  sw_view* view() const { return view_.get(); }
  sw_device* device() const { return info_.device; }
  sw_dtype dtype() const { return info_.dtype; }
  int32_t rank() const { return info_.rank; }
  std::span<const int64_t> shape() const { return {info_.shape, static_cast<size_t>(rank())}; }
  std::span<const int64_t> strides() const { return {info_.strides, static_cast<size_t>(rank())}; }
  int64_t size() const { return size_; }
  bool on_host() const { return on_host_; }
  bool is_placeholder() const { return info_.buffer == nullptr; }
  // Whether it stands for a Python float in a trace.
  bool is_number() const { return (info_.flags & SW_VIEW_FLAG_FLOAT) != 0; }
  // Whether it was computed from numbers alone, as sqrt(2.0) is. Like a NumPy scalar, it then goes
  // to the device of the arrays that it meets.
  bool is_placeless() const { return is_placeless_; }
  void MakePlaceless() { is_placeless_ = true; }
  // Whether a pass over it is too short to release the GIL for.
  bool is_brief() const { return on_host_ && size_ <= kBriefElements; }

 private:
  Handle<sw_view> view_;
  sw_view_info info_{sizeof(sw_view_info)};
  int64_t size_ = 1;
  bool on_host_ = false;
  bool is_placeless_ = false;
};

nb::object WrapView(Handle<sw_view> view);
// Null if the object is not an Array.
const Array* MatchArray(nb::handle value);
// For an object that is known to be one.
inline const Array& Unwrap(nb::handle array) { return *nb::inst_ptr<Array>(array); }

// The array itself if it is on the device already.
nb::object MoveToDevice(nb::handle array, sw_device* device);

nb::class_<Array> BindArray(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_ARRAY_H_
