// Fused functions and programs.
//
//   const Fused scaled("scaled", [](const Array& x, const Array& factor) { return x * factor; });
//   const Array y = scaled(x, 0.5);
//
// A body takes an Array for each argument, or one std::vector of them, and returns an Array or a
// range of them. Numbers reach it as Arrays too. What it throws reaches the caller as an Error.
#ifndef STRIDEWISE_CPP_FUNCTIONS_HPP_
#define STRIDEWISE_CPP_FUNCTIONS_HPP_

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "stridewise/cpp/array_class.hpp"

namespace stridewise {
namespace internal {

template <typename T>
inline constexpr bool kIsOperands = kAccepts<kind::Operand, T> || kAccepts<kind::Arrays, T>;

template <typename T>
void PutSpread(ScratchLists& scratch, sw_list* list, const T& value) {
  if constexpr (kIsRange<T>) {
    for (const auto& item : value) Put(scratch, list, item);
  } else {
    Put(scratch, list, value);
  }
}

template <size_t>
using ArrayArgument = Array;

// Tries the body with ever more Arrays, and at last with a vector of them.
template <typename Body, size_t... kPlaces>
auto CallBody(Body& body, std::vector<Array>&& arguments,
              std::index_sequence<kPlaces...> /*tried*/) {
  constexpr size_t kCount = sizeof...(kPlaces);
  constexpr size_t kMostParameters = 16;
  if constexpr (std::is_invocable_v<Body&, ArrayArgument<kPlaces>...>) {
    if (arguments.size() != kCount) {
      throw Error(SW_WRONG_TYPE, "the body takes " + std::to_string(kCount) + " arguments, not " +
                                     std::to_string(arguments.size()));
    }
    return body(std::move(arguments[kPlaces])...);
  } else if constexpr (kCount < kMostParameters) {
    return CallBody(body, std::move(arguments), std::make_index_sequence<kCount + 1>());
  } else {
    static_assert(std::is_invocable_v<Body&, std::vector<Array>>,
                  "a body takes Arrays, or one std::vector of them");
    return body(std::move(arguments));
  }
}

// A body as stridewise.hpp takes it.
template <typename Body>
auto OverLists(Body body) {
  return [body = std::move(body)](const sw_list* arguments) mutable {
    std::vector<View> results;
    const auto call = [&] { return CallBody(body, ValuesIn<Array>(arguments), {}); };
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
    } else if constexpr (kIsRange<decltype(call())>) {
      for (const Array& result : call()) results.push_back(result.view());
    } else {
      results.push_back(call().view());
    }
    return results;
  };
}

}  // namespace internal

// What Fused and Program have in common. Copies share one function.
//
// Arguments are arrays and numbers. A range of arrays stands for as many arguments.
class Callable {
 public:
  // For a function that has one result.
  template <typename... Operands, internal::If<(internal::kIsOperands<Operands> && ...)> = 0>
  Array operator()(const Operands&... arguments) const {
    internal::ScratchLists scratch;
    const sw_list* results = Run(scratch, arguments...);
    const int64_t count = internal::SizeOf(results);
    if (count == 1) return internal::ValueAt<Array>(results, 0);
    throw Error(SW_WRONG_TYPE,
                "the function has " + std::to_string(count) + " results; use CallAll");
  }

  template <typename... Operands, internal::If<(internal::kIsOperands<Operands> && ...)> = 0>
  std::vector<Array> CallAll(const Operands&... arguments) const {
    internal::ScratchLists scratch;
    return internal::ValuesIn<Array>(Run(scratch, arguments...));
  }

  // For the C interface.
  sw_function* get() const {
    if (function_ != nullptr) return function_;
    throw Error(SW_INVALID_ARGUMENT, "the function is null: it was moved from, or never assigned");
  }

 protected:
  Callable() = default;
  explicit Callable(Function function) : function_(std::move(function)) {}

