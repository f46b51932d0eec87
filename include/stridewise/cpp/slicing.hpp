// NumPy's basic indexing, which gives views.
//
//   x(0, Slice(1, -1), kNewAxis)      x[0, 1:-1, None]
//   x(kEllipsis, Slice({}, {}, -1))   x[..., ::-1]
#ifndef STRIDEWISE_CPP_SLICING_HPP_
#define STRIDEWISE_CPP_SLICING_HPP_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "stridewise/cpp/call.hpp"

namespace stridewise {

// As Python's start:stop:step. An end that is {} is open, so Slice() takes a whole axis.
struct Slice {
  Slice() = default;
  Slice(std::optional<Size> from, std::optional<Size> to, int64_t by = 1)
      : start(std::move(from)), stop(std::move(to)), step(by) {}

  std::optional<Size> start;
  std::optional<Size> stop;
  int64_t step = 1;
};

struct NewAxis {};
struct Ellipsis {};
inline constexpr NewAxis kNewAxis;
inline constexpr Ellipsis kEllipsis;

using Subscript = std::variant<Size, Slice, NewAxis, Ellipsis>;

namespace internal {

template <typename T>
inline constexpr bool kIsOnlyASubscript =
    std::is_same_v<T, Slice> || std::is_same_v<T, NewAxis> || std::is_same_v<T, Ellipsis>;

}  // namespace internal

// Write x(Slice(), 1). Before C++23, x[Slice(), 1] would silently mean x[1].
template <typename A, typename B,
          internal::If<internal::kIsOnlyASubscript<A> || internal::kIsOnlyASubscript<B>> = 0>
void operator,(const A& first, const B& second) = delete;

namespace internal {

inline bool HasKnownShape(const sw_view_info& info) {
  return std::count(info.shape, info.shape + info.rank, SW_UNKNOWN_EXTENT) == 0;
}

inline View SliceAxis(sw_view* view, int32_t axis, const Slice& slice) {
  const Size start = slice.start.value_or(slice.step < 0 ? INT64_MAX : 0);
  const Size stop = slice.stop.value_or(slice.step < 0 ? INT64_MIN : INT64_MAX);
  if (!start.is_known() || !stop.is_known()) {
    static sw_function* const op = FindOpForGood("view.slice");
    return Apply(op, {view, axis, start, stop, slice.step});
  }
  View result;
  Check(sw_view_slice(view, axis, start.value(), stop.value(), slice.step, result.out()));
  return result;
}

inline View SelectOnAxis(sw_view* view, int32_t axis, const Size& index) {
  const sw_view_info info = Describe(view);
  const int64_t extent = info.shape[axis];
  // The op would keep a plan for each index, so it serves only for sizes, and to refuse an index.
  if (!index.is_known() || !HasKnownShape(info) || index.value() < -extent ||
      index.value() >= extent) {
    static sw_function* const op = FindOpForGood("view.select");
    return Apply(op, {view, axis, index});
  }
  const int64_t start = index.value() < 0 ? index.value() + extent : index.value();
  std::array<int64_t, SW_MAX_RANK> shape{};
  std::copy(info.shape + axis + 1, info.shape + info.rank,
            std::copy_n(info.shape, axis, shape.begin()));
  View result;
  Check(sw_view_reshape(SliceAxis(view, axis, Slice(start, start + 1)), info.rank - 1, shape.data(),
                        result.out()));
  return result;
}

// The axes of the view that no subscript names, and that an ellipsis thus stands for.
inline int32_t CountAxesLeft(const sw_view* view, const Subscript* first, const Subscript* last) {
  int64_t named = 0;
  int64_t ellipses = 0;
  for (; first != last; ++first) {
    named += std::holds_alternative<Size>(*first) || std::holds_alternative<Slice>(*first) ? 1 : 0;
    ellipses += std::holds_alternative<Ellipsis>(*first) ? 1 : 0;
  }
  if (ellipses > 1) throw Error(SW_INVALID_ARGUMENT, "an index may have only one ellipsis");
  const int32_t rank = Describe(view).rank;
  if (named <= rank) return rank - static_cast<int32_t>(named);
  throw Error(SW_OUT_OF_RANGE, "too many subscripts: " + std::to_string(named) +
                                   " for an array of rank " + std::to_string(rank));
}

inline View Subscripted(sw_view* whole, const Subscript* first, const Subscript* last) {
  const int32_t axes_left = CountAxesLeft(whole, first, last);
  View part;
  for (int32_t axis = 0; first != last; ++first) {
    sw_view* view = part != nullptr ? part.get() : whole;
    if (const auto* index = std::get_if<Size>(first)) {
      part = SelectOnAxis(view, axis, *index);
    } else if (const auto* slice = std::get_if<Slice>(first)) {
      if (slice->start || slice->stop || slice->step != 1) part = SliceAxis(view, axis, *slice);
      ++axis;
    } else if (std::holds_alternative<NewAxis>(*first)) {
      static sw_function* const op = FindOpForGood("expand_dims");
      part = Apply(op, {view, axis});
      ++axis;
    } else {
      axis += axes_left;
    }
  }
  if (part == nullptr) part = View::Retain(whole);
  return part;
}

}  // namespace internal
}  // namespace stridewise

#endif  // STRIDEWISE_CPP_SLICING_HPP_
