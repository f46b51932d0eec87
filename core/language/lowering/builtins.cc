#include "core/language/lowering/builtins.h"

#include <limits>
#include <numbers>

#include "core/compiler/ir/hints.h"
#include "core/language/lowering/arithmetic.h"

namespace sw::language {
namespace {

struct Invocation {
  // The values of the parameters, of which the last `optional` may be Unset.
  Values Take(std::initializer_list<std::string_view> parameters, size_t optional = 0) const {
    Values values = arguments.Match(name, {parameters.begin(), parameters.size()});
    for (size_t i = 0; i + optional < values.size(); ++i) {
      if (!std::holds_alternative<Unset>(values[i])) continue;
      Fail(SW_WRONG_TYPE, name, ": argument '", parameters.begin()[i], "' is missing");
    }
    return values;
  }

  Number TakeNumber() const { return ToNumber(context, Take({"x"})[0]); }

  std::vector<Number> TakeNumbers(size_t fewest, size_t most) const {
    const size_t count = arguments.positional.size();
    if (!arguments.keywords.empty()) Fail(SW_WRONG_TYPE, name, " takes no keyword arguments");
    if (count < fewest || count > most) {
      Fail(SW_WRONG_TYPE, name, " takes ",
           fewest == most   ? ""
           : count < fewest ? "at least "
                            : "at most ",
           count < fewest ? fewest : most, " arguments, not ", count);
    }
    std::vector<Number> numbers;
    numbers.reserve(count);
    for (const Value& value : arguments.positional) numbers.push_back(ToNumber(context, value));
    return numbers;
  }