 private:
  template <typename... Operands>
  const sw_list* Run(internal::ScratchLists& scratch, const Operands&... arguments) const {
    sw_list* list = scratch.Take();
    (internal::PutSpread(scratch, list, arguments), ...);
    Check(sw_function_call(get(), nullptr, list, nullptr, list));
    return list;
  }

  Function function_;
};

// Runs what its body does as few kernels. The body is traced once for each set of dtypes, shapes
// and integers, by the thread that makes the call, so several may run it at once.
class Fused : public Callable {
 public:
  Fused() = default;
  template <typename Body>
  Fused(const std::string& name, Body body)
      : Callable(Fuse(internal::CString(name), internal::OverLists(std::move(body)))) {}
};

// Describes a parameter or a result of a program: Spec{"x", float32, {"batch", 64}}.
struct Spec {
  // A string names a size. In a result it may be a formula, and a monostate is an unknown extent.
  using Extent = std::variant<std::monostate, int64_t, std::string>;

  static Spec Float(std::string name) { return {std::move(name), {SW_FLOAT64}, {}, true}; }
  // It is a size of that name.
  static Spec Integer(std::string name) { return {std::move(name), {SW_INT64}, {}, true}; }

  std::string name;
  DType dtype{};
  std::vector<Extent> shape;
  bool is_number = false;
};

namespace internal {

inline List ListOfSpec(const Spec& spec) {
  const List shape = spec.is_number ? List() : MakeList();
  for (size_t i = 0; !spec.is_number && i < spec.shape.size(); ++i) {
    if (const auto* extent = std::get_if<int64_t>(&spec.shape[i])) {
      Append(shape, *extent);
    } else if (const auto* name = std::get_if<std::string>(&spec.shape[i])) {
      Append(shape, CString(*name));
    } else {
      Append(shape, nullptr);
    }
  }
  return MakeList(CString(spec.name), spec.dtype, shape);
}

inline Spec SpecIn(const sw_list* fields) {
  Spec spec{ValueAt<std::string>(fields, 0),
            ValueAt<DType>(fields, 1),
            {},
            KindAt(fields, 2) == SW_KIND_NULL};
  if (spec.is_number) return spec;
  const List shape = HandleAt<sw_list>(fields, 2, SW_KIND_LIST);
  for (int64_t i = 0; i < SizeOf(shape); ++i) {
    Spec::Extent& extent = spec.shape.emplace_back();
    if (KindAt(shape, i) == SW_KIND_INT64) extent = ValueAt<int64_t>(shape, i);
    if (KindAt(shape, i) == SW_KIND_STRING) extent = ValueAt<std::string>(shape, i);
  }
  return spec;
}

}  // namespace internal

// A function that was traced once for all sizes, and can be saved. See docs/programs.md.
class Program : public Callable {
 public:
  Program() = default;
  explicit Program(Function program) : Callable(std::move(program)) {}

  // Traces the body now. Other arrays that it uses must lie on `device`.
  template <typename Body>
  static Program Export(const std::string& name, const std::vector<Spec>& parameters, Body body,
                        DeviceOrName device = {}) {
    const List specs = MakeList();
    for (const Spec& spec : parameters) internal::Append(specs, internal::ListOfSpec(spec));
    return Program(stridewise::Export(internal::CString(name), device.get(), specs,
                                      internal::OverLists(std::move(body))));
  }

  std::vector<Spec> parameters() const { return Specs(0); }
  std::vector<Spec> results() const { return Specs(1); }

 private:
  std::vector<Spec> Specs(size_t side) const {
    std::array<List, 2> sides;
    Check(sw_program_signature(get(), sides[0].out(), sides[1].out()));
    std::vector<Spec> specs(static_cast<size_t>(internal::SizeOf(sides[side])));
    int64_t index = 0;
    for (Spec& spec : specs) {
      spec = internal::SpecIn(internal::HandleAt<sw_list>(sides[side], index++, SW_KIND_LIST));
    }
    return specs;
  }
};

}  // namespace stridewise

#endif  // STRIDEWISE_CPP_FUNCTIONS_HPP_
