// The Array class: a view of the C interface.
#ifndef STRIDEWISE_PYTHON_BINDINGS_ARRAY_H_
#define STRIDEWISE_PYTHON_BINDINGS_ARRAY_H_

#include <array>
#include <memory>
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

class Deferral;

// How `indexed[index]` gave a view whose place the host does not know.
struct Subscript {
  nb::object indexed;
  nb::object index;
  bool is_updated = false;  // by an in-place operator
  // In a trace, of an array from outside it: that array, and the arguments for ViewAt.
  nb::object recipe;
};

class Array {
 public:
  explicit Array(Handle<sw_view> view) { Become(std::move(view)); }
  // A scalar on a device with host memory. It holds its value itself until a view is asked for.
  Array(sw_device* device, sw_dtype dtype, const Element& value);
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array();

  // Gives a placeholder the values that it stood for, or an array another shape.
  void Become(Handle<sw_view> view);
  // Makes it a deferred view (deferred.h), which has no buffer until `view` is called.
  void Defer(std::shared_ptr<const Deferral> deferral);
  // Null unless it still is one.
  std::shared_ptr<const Deferral> deferral() const {
    return view_.get() == nullptr ? deferral_ : nullptr;
  }
  std::unique_ptr<Subscript>& subscript() const { return subscript_; }

  // NumPy's `base`: the first array of those that it is a view of. Null for none, and in a trace.
  nb::handle base() const { return base_; }
  void NoteViewOf(const Array& source);
  // The same, if the value, or an item of it, is an Array that has the same buffer.
  void NoteIfViewOf(nb::handle value);

  // For reading the array. What is recorded in a trace takes OperandOf(array) instead.
  // It needs the GIL.
  sw_view* view() const { return view_.get() != nullptr ? view_.get() : MakeView(); }
  bool has_view() const { return view_.get() != nullptr; }
  // Null once there is a view, through which the value may change.
  const Element* held_value() const {
    return view_.get() == nullptr && !deferral_ ? &value_ : nullptr;
  }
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
  // It stays once there is a view, since a caller may still hold the origin's shape.
  std::shared_ptr<const Deferral> deferral_;
  mutable std::unique_ptr<Subscript> subscript_;
  nb::object base_;
  Element value_{};
  int64_t size_ = 1;
  bool on_host_ = false;
  Role role_ = Role::kArray;
};

nb::object WrapView(Handle<sw_view> view, Role role = Role::kArray);
nb::object WrapViewOf(const Array& source, Handle<sw_view> view);
nb::object WrapElement(sw_device* device, sw_dtype dtype, const Element& value);

// The Python type is a plain one of our own. nanobind's would enter each instance in a hash table,
// which costs as much as all the rest of a slice.
namespace internal {
inline PyTypeObject* array_type = nullptr;
}  // namespace internal

// For an object that is known to be one. The Array lies right after the object's header.
inline Array& Unwrap(nb::handle array) { return *reinterpret_cast<Array*>(array.ptr() + 1); }
// Null if the object is not an Array.
inline const Array* MatchArray(nb::handle value) {
  return Py_TYPE(value.ptr()) == internal::array_type ? &Unwrap(value) : nullptr;
}
inline nb::object ObjectOf(const Array& array) {
  return nb::borrow(reinterpret_cast<PyObject*>(const_cast<Array*>(&array)) - 1);
}

inline void Array::NoteViewOf(const Array& source) {
  if (is_placeholder() || source.is_scalar()) return;
  base_ = source.base_.is_valid() ? source.base_ : ObjectOf(source);
}

// The array itself if it is on the device already.
nb::object MoveToDevice(nb::handle array, sw_device* device);

// The type, to which members are added as to an nb::class_.
class ArrayClass : public nb::object {
 public:
  explicit ArrayClass(nb::object type) : nb::object(std::move(type)) {}

  template <typename Function, typename... Extra>
  ArrayClass& def(const char* name, Function function, const Extra&... extra) {
    nb::cpp_function_def<Array>(function, nb::scope(*this), nb::name(name), nb::is_method(),
                                extra...);
    return *this;
  }
  template <typename Getter>
  ArrayClass& def_prop_ro(const char* name, Getter getter, const char* docstring = "") {
    attr(name) = nb::handle(&PyProperty_Type)(nb::cpp_function<Array>(getter, nb::is_method()),
                                              nb::none(), nb::none(), docstring);
    return *this;
  }
};

ArrayClass BindArray(nb::module_& module);

}  // namespace sw::python

// Lets bound functions take an Array by reference or by pointer.
template <>
struct nanobind::detail::type_caster<sw::python::Array> {
  using Array = sw::python::Array;
  // NOLINTNEXTLINE(readability-identifier-naming): nanobind looks for this name.
  static constexpr auto Name = const_name("stridewise.Array");
  template <typename T>
  using Cast = precise_cast_t<T>;

  bool from_python(handle source, uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    array = const_cast<Array*>(sw::python::MatchArray(source));
    return array != nullptr;
  }
  template <typename T>
  static constexpr bool can_cast() {
    return true;
  }
  explicit operator Array*() const { return array; }
  explicit operator Array&() const { return *array; }

  Array* array = nullptr;
};

#endif  // STRIDEWISE_PYTHON_BINDINGS_ARRAY_H_