  Context& context;
  const WorkItem& item;
  std::string_view name;
  const Arguments& arguments;
};

Values ItemsOrSelf(const Value& value) {
  const auto* tuple = std::get_if<TupleRef>(&value);
  return tuple != nullptr ? **tuple : Values{value};
}

int64_t ToConstant(const Value& value, const char* what) {
  const auto* number = std::get_if<Number>(&value);
  if (number == nullptr || !number->scalar || !std::holds_alternative<int64_t>(*number->scalar)) {
    Fail(SW_WRONG_TYPE, what, " must be a constant integer");
  }
  return std::get<int64_t>(*number->scalar);
}

std::optional<Type> PythonType(const Context& context, std::string_view name) {
  if (name == "bool") return Type{DType::kBool, true};
  if (name == "int") return Type{context.int_type, true};
  if (name == "float") return Type{context.float_type, true};
  return name == "complex" ? std::optional(Type{ComplexOf(context.float_type), true})
                           : std::nullopt;
}

// Python's floats are computed in float64, but as a dtype they follow the kernel's arrays.
DType DTypeFor(const Context& context, Type type) {
  if (!(type.is_weak || type.is_inferred) || !IsInexact(type.dtype)) return type.dtype;
  return IsComplex(type.dtype) ? ComplexOf(context.array_float) : context.array_float;
}

DType ToDType(const Context& context, const Value& value) {
  if (const auto* dtype = std::get_if<DType>(&value)) return *dtype;
  const auto* builtin = std::get_if<Builtin>(&value);
  const std::optional<Type> type = PythonType(context, builtin != nullptr ? builtin->name : "");
  if (!type) Fail(SW_WRONG_TYPE, "expected a dtype, not ", Describe(value));
  return DTypeFor(context, *type);
}

template <Number GridAxis::* kMember>
Value OfAxis(const Invocation& call) {
  const int64_t axis = ToConstant(call.Take({"axis"})[0], "the axis");
  if (axis < 0 || axis >= std::ssize(call.item.axes)) {
    Fail(SW_INVALID_ARGUMENT, call.name, ": the grid has no axis ", axis, "; its rank is ",
         call.item.axes.size());
  }
  return call.item.axes[axis].*kMember;
}

void RequireWholeWorkgroup(const Invocation& call) {
  call.context.facts.Learn(call.context.facts.cooperates);
  if (!call.context.diverged()) return;
  Fail(SW_INVALID_ARGUMENT, call.name, " is under divergent control flow: every work-item of a ",
       "workgroup must reach it, but an if, a loop, a break, a continue or a return before it ",
       "depends on a value that differs between them");
}

Value Barrier(const Invocation& call) {
  call.Take({});
  RequireWholeWorkgroup(call);
  call.context.Where(call.context.Allowed(false), [&] { call.context.Barrier(); });
  return None{};
}

Value LocalBarrier(const Invocation& call) {
  call.Take({});
  RequireWholeWorkgroup(call);
  call.context.builder().Emit(ir::Op::kBarrier, DType::kNone, {}, {}, {},
                              ir::kSharesOnlyLocalMemory);
  return None{};
}

template <ir::Op kCombine>
Value ReduceWorkgroup(const Invocation& call) {
  const Values values = call.Take({"x", "size"}, 1);
  const Number number = ToNumber(call.context, values[0]);
  const uint32_t size = std::holds_alternative<Unset>(values[1])
                            ? call.context.group_size
                            : static_cast<uint32_t>(ToConstant(values[1], "the size"));
  RequireWholeWorkgroup(call);
  const auto reduce = [&](ir::Value part) { return TeamReduce(part, {kCombine, size}); };
  const ir::Value own = ValueAs(call.context, number, number.dtype);
  const ir::Value all = IsComplex(number.dtype)
                            ? ir::Value(reduce(own.real()), reduce(own.imaginary()))
                            : reduce(own);
  return Typed(all, number.dtype, /*varies=*/size < call.context.group_size);
}

// The last operand gives the dtype. A real first factor stays real, which halves the work.
Value MultiplyAdd(const Invocation& call) {
  const std::vector<Number> numbers = call.TakeNumbers(3, 3);
  const DType dtype = numbers[2].dtype;
  const bool scales = IsComplex(dtype) && !IsComplex(numbers[0].dtype);
  const ir::Value a = ValueAs(call.context, numbers[0], scales ? PartOf(dtype) : dtype);
  const ir::Value b = ValueAs(call.context, numbers[1], dtype);
  const ir::Value c = ValueAs(call.context, numbers[2], dtype);
  return Typed(scales ? ir::Value(Fma(a, b.real(), c.real()), Fma(a, b.imaginary(), c.imaginary()))
                      : Fma(a, b, c),
               dtype, std::ranges::any_of(numbers, &Number::varies));
}

template <Array::Space kSpace>
Value Declare(const Invocation& call) {
  const Values values = call.Take({"shape", "dtype", "fill"}, 1);
  if (kSpace == Array::Space::kLocal) RequireWholeWorkgroup(call);
  Dims shape;
  for (const Value& extent : ItemsOrSelf(values[0])) {
    shape.push_back(ToConstant(extent, "each size of the shape"));
  }
  std::optional<Number> fill;
  if (!std::holds_alternative<Unset>(values[2]) && !std::holds_alternative<None>(values[2])) {
    fill = ToNumber(call.context, values[2]);
  }
  return std::make_shared<const Array>(
      DeclareArray(call.context, kSpace, shape, ToDType(call.context, values[1]), fill));
}

template <ir::Atomic::Kind kKind>
Value Atomic(const Invocation& call) {
  constexpr bool kCompares = kKind == ir::Atomic::Kind::kCompareExchange;
  Context& context = call.context;
  const Values values = kCompares ? call.Take({"array", "index", "expected", "value"})
                                  : call.Take({"array", "index", "value"});
  std::vector<Index> indices;
  for (const Value& index : ItemsOrSelf(values[1])) indices.emplace_back(ToNumber(context, index));
  const Array element = ElementOf(context, values[0], indices);
  return UpdateAtomically(context, kKind, element, ToNumber(context, values.back()),
                          kCompares ? std::optional(ToNumber(context, values[2])) : std::nullopt);
}

Value Length(const Invocation& call) {
  const Value value = call.Take({"x"})[0];
  if (const auto* tuple = std::get_if<TupleRef>(&value)) {
    return Literal(call.context, int64_t{std::ssize(**tuple)});
  }
  const auto* array = std::get_if<ArrayRef>(&value);
  if (array == nullptr || (*array)->axes.empty()) {
    Fail(SW_WRONG_TYPE, "len takes a tuple or an array of rank 1 or more");
  }
  return (*array)->axes[0].extent;
}

Value MakeRange(const Invocation& call) {
  std::vector<Number> bounds = call.TakeNumbers(1, 3);
  for (Number& bound : bounds) {
    const std::optional<Number> integer = AsInt(call.context, bound);
    if (!integer)
      Fail(SW_WRONG_TYPE, "range takes integers, not ", NameOf(TypeOf(call.context, bound)));
    bound = *integer;
  }
  if (bounds.size() == 1) bounds.insert(bounds.begin(), Literal(call.context, int64_t{0}));
  if (bounds.size() == 2) bounds.push_back(Literal(call.context, int64_t{1}));
  return std::make_shared<const Range>(Range{bounds[0], bounds[1], bounds[2]});
}

// The CPU's vectoriser sees consecutive addresses only if the counter is the same in all lanes.
Value MakeGroupRange(const Invocation& call) {
  Range range = *std::get<RangeRef>(MakeRange(call));
  const GridAxis& axis = call.item.axes.back();
  range.step = axis.local_size;
  if (axis.local_size.range.lowest > 1 && call.context.device.is_host()) {
    range.lane = axis.local_id;
  } else if (axis.local_size.range.lowest > 1) {
    range.start = Apply(call.context, "add", {range.start, axis.local_id});
  }
  return std::make_shared<const Range>(range);
}

Value MakeUnrolledRange(const Invocation& call) {
  ToConstant(call.Take({"count"})[0], "the count");
  Range range = *std::get<RangeRef>(MakeRange(call));
  range.is_unrolled = true;
  return std::make_shared<const Range>(range);
}

Value Extreme(const Invocation& call) {
  const std::vector<Number> numbers = call.TakeNumbers(2, kMostNames);
  Number result = numbers[0];
  for (const Number& number : std::span(numbers).subspan(1)) {
    result = Apply(call.context, call.name == "min" ? "minimum" : "maximum", {result, number});
  }
  return result;
}

std::string_view LastPart(std::string_view name) { return name.substr(name.find('.') + 1); }

Value RoundToInt(const Invocation& call) {
  const Number whole = Apply(call.context, LastPart(call.name), {call.TakeNumber()});
  return Cast(call.context, whole, {call.context.int_type, true});
}

Value CastToPython(const Invocation& call) {
  Context& context = call.context;
  if (call.name != "complex" || call.arguments.positional.size() != 2) {
    return Cast(context, call.TakeNumber(), PythonType(context, call.name).value_or(Type{}));
  }
  const std::vector<Number> parts = call.TakeNumbers(2, 2);
  const auto part = [&](size_t i) { return Cast(context, parts[i], {context.float_type}).value; };
  Number number =
      Typed({part(0), part(1)}, ComplexOf(context.float_type), parts[0].varies || parts[1].varies);
  number.is_weak = true;
  return number;
}

Value AsType(const Invocation& call) {
  const Values values = call.Take({"x", "dtype"});
  return Cast(call.context, ToNumber(call.context, values[0]), {ToDType(call.context, values[1])});
}

Value Where(const Invocation& call) {
  const std::vector<Number> numbers = call.TakeNumbers(3, 3);
  return Choose(call.context, IsNonzero(call.context, numbers[0]), numbers[1], numbers[2]);
}

// Python's math computes in floats, where an op would keep a byte's dtype or take float16.
Number ForMath(Context& context, const Number& number) {
  return IsInexact(number.dtype) ? number : Cast(context, number, {context.float_type, true});
}

Value Fmod(const Invocation& call) {
  Context& context = call.context;
  const std::vector<Number> numbers = call.TakeNumbers(2, 2);
  for (const Number& number : numbers) {
    if (IsComplex(number.dtype)) Fail(SW_WRONG_TYPE, "math.fmod takes real numbers");
  }
  const Number a = ForMath(context, numbers[0]);
  const Number b = ForMath(context, numbers[1]);
  const Number size =
      Apply(context, "remainder", {Apply(context, "abs", {a}), Apply(context, "abs", {b})});
  return Apply(context, "copysign", {size, a});
}

Value Elementwise(const Invocation& call) {
  const ElementwiseOp& op =
      *call.context.find_op(call.name == "math.fabs" ? "abs" : LastPart(call.name));
  std::vector<Number> numbers = call.TakeNumbers(op.arity, op.arity);
  if (call.name.starts_with("math.") && call.name != "math.gcd") {
    if (call.name != "math.ldexp") numbers.back() = ForMath(call.context, numbers.back());
    numbers.front() = ForMath(call.context, numbers.front());
  }
  return Apply(call.context, op.name, std::move(numbers));
}

struct Entry {
  std::string_view name;
  Value (*function)(const Invocation&);
  bool is_for_library = false;
};

constexpr auto kFunctions = std::to_array<Entry>({
    {"abs", Elementwise},
    {"bool", CastToPython},
    {"complex", CastToPython},
    {"float", CastToPython},
    {"int", CastToPython},
    {"len", Length},
    {"max", Extreme},
    {"min", Extreme},
    {"pow", Elementwise},
    {"range", MakeRange},
    {"round", RoundToInt},
    {"math.ceil", RoundToInt},
    {"math.fabs", Elementwise},
    {"math.floor", RoundToInt},
    {"math.fmod", Fmod},
    {"math.trunc", RoundToInt},
    {"sw.astype", AsType},
    {"sw.atomic_add", Atomic<ir::Atomic::Kind::kAdd>},
    {"sw.atomic_compare_exchange", Atomic<ir::Atomic::Kind::kCompareExchange>},
    {"sw.atomic_exchange", Atomic<ir::Atomic::Kind::kExchange>},
    {"sw.atomic_max", Atomic<ir::Atomic::Kind::kMax>},
    {"sw.atomic_min", Atomic<ir::Atomic::Kind::kMin>},
    {"sw.barrier", Barrier},
    {"sw.fma", MultiplyAdd, /*is_for_library=*/true},
    {"sw.global_id", OfAxis<&GridAxis::global_id>},
    {"sw.global_size", OfAxis<&GridAxis::global_size>},
    {"sw.group_id", OfAxis<&GridAxis::group_id>},
    {"sw.group_max", ReduceWorkgroup<ir::Op::kMax>, /*is_for_library=*/true},
    {"sw.group_range", MakeGroupRange, /*is_for_library=*/true},
    {"sw.group_sum", ReduceWorkgroup<ir::Op::kAdd>, /*is_for_library=*/true},
    {"sw.local_array", Declare<Array::Space::kLocal>},
    {"sw.local_barrier", LocalBarrier, /*is_for_library=*/true},
    {"sw.local_id", OfAxis<&GridAxis::local_id>},
    {"sw.local_size", OfAxis<&GridAxis::local_size>},
    {"sw.num_groups", OfAxis<&GridAxis::num_groups>},
    {"sw.private_array", Declare<Array::Space::kPrivate>},
    {"sw.unrolled", MakeUnrolledRange, /*is_for_library=*/true},
    {"sw.where", Where},
});

const Entry* FindEntry(std::string_view name) {
  const auto* entry = std::ranges::find(kFunctions, name, &Entry::name);
  return entry == kFunctions.end() ? nullptr : entry;
}

// The ops that Python's math has too. Its remainder is another function than the op of that name.
bool IsMathOp(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"acos",      "acosh", "asin",  "asinh", "atan", "atan2", "atanh", "cbrt",
       "copysign",  "cos",   "cosh",  "erf",   "exp",  "expm1", "gcd",   "hypot",
       "isfinite",  "isinf", "isnan", "ldexp", "log",  "log10", "log1p", "log2",
       "nextafter", "pow",   "sin",   "sinh",  "sqrt", "tan",   "tanh"});
  return std::ranges::find(kNames, name) != kNames.end();
}

