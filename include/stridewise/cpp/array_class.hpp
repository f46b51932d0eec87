// The class Array: a reference to a strided array on a device.
#ifndef STRIDEWISE_CPP_ARRAY_CLASS_HPP_
#define STRIDEWISE_CPP_ARRAY_CLASS_HPP_

#include <array>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "stridewise/cpp/parameters.hpp"
#include "stridewise/cpp/slicing.hpp"

namespace stridewise {

// The shape of a new array, from integers of any type in braces or in a range.
class Extents {
 public:
  Extents(std::initializer_list<Size> extents) { Add(extents); }
  template <typename Range, internal::If<internal::kIsInteger<internal::ItemOf<Range>>> = 0>
  Extents(const Range& extents) {
    Add(extents);
  }

  int32_t rank() const { return rank_; }
  const int64_t* data() const { return extents_.data(); }

 private:
  template <typename Range>
  void Add(const Range& extents) {
    for (const auto& extent : extents) {
      if (rank_ == SW_MAX_RANK) throw Error(SW_INVALID_ARGUMENT, "a shape has at most 32 axes");
      extents_[static_cast<size_t>(rank_++)] = Size(extent).value();
    }
  }

  std::array<int64_t, SW_MAX_RANK> extents_{};
  int32_t rank_ = 0;
};

// Copies share the elements, as names do in Python; the op `copy` makes new ones. Like a pointer's,
// an Array's constness is its own and not that of the elements.
class operands::Array {
 public:
  // A null array, as is one that was moved from. Using it throws.
  Array() = default;
  Array(View view) : view_(std::move(view)) {}
  Array(const Array&) = default;
  Array(Array&&) = default;
  Array& operator=(const Array&) & = default;
  Array& operator=(Array&&) & = default;

  // A copy of row-major values, in braces or in a contiguous container. Their type gives the dtype.
  template <typename T>
  Array(const Extents& shape, std::initializer_list<T> values, DeviceOrName device = {})
      : Array(FromValues(shape, values.begin(), values.size(), device)) {}
  // A string is no such container, since a device's name would pass for the values.
  template <typename Values, typename = decltype(std::data(std::declval<const Values&>())),
            internal::If<!internal::kIsString<Values>> = 0>
  Array(const Extents& shape, const Values& values, DeviceOrName device = {})
      : Array(FromValues(shape, std::data(values), std::size(values), device)) {}

  // For memory that is in no container, or of a type that is unknown here.
  static Array FromBytes(const Extents& shape, DType dtype, const void* data, size_t size,
                         DeviceOrName device = {}) {
    View view;
    Check(sw_view_from_host(device.get(), dtype.value, shape.rank(), shape.data(), data, size,
                            view.out()));
    return view;
  }

  bool is_null() const { return view_ == nullptr; }
  // For stridewise.hpp and the C interface.
  const View& view() const {
    if (!is_null()) return view_;
    throw Error(SW_INVALID_ARGUMENT, "the array is null: it was moved from, or never assigned");
  }
  sw_view* get() const { return view(); }

  DType dtype() const { return {info().dtype}; }
  Device device() const { return Device::Retain(info().device); }
  int32_t rank() const { return info().rank; }
  // These two throw in a body if an extent is not known yet; extent() does not.
  std::vector<int64_t> shape() const {
    const sw_view_info known = KnownInfo();
    return {known.shape, known.shape + known.rank};
  }
  int64_t size() const {
    const sw_view_info known = KnownInfo();
    // Beside a zero, the other extents may have a product that wraps around.
    uint64_t count = 1;
    for (int32_t i = 0; i < known.rank; ++i) count *= static_cast<uint64_t>(known.shape[i]);
    return static_cast<int64_t>(count);
  }
  // A negative axis counts from the end.
  Size extent(int32_t axis) const {
    const sw_view_info all = info();
    if (axis < -all.rank || axis >= all.rank) {
      throw Error(SW_OUT_OF_RANGE, "axis " + std::to_string(axis) +
                                       " is outside an array of rank " + std::to_string(all.rank));
    }
    const int32_t place = axis < 0 ? axis + all.rank : axis;
    if (all.shape[place] != SW_UNKNOWN_EXTENT) return all.shape[place];
    // The trace may know that it is the same at all sizes.
    const List sizes = Sizes(get());
    if (internal::KindAt(sizes, place) == SW_KIND_VIEW) return Size(ViewAt(sizes, place));
    return internal::ValueAt<int64_t>(sizes, place);
  }

  // These three wait for the array, and copy it in row-major order. T must be its dtype.
  template <typename T>
  std::vector<T> ToVector() const {
    const DType actual{KnownInfo().dtype};
    const DType wanted{internal::DTypeOf<T>()};
    if (actual == wanted) return ToHost<T>(get());
    throw Error(SW_WRONG_TYPE, "the array is " + Name(actual) + ", not " + Name(wanted) +
                                   "; convert it with astype");
  }
  template <typename T>
  T Item() const {
    if (size() == 1) return ToVector<T>().front();
    throw Error(SW_INVALID_ARGUMENT, "Item: the array has " + std::to_string(size()) + " elements");
  }
  void ReadBytes(void* data, size_t size) const { Check(sw_view_read(get(), data, size)); }

  // A copy on another device; the same array if it is there already.
  Array ToDevice(DeviceOrName device) const {
    View moved;
    Check(sw_view_to_device(get(), device.get() != nullptr ? device.get() : GetDevice().get(),
                            moved.out()));
    return moved;
  }

  // Views, by integers, Slices, kNewAxis and kEllipsis. See slicing.hpp.
  template <typename... Subscripts>
  Array operator()(const Subscripts&... subscripts) const {
    return At(std::array<Subscript, sizeof...(subscripts)>{subscripts...});
  }
  Array operator[](const Subscript& subscript) const {
    return internal::Subscripted(get(), &subscript, &subscript + 1);
  }
  // The same for a container of Subscripts, whose length may depend on the rank.
  template <typename Subscripts>
  Array At(const Subscripts& subscripts) const {
    const Subscript* first = std::data(subscripts);
    return internal::Subscripted(get(), first, first + std::size(subscripts));
  }

  // Writes to the elements. The values are broadcast, and cast within their kind.
  void Assign(Required<kind::Operand> values) const {
    static sw_function* const op = internal::FindOpForGood("copy");
    internal::Apply(op, {values}, get());
  }
  // So does an assignment to a temporary, as in x[0] = 1, which would otherwise be lost.
  // NOLINTNEXTLINE(misc-unconventional-assign-operator)
  void operator=(Required<kind::Operand> values) && { Assign(values); }

 private:
  template <typename T>
  static Array FromValues(const Extents& shape, const T* values, size_t count,
                          DeviceOrName device) {
    return FromBytes(shape, {internal::DTypeOf<T>()}, values, count * sizeof(T), device);
  }

  sw_view_info info() const { return internal::Describe(get()); }

  sw_view_info KnownInfo() const {
    const sw_view_info all = info();
    if (internal::HasKnownShape(all)) return all;
    throw Error(SW_INVALID_STATE,
                "the array's shape is not known while its function is traced; use extent(axis)");
  }

  View view_;
};

inline operands::Size::Size(const Array& placeholder) : placeholder_(placeholder.view()) {
  if ((internal::Describe(placeholder.get()).flags & SW_VIEW_FLAG_SIZE) == 0) {
    throw Error(SW_WRONG_TYPE, "the array stands for no integer argument or size");
  }
}

}  // namespace stridewise

#endif  // STRIDEWISE_CPP_ARRAY_CLASS_HPP_
