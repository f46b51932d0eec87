// How C++ values become the arguments of a call, and its results become C++ values.
//
// A call looks up no name and, once its thread has made a like one, allocates nothing of its own.
#ifndef STRIDEWISE_CPP_CALL_HPP_
#define STRIDEWISE_CPP_CALL_HPP_

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "stridewise/cpp/elements.hpp"
#include "stridewise/cpp/size.hpp"

namespace stridewise::internal {

// The reference is never released, so that the op can be called even as the process exits.
inline sw_function* FindOpForGood(const char* name) {
  sw_function* op = nullptr;
  Check(sw_op_find(name, &op));
  return op;
}

// The C interface would take what follows a zero byte for the end.
inline const char* CString(const std::string& text) {
  const size_t zero = text.find('\0');
  if (zero == std::string::npos) return text.c_str();
  throw Error(SW_INVALID_ARGUMENT, "a zero byte follows '" + text.substr(0, zero) + "'");
}

inline int64_t SizeOf(const sw_list* list) {
  int64_t size = 0;
  Check(sw_list_size(list, &size));
  return size;
}

inline sw_kind KindAt(const sw_list* list, int64_t index) {
  sw_kind kind = SW_KIND_NULL;
  Check(sw_list_kind(list, index, &kind));
  return kind;
}

template <typename T>
T Get(sw_status*(SW_CALL* getter)(const sw_list*, int64_t, T*), const sw_list* list,
      int64_t index) {
  T value{};
  Check(getter(list, index, &value));
  return value;
}

template <typename T>
Handle<T> HandleAt(const sw_list* list, int64_t index, sw_kind kind) {
  Handle<T> handle;
  Check(sw_list_get_object(list, index, kind, handle.out()));
  return handle;
}

// Once a handle exists that setting is fixed, and only a change to it is refused.
inline bool ValidationIsOn() {
  static const bool is_on = [] {
    sw_status* refusal = sw_configure("validate", "0");
    const bool is_refused = refusal != nullptr;
    sw_status_release(refusal);
    return is_refused;
  }();
  return is_on;
}

// Lends empty lists for as long as it lives, from those that its thread keeps. Calls nest, so that
// store is a stack.
class ScratchLists {
 public:
  ScratchLists() : stack_(is_thread_ending ? own_ : ThreadStack()), base_(stack_.used) {}
  ScratchLists(const ScratchLists&) = delete;
  ScratchLists& operator=(const ScratchLists&) = delete;
  ~ScratchLists() {
    // Emptying a list may run a deleter that makes calls, so the lists are returned only then.
    for (size_t i = base_; i < stack_.used; ++i) sw_list_resize(stack_.lists[i], 0);
    stack_.used = base_;
    // Validation would take the lists of a thread that still runs at exit for leaks.
    if (base_ == 0 && !stack_.lists.empty() && ValidationIsOn()) stack_.lists.clear();
  }

  sw_list* Take() {
    if (stack_.used == stack_.lists.size()) stack_.lists.push_back(MakeList());
    return stack_.lists[stack_.used++];
  }

 private:
  struct Stack {
    std::vector<List> lists;
    size_t used = 0;
  };

  static Stack& ThreadStack() {
    struct Kept : Stack {
      ~Kept() { is_thread_ending = true; }
    };
    thread_local Kept kept;
    return kept;
  }

  // The destructors of static objects run after those of the main thread's own.
  static inline thread_local bool is_thread_ending = false;

  Stack own_;
  Stack& stack_;
  size_t base_;
};

template <typename Range>
using ItemOf = std::decay_t<decltype(*std::begin(std::declval<const Range&>()))>;

template <typename T>
inline constexpr bool kIsString =
    std::is_convertible_v<const T&, std::string_view> && !std::is_null_pointer_v<T>;
template <typename T, typename = void>
inline constexpr bool kIsRange = false;
template <typename T>
inline constexpr bool kIsRange<T, std::void_t<ItemOf<T>>> = !kIsString<T>;
template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

template <typename T>
void Put(ScratchLists& scratch, sw_list* list, const T& value);

// Refers to a value of the caller's, without its type. The value must outlive it, as the
// temporaries in a call's arguments do. Without a value, it stands for the default.
class Argument {
 public:
  Argument() = default;