Number LimitOf(const Context& context, std::string_view name) {
  const auto of = [&]<typename Float>(std::numeric_limits<Float> limits) -> double {
    return name == "eps" ? limits.epsilon() : limits.min();
  };
  return Literal(context, context.array_float == DType::kFloat32
                              ? of(std::numeric_limits<float>())
                              : of(std::numeric_limits<double>()));
}

Value MemberOf(const Context& context, const std::string& space, const std::string& name) {
  constexpr auto kConstants = std::to_array<std::pair<std::string_view, double>>(
      {{"pi", std::numbers::pi},
       {"tau", 2 * std::numbers::pi},
       {"e", std::numbers::e},
       {"inf", std::numeric_limits<double>::infinity()},
       {"nan", std::numeric_limits<double>::quiet_NaN()}});
  for (const auto& [constant, value] : kConstants) {
    if (name == constant) return Literal(context, value);
  }
  if (context.is_library && (name == "eps" || name == "tiny")) return LimitOf(context, name);
  const std::string full_name = absl::StrCat(space, ".", name);
  const bool is_op = space == "math" ? IsMathOp(name) : context.find_op(name) != nullptr;
  const Entry* entry = FindEntry(full_name);
  const bool is_function = entry != nullptr && (context.is_library || !entry->is_for_library);
  if (is_op || is_function) return Builtin{full_name};
  try {
    return ParseDType(space == "sw" ? name : "");
  } catch (const Error&) {
    Fail(SW_NOT_FOUND, "'", full_name, "' is not available in a kernel");
  }
}

