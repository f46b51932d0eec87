// One check for each op that the library lists, against values computed here in plain C++.

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <numeric>

#include "arrays.h"

namespace sw::cli {
namespace {

using Checks = std::map<std::string, std::function<void(sw_device*)>>;

// Several workgroups, of which the last is not full.
constexpr int64_t kRows = 13;
constexpr int64_t kColumns = 79;
constexpr int64_t kCount = kRows * kColumns;
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Operands 0 and 1 begin with every pair of special values. No result is subnormal.
Values Operand(sw_dtype dtype, int position) {
  const Values special = IsFloat(dtype) ? Values{0.0, 1, -1, 2, -2.5, kInfinity, -kInfinity, kNan}
                                        : Values{0, 1, -1, 2, -2, 7, 31, 32, 1 << 20};
  Values values = RandomIntegers(kCount, -9999, 9999, position);
  for (double& value : values) {
    if (IsFloat(dtype)) value /= 1111;
    if (!IsFloat(dtype) && position == 1) value = std::fmod(value, 40);
  }
  const size_t size = special.size();
  for (size_t i = 0; i < size * size; ++i) values[i] = special[position == 0 ? i / size : i % size];
  return Rounded(dtype, values);
}

int32_t Int(double value) { return static_cast<int32_t>(value); }
double Truth(bool condition) { return condition ? 1 : 0; }

double FloorDivide(double a, double b) { return b == 0 ? 0 : std::floor(a / b); }
double Larger(double a, double b) { return std::isnan(a) || a > b ? a : b; }
double Smaller(double a, double b) { return std::isnan(a) || a < b ? a : b; }
bool IsShift(double count) { return count >= 0 && count < 32; }

struct Elementwise {
  const char* name;
  int arity;
  std::vector<sw_dtype> dtypes;
  double (*reference)(double, double);
  bool gives_bool = false;
  int ulps = 0;
};

std::vector<Elementwise> ElementwiseOps() {
  using D = double;
  const std::vector<sw_dtype> real = {SW_FLOAT32};
  const std::vector<sw_dtype> whole = {SW_INT32};
  const std::vector<sw_dtype> truth = {SW_BOOL};
  const std::vector<sw_dtype> both = {SW_FLOAT32, SW_INT32};
  return {
      {"add", 2, both, [](D a, D b) { return a + b; }},
      {"subtract", 2, real, [](D a, D b) { return a - b; }},
      {"multiply", 2, both, [](D a, D b) { return a * b; }},
      {"divide", 2, real, [](D a, D b) { return a / b; }},
      {"floor_divide", 2, whole, FloorDivide},
      {"remainder", 2, whole, [](D a, D b) { return b == 0 ? 0 : a - (FloorDivide(a, b) * b); }},
      {"pow", 2, real, [](D a, D b) { return std::pow(a, b); }, false, 16},
      {"maximum", 2, both, Larger},
      {"minimum", 2, real, Smaller},
      {"negative", 1, real, [](D a, D) { return -a; }},
      {"positive", 1, real, [](D a, D) { return a; }},
      {"copy", 1, whole, [](D a, D) { return a; }},
      {"abs", 1, both, [](D a, D) { return std::abs(a); }},
      {"square", 1, real, [](D a, D) { return a * a; }},
      {"floor", 1, real, [](D a, D) { return std::floor(a); }},
      {"sqrt", 1, real, [](D a, D) { return std::sqrt(a); }},
      {"exp", 1, real, [](D a, D) { return std::exp(a); }, false, 4},
      {"log", 1, real, [](D a, D) { return std::log(a); }, false, 4},
      {"tanh", 1, real, [](D a, D) { return std::tanh(a); }, false, 4},
      {"equal", 2, real, [](D a, D b) { return Truth(a == b); }, true},
      {"not_equal", 2, real, [](D a, D b) { return Truth(a != b); }, true},
      {"less", 2, real, [](D a, D b) { return Truth(a < b); }, true},
      {"less_equal", 2, whole, [](D a, D b) { return Truth(a <= b); }, true},
      {"greater", 2, whole, [](D a, D b) { return Truth(a > b); }, true},
      {"greater_equal", 2, real, [](D a, D b) { return Truth(a >= b); }, true},
      {"isnan", 1, real, [](D a, D) { return Truth(std::isnan(a)); }, true},
      {"logical_and", 2, truth, [](D a, D b) { return Truth(a != 0 && b != 0); }},
      {"logical_or", 2, truth, [](D a, D b) { return Truth(a != 0 || b != 0); }},
      {"logical_xor", 2, truth, [](D a, D b) { return Truth(a != b); }},
      {"logical_not", 1, truth, [](D a, D) { return Truth(a == 0); }},
      {"bitwise_and", 2, whole, [](D a, D b) -> D { return Int(a) & Int(b); }},
      {"bitwise_or", 2, whole, [](D a, D b) -> D { return Int(a) | Int(b); }},
      {"bitwise_xor", 2, whole, [](D a, D b) -> D { return Int(a) ^ Int(b); }},
      {"bitwise_invert", 1, whole, [](D a, D) -> D { return ~Int(a); }},
      {"bitwise_left_shift", 2, whole,
       [](D a, D b) -> D { return IsShift(b) ? Int(a) << Int(b) : 0; }},
      {"bitwise_right_shift", 2, whole,
       [](D a, D b) -> D { return Int(a) >> (IsShift(b) ? Int(b) : 31); }},
  };
}

void CheckElementwise(sw_device* device, const Elementwise& op) {
  for (const sw_dtype dtype : op.dtypes) {
    const sw_dtype result = op.gives_bool ? SW_BOOL : dtype;
    Require(device, result);
    const Values a = Operand(dtype, 0);
    const Values b = Operand(dtype, 1);
    std::vector<Argument> arguments = {ToDevice(device, dtype, a)};
    if (op.arity == 2) arguments.emplace_back(ToDevice(device, dtype, b));
    ExpectValues(Call(op.name, arguments), result,
                 Tabulate(kCount, [&](int64_t i) { return op.reference(a[i], b[i]); }),
                 Text(op.name, " of ", NameOf(dtype)), op.ulps);
  }
}

struct Reduction {
  const char* name;
  double (*reference)(const Values&);
  bool gives_position = false;
  int ulps = 0;
};

double Sum(const Values& x) { return std::accumulate(x.begin(), x.end(), 0.0); }

std::vector<Reduction> Reductions() {
  using V = const Values&;
  return {
      {"sum", Sum},
      {"mean", [](V x) { return Sum(x) / static_cast<double>(x.size()); }, false, 1},
      {"min", [](V x) { return std::ranges::min(x); }},
      {"max", [](V x) { return std::ranges::max(x); }},
      {"argmin", [](V x) { return static_cast<double>(std::ranges::min_element(x) - x.begin()); },
       true},
      {"argmax", [](V x) { return static_cast<double>(std::ranges::max_element(x) - x.begin()); },
       true},
  };
}

// Small whole numbers have ties, and sums that are exact in any order.
void CheckReduction(sw_device* device, const Reduction& op) {
  const Values x = RandomIntegers(kCount, -50, 50, 2);
  const Values expected = Tabulate(kRows, [&](int64_t row) {
    return op.reference({x.begin() + (row * kColumns), x.begin() + ((row + 1) * kColumns)});
  });
  const sw_dtype position = Supports(device, SW_INT64) ? SW_INT64 : SW_INT32;
  ExpectValues(Call(op.name, {ToDevice(device, SW_FLOAT32, x, {kRows, kColumns}), int64_t{1}}),
               op.gives_position ? position : SW_FLOAT32, expected, Text(op.name, " of each row"),
               op.ulps);
}

void Where(sw_device* device) {
  const Values condition = RandomIntegers(kCount, 0, 1, 3);
  const Values a = Operand(SW_FLOAT32, 0);
  const Values b = Operand(SW_FLOAT32, 1);
  ExpectValues(Call("where", {ToDevice(device, SW_INT32, condition),
                              ToDevice(device, SW_FLOAT32, a), ToDevice(device, SW_FLOAT32, b)}),
               SW_FLOAT32,
               Tabulate(kCount, [&](int64_t i) { return condition[i] != 0 ? a[i] : b[i]; }),
               "where");
}

void AsType(sw_device* device) {
  const Values x = Operand(SW_FLOAT32, 0);
  const Values expected = Tabulate(kCount, [&](int64_t i) {
    return std::isnan(x[i]) ? 0 : std::clamp<double>(std::trunc(x[i]), INT32_MIN, INT32_MAX);
  });
  ExpectValues(Call("astype", {ToDevice(device, SW_FLOAT32, x), sw_dtype{SW_INT32}}), SW_INT32,
               expected, "float32 as int32");
}

View Create(sw_device* device, const char* op, const std::vector<Argument>& extra = {}) {
  std::vector<Argument> arguments = {Shape{kRows, kColumns}, sw_dtype{SW_FLOAT32}, device};
  arguments.insert(arguments.begin() + 1, extra.begin(), extra.end());
  // Leaves other values in the memory that the pool will hand out.
  Upload(device, RandomBytes(kCount * sizeof(float), 4));
  return Call(op, arguments);
}

void ExpectConstant(sw_view* view, double value) {
  ExpectValues(view, SW_FLOAT32, Values(kCount, value), "the new array");
}

// Applies the op to the transpose of a matrix whose elements are their own positions.
void ExpectRearranged(sw_device* device, const char* op, const Shape& argument, int64_t count,
                      int64_t (*position)(int64_t)) {
  const Values x = Tabulate(kCount, [](int64_t i) { return static_cast<double>(i); });
  const View transposed =
      ViewOf(Upload(device, Encode(SW_INT32, x)), SW_INT32, {kColumns, kRows}, {1, kColumns});
  ExpectValues(Call(op, {transposed, argument}), SW_INT32,
               Tabulate(count, [&](int64_t i) { return x[position(i)]; }), op);
}

int64_t Transposed(int64_t i) { return (i % kRows * kColumns) + (i % kCount / kRows); }

Checks OpChecks() {
  using D = sw_device*;
  Checks checks = {
      {"where", Where},
      {"astype", AsType},
      {"zeros", [](D d) { ExpectConstant(Create(d, "zeros"), 0); }},
      {"ones", [](D d) { ExpectConstant(Create(d, "ones"), 1); }},
      {"full", [](D d) { ExpectConstant(Create(d, "full", {-2.5}), -2.5); }},
      {"empty", [](D d) { ExpectConstant(Call("copy", {7.0}, Create(d, "empty")), 7); }},
      {"reshape", [](D d) { ExpectRearranged(d, "reshape", {-1}, kCount, Transposed); }},
      {"permute_dims",
       [](D d) {
         ExpectRearranged(d, "permute_dims", {1, 0}, kCount, [](int64_t i) { return i; });
       }},
      {"broadcast_to",
       [](D d) {
         ExpectRearranged(d, "broadcast_to", {2, kColumns, kRows}, 2 * kCount, Transposed);
       }},
  };
  for (const Elementwise& op : ElementwiseOps()) {
    checks[op.name] = [op](D device) { CheckElementwise(device, op); };
  }
  for (const Reduction& op : Reductions()) {
    checks[op.name] = [op](D device) { CheckReduction(device, op); };
  }
  return checks;
}

void NoCase(sw_device* /*device*/) { Expect(false, "the suite has no case for this op"); }

}  // namespace

void AddOpChecks(Suite& suite) {
  Checks checks = OpChecks();
  List names;
  Check(sw_op_names(names.out()));
  for (int64_t i = 0; i < client::SizeOf(names); ++i) {
    const std::string name = client::StringAt(names, i);
    suite.push_back({"ops." + name, checks.try_emplace(name, NoCase).first->second});
  }
}

}  // namespace sw::cli