  template <typename T, If<!std::is_base_of_v<Argument, T>> = 0>
  Argument(const T& value) : data_(&value), put_(PutOne<T>) {
    if constexpr (std::is_same_v<T, Array>) view_ = value.get();
  }

  template <typename T>
  Argument(const T* items, size_t count) : data_(items), count_(count), put_(PutList<T>) {}

  bool is_default() const { return put_ == nullptr; }
  // Null unless the value is an array.
  sw_view* view() const { return view_; }

  void AppendTo(ScratchLists& scratch, sw_list* list) const {
    is_default() ? Append(list, nullptr) : put_(scratch, list, *this);
  }

 private:
  template <typename T>
  static void PutOne(ScratchLists& scratch, sw_list* list, const Argument& self) {
    Put(scratch, list, *static_cast<const T*>(self.data_));
  }

  template <typename T>
  static void PutList(ScratchLists& scratch, sw_list* list, const Argument& self) {
    sw_list* items = scratch.Take();
    const T* first = static_cast<const T*>(self.data_);
    for (size_t i = 0; i < self.count_; ++i) Put(scratch, items, first[i]);
    Append(list, items);
  }

  const void* data_ = nullptr;
  size_t count_ = 0;
  void (*put_)(ScratchLists&, sw_list*, const Argument&) = nullptr;
  sw_view* view_ = nullptr;
};

// Appends a value to a list, as one slot.
template <typename T>
void Put(ScratchLists& scratch, sw_list* list, const T& value) {
  if constexpr (std::is_base_of_v<Argument, T>) {
    value.AppendTo(scratch, list);
  } else if constexpr (std::is_same_v<T, Array>) {
    Append(list, value.get());
  } else if constexpr (std::is_same_v<T, Size>) {
    value.is_known() ? Append(list, value.value()) : Append(list, value.placeholder());
  } else if constexpr (kIsInteger<T>) {
    // Only a signed integer counts as a size.
    FitsInt64(value) ? Append(list, static_cast<int64_t>(value)) : Append(list, value);
  } else if constexpr (kIsHalf<T>) {
    Append(list, static_cast<float>(value));
  } else if constexpr (kIsString<T> && std::is_convertible_v<const T&, const char*>) {
    Check(sw_list_set_string(list, SW_APPEND, value));
  } else if constexpr (kIsString<T>) {
    Check(sw_list_set_string(list, SW_APPEND, CString(std::string(value))));
  } else if constexpr (kIsOptional<T>) {
    value ? Put(scratch, list, *value) : Append(list, nullptr);
  } else if constexpr (kIsRange<T>) {
    sw_list* items = scratch.Take();
    for (const auto& item : value) Put(scratch, items, item);
    Append(list, items);
  } else {
    Append(list, value);
  }
}

using Arguments = std::initializer_list<Argument>;

// Defaults at the end are left out, which is quicker.
inline const Argument* EndOfGiven(Arguments arguments) {
  const Argument* end = arguments.end();
  while (end != arguments.begin() && end[-1].is_default()) --end;
  return end;
}

inline View NumberAsView(const sw_list* list, int64_t index);

// The slot of a list as a T. A number becomes an array where one is wanted.
template <typename T>
T ValueAt(const sw_list* list, int64_t index) {
  if constexpr (std::is_same_v<T, Array>) {
    View view;
    sw_status* refusal = sw_list_get_object(list, index, SW_KIND_VIEW, view.out());
    if (refusal == nullptr) return view;
    sw_status_release(refusal);
    return NumberAsView(list, index);
  } else if constexpr (std::is_same_v<T, bool>) {
    return Get(sw_list_get_bool, list, index) != 0;
  } else if constexpr (std::is_same_v<T, double>) {
    return Get(sw_list_get_float64, list, index);
  } else if constexpr (std::is_same_v<T, DType>) {
    return {Get(sw_list_get_dtype, list, index)};
  } else if constexpr (std::is_same_v<T, std::string>) {
    return Get(sw_list_get_string, list, index);
  } else {
    return KindAt(list, index) == SW_KIND_INT64
               ? static_cast<T>(Get(sw_list_get_int64, list, index))
               : static_cast<T>(Get(sw_list_get_uint64, list, index));
  }
}

template <typename T>
std::vector<T> ValuesIn(const sw_list* list) {
  const int64_t size = SizeOf(list);
  std::vector<T> values;
  values.reserve(static_cast<size_t>(size));
  for (int64_t i = 0; i < size; ++i) values.push_back(ValueAt<T>(list, i));
  return values;
}

// Makes a call, and holds what it gives.
class Results {
 public:
  Results(sw_function* function, Arguments arguments, sw_view* destination = nullptr) {
    const Argument* end = EndOfGiven(arguments);
    for (const Argument* next = arguments.begin(); next != end; ++next) {
      next->AppendTo(scratch_, list_);
    }
    sw_list* destinations = nullptr;
    if (destination != nullptr) Append(destinations = scratch_.Take(), destination);
    Check(sw_function_call(function, nullptr, list_, destinations, list_));
  }