Value AttributeOf(Context& context, const Array& array, const std::string& name) {
  if (name == "dtype") return array.dtype;
  if (name == "ndim") return Literal(context, int64_t{std::ssize(array.axes)});
  Values shape;
  for (const Array::Axis& axis : array.axes) shape.emplace_back(axis.extent);
  if (name == "shape") return std::make_shared<const Values>(std::move(shape));
  if (name != "size") Fail(SW_NOT_FOUND, "an array in a kernel has no attribute '", name, "'");
  Number size = Literal(context, int64_t{1});
  for (const Array::Axis& axis : array.axes) size = Apply(context, "multiply", {size, axis.extent});
  return size;
}

}  // namespace

Values Arguments::Match(std::string_view function,
                        std::span<const std::string_view> parameters) const {
  if (positional.size() > parameters.size()) {
    Fail(SW_WRONG_TYPE, function, " takes ", parameters.size(), " arguments, not ",
         positional.size());
  }
  Values values = positional;
  values.resize(parameters.size());
  for (const auto& [name, value] : keywords) {
    const size_t position = std::ranges::find(parameters, name) - parameters.begin();
    if (position == parameters.size())
      Fail(SW_WRONG_TYPE, function, " has no parameter '", name, "'");
    if (!std::holds_alternative<Unset>(std::exchange(values[position], value))) {
      Fail(SW_WRONG_TYPE, function, " is given two values for '", name, "'");
    }
  }
  return values;
}

