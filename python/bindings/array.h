// The Array class: a view of the C interface.
#ifndef STRIDEWISE_PYTHON_BINDINGS_ARRAY_H_
#define STRIDEWISE_PYTHON_BINDINGS_ARRAY_H_

#include <array>
#include <span>

#include "python/bindings/support.h"

namespace sw::python {

// Up to this many elements, work on a CPU is over sooner than the GIL could change hands.
inline constexpr int64_t kBriefElements = int64_t{1} << 14;

// Where NumPy gives a scalar, we give an Array of rank 0 that behaves as one.
enum class Role : uint8_t {
  kArray,
  // A value, such as sum(x) or x[0]: `s += 1` binds a new one, and a view of it is a copy.
  kScalar,
  // A scalar that was computed from numbers alone, such as sqrt(2.0). It goes to the device of the
  // arrays that it meets.
  kPlacelessScalar,
  // A placeless scalar that also adapts to their dtype, as a Python number does. See weak.h.
  kWeakScalar,
};

// The bytes of one element of any dtype.
using Element = std::array<char, 16>;

class Array {
 public:
  explicit Array(Handle<sw_view> view);
  // A scalar on a device with host memory. It holds its value itself until a view is asked for.
  Array(sw_device* device, sw_dtype dtype, const Element& value);
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array();

  // Gives a placeholder the values that it stood for, or an array another shape.
  void Become(Handle<sw_view> view);

  // For reading the array. What is recorded in a trace takes OperandOf(array) instead.
  // It needs the GIL.
  sw_view* view() const { return view_.get() != nullptr ? view_.get() : MakeView(); }
  // Null once there is a view, through which the value may change.
  const Element* held_value() const { return view_.get() == nullptr ? &value_ : nullptr; }
  // These two are for an array that has a view.
  sw_buffer* buffer() const { return info_.buffer; }
  uint64_t byte_offset() const { return info_.byte_offset; }
  sw_device* device() const { return info_.device; }
  sw_dtype dtype() const { return info_.dtype; }
  int32_t rank() const { return info_.rank; }
  std::span<const int64_t> shape() const { return {info_.shape, static_cast<size_t>(rank())}; }
  std::span<const int64_t> strides() const { return {info_.strides, static_cast<size_t>(rank())}; }
  // SW_UNKNOWN_EXTENT if any extent is.
  int64_t size() const { return size_; }
  bool has_unknown_extent() const { return size_ == SW_UNKNOWN_EXTENT; }
  bool on_host() const { return on_host_; }
  bool is_placeholder() const { return info_.buffer == nullptr && view_.get() != nullptr; }
  bool is_read_only() const { return (info_.flags & SW_FLAG_READ_ONLY) != 0; }
  // Whether it stands for a Python float in a trace.
  bool is_number() const { return (info_.flags & SW_VIEW_FLAG_FLOAT) != 0; }
  bool is_size() const { return (info_.flags & SW_VIEW_FLAG_SIZE) != 0; }
  Role role() const { return role_; }
  void set_role(Role role) { role_ = role; }
  bool is_scalar() const { return role_ != Role::kArray; }
  bool is_placeless() const { return role_ >= Role::kPlacelessScalar; }
  // Whether a pass over it is too short to release the GIL for.
  bool is_brief() const { return on_host_ && size_ <= kBriefElements; }

  // All that a trace may depend on: the device, dtype, role, shape and strides.
  nb::bytes Signature() const;
  bool HasSignature(nb::handle signature, bool compares_strides) const;

 private:
  std::array<int64_t, 4> SignatureHeader() const;

  sw_view* MakeView() const;

  mutable Handle<sw_view> view_;
  mutable sw_view_info info_{sizeof(sw_view_info)};
  Element value_{};
  int64_t size_ = 1;
  bool on_host_ = false;
  Role role_ = Role::kArray;
};

nb::object WrapView(Handle<sw_view> view, Role role = Role::kArray);
nb::object WrapElement(sw_device* device, sw_dtype dtype, const Element& value);
// Null if the object is not an Array.
const Array* MatchArray(nb::handle value);
// For an object that is known to be one.
inline Array& Unwrap(nb::handle array) { return *nb::inst_ptr<Array>(array); }

// The array itself if it is on the device already.
nb::object MoveToDevice(nb::handle array, sw_device* device);

nb::class_<Array> BindArray(nb::module_& module);

}  // namespace sw::python

#endif  // STRIDEWISE_PYTHON_BINDINGS_ARRAY_H_