  const sw_list* list() const { return list_; }
  template <typename T>
  T At(int64_t index) const {
    return ValueAt<T>(list_, index);
  }
  template <typename T>
  std::vector<T> All() const {
    return ValuesIn<T>(list_);
  }

 private:
  ScratchLists scratch_;
  sw_list* list_ = scratch_.Take();  // It holds the arguments, and then the results.
};

// Calls an op that gives one array. If all its arguments are arrays, that takes no list.
inline View Apply(sw_function* op, Arguments arguments, sw_view* destination = nullptr) {
  std::array<sw_view*, 4> views;
  size_t count = 0;
  const Argument* end = EndOfGiven(arguments);
  for (const Argument* next = arguments.begin(); next != end; ++next) {
    if (next->view() == nullptr || count == views.size()) {
      return ViewAt(Results(op, arguments, destination).list(), 0);
    }
    views[count++] = next->view();
  }
  View result;
  Check(sw_op_apply(op, nullptr, static_cast<int32_t>(count), count > 0 ? views.data() : nullptr,
                    destination, result.out()));
  return result;
}

inline View ArrayOfRankZero(const Argument& number) {
  static sw_function* const op = FindOpForGood("full");
  return Apply(op, {std::array<int64_t, 0>(), number});
}

// Within a trace the placeholder of a size or a float, which adapts to dtypes as a number does.
inline View PlaceholderOrArray(const Argument& number) {
  static sw_function* const op = FindOpForGood("number");
  const Results results(op, {number});
  if (KindAt(results.list(), 0) == SW_KIND_VIEW) return ViewAt(results.list(), 0);
  return ArrayOfRankZero(number);
}

inline View NumberAsView(const sw_list* list, int64_t index) {
  switch (KindAt(list, index)) {
    case SW_KIND_BOOL: return ArrayOfRankZero(ValueAt<bool>(list, index));
    case SW_KIND_INT64: return PlaceholderOrArray(ValueAt<int64_t>(list, index));
    case SW_KIND_FLOAT64: return PlaceholderOrArray(ValueAt<double>(list, index));
    default:
      throw Error(SW_WRONG_TYPE,
                  "value " + std::to_string(index) + " is no array, bool, int64 or float");
  }
}

}  // namespace stridewise::internal

#endif  // STRIDEWISE_CPP_CALL_HPP_