std::optional<Builtin> FindBuiltin(std::string_view name) {
  if (name != "sw" && name != "math" && FindEntry(name) == nullptr) return std::nullopt;
  return Builtin{std::string(name)};
}

Value AttributeOf(Context& context, const Value& value, const std::string& name) {
  const auto* space = std::get_if<Builtin>(&value);
  if (space != nullptr && (space->name == "sw" || space->name == "math")) {
    return MemberOf(context, space->name, name);
  }
  if (name == "real" || name == "imag") {
    const Number number = ToNumber(context, value);
    if (IsComplex(number.dtype)) return Apply(context, name, {number});
    return name == "real" ? number
                          : Cast(context, Literal(context, false), TypeOf(context, number));
  }
  if (const auto* array = std::get_if<ArrayRef>(&value)) return AttributeOf(context, **array, name);
  const auto* number = std::get_if<Number>(&value);
  if (number != nullptr && name == "dtype") return DTypeFor(context, TypeOf(context, *number));
  Fail(SW_NOT_FOUND, Describe(value), " has no attribute '", name, "'");
}

Value CallBuiltin(Context& context, const WorkItem& item, const Builtin& function,
                  const Arguments& arguments) {
  if (function.name == "sw" || function.name == "math") {
    Fail(SW_WRONG_TYPE, "the module '", function.name, "' cannot be called");
  }
  const Entry* entry = FindEntry(function.name);
  return (entry != nullptr ? entry->function
                           : Elementwise)({context, item, function.name, arguments});
}

Value CallDType(Context& context, DType dtype, const Arguments& arguments) {
  if (arguments.positional.size() != 1 || !arguments.keywords.empty()) {
    Fail(SW_WRONG_TYPE, "a cast to ", Name(dtype), " takes one number");
  }
  return Cast(context, ToNumber(context, arguments.positional[0]), {dtype});
}

Number ToNumber(Context& context, const Value& value) {
  if (const auto* number = std::get_if<Number>(&value)) return *number;
  const auto* array = std::get_if<ArrayRef>(&value);
  if (array == nullptr) Fail(SW_WRONG_TYPE, "expected a number, not ", Describe(value));
  if (!(*array)->axes.empty()) {
    Fail(SW_WRONG_TYPE, "expected a number, not an array of rank ", (*array)->axes.size(),
         "; a kernel computes with single elements");
  }
  return Load(context, **array);
}

Array ElementOf(Context& context, const Value& array, std::span<const Index> indices) {
  const auto* whole = std::get_if<ArrayRef>(&array);
  if (whole == nullptr) Fail(SW_WRONG_TYPE, "expected an array, not ", Describe(array));
  Array element = Subscript(context, **whole, indices);
  if (!element.axes.empty()) {
    Fail(SW_WRONG_TYPE, "a kernel writes single elements, but this view of '", element.name,
         "' has rank ", element.axes.size());
  }
  return element;
}

}  // namespace sw::language
