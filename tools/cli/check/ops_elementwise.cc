// Checks of the elementwise ops, against values computed here in plain C++.

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "ops.h"

namespace sw::cli {
namespace {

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

double NextAfter(double a, double b) {
  return std::nextafter(static_cast<float>(a), static_cast<float>(b));
}

double LogAddExp(double a, double b) {
  return a == b ? a + std::numbers::ln2 : Larger(a, b) + std::log1p(std::exp(-std::abs(a - b)));
}

double BesselI0(double x) {
  double sum = 1;
  for (int k = 40; k > 0; --k) sum = 1 + (sum * x * x / (4 * k * k));
  return sum;
}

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
      {"cbrt", 1, real, [](D a, D) { return std::cbrt(a); }, false, 4},
      {"i0", 1, real, [](D a, D) { return BesselI0(a); }, false, 16},
      {"gcd", 2, whole, [](D a, D b) -> D { return std::gcd(Int(a), Int(b)); }},
      {"exp", 1, real, [](D a, D) { return std::exp(a); }, false, 4},
      {"log", 1, real, [](D a, D) { return std::log(a); }, false, 4},
      {"tanh", 1, real, [](D a, D) { return std::tanh(a); }, false, 4},
      {"expm1", 1, real, [](D a, D) { return std::expm1(a); }, false, 4},
      {"log1p", 1, real, [](D a, D) { return std::log1p(a); }, false, 4},
      {"log2", 1, real, [](D a, D) { return std::log2(a); }, false, 4},
      {"log10", 1, real, [](D a, D) { return std::log10(a); }, false, 4},
      {"sin", 1, real, [](D a, D) { return std::sin(a); }, false, 4},
      {"cos", 1, real, [](D a, D) { return std::cos(a); }, false, 4},
      {"tan", 1, real, [](D a, D) { return std::tan(a); }, false, 4},
      {"asin", 1, real, [](D a, D) { return std::asin(a); }, false, 4},
      {"acos", 1, real, [](D a, D) { return std::acos(a); }, false, 4},
      {"atan", 1, real, [](D a, D) { return std::atan(a); }, false, 4},
      {"sinh", 1, real, [](D a, D) { return std::sinh(a); }, false, 4},
      {"cosh", 1, real, [](D a, D) { return std::cosh(a); }, false, 4},
      {"asinh", 1, real, [](D a, D) { return std::asinh(a); }, false, 4},
      {"acosh", 1, real, [](D a, D) { return std::acosh(a); }, false, 4},
      {"atanh", 1, real, [](D a, D) { return std::atanh(a); }, false, 4},
      {"erf", 1, real, [](D a, D) { return std::erf(a); }, false, 4},
      {"atan2", 2, real, [](D a, D b) { return std::atan2(a, b); }, false, 4},
      {"hypot", 2, real, [](D a, D b) { return std::hypot(a, b); }, false, 4},
      {"logaddexp", 2, real, LogAddExp, false, 4},
      {"ceil", 1, real, [](D a, D) { return std::ceil(a); }},
      {"trunc", 1, real, [](D a, D) { return std::trunc(a); }},
      {"round", 1, real, [](D a, D) { return std::nearbyint(a); }},
      {"sign", 1, whole, [](D a, D) { return Truth(a > 0) - Truth(a < 0); }},
      {"copysign", 2, real, [](D a, D b) { return std::copysign(a, b); }},
      {"nextafter", 2, real, NextAfter},
      {"reciprocal", 1, real, [](D a, D) { return 1 / a; }},
      {"clip", 2, both, Larger},
      {"conj", 1, real, [](D a, D) { return a; }},
      {"signbit", 1, real, [](D a, D) { return Truth(std::signbit(a)); }, true},
      {"isinf", 1, real, [](D a, D) { return Truth(std::isinf(a)); }, true},
      {"isfinite", 1, real, [](D a, D) { return Truth(std::isfinite(a)); }, true},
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

void Ldexp(sw_device* device) {
  const Values x = Operand(SW_FLOAT32, 0);
  const Values n = RandomIntegers(kCount, -100, 100, 1);
  ExpectValues(Call("ldexp", {ToDevice(device, SW_FLOAT32, x), ToDevice(device, SW_INT32, n)}),
               SW_FLOAT32, Tabulate(kCount, [&](int64_t i) { return std::ldexp(x[i], Int(n[i])); }),
               "ldexp");
}

void AsType(sw_device* device) {
  const Values x = Operand(SW_FLOAT32, 0);
  const Values expected = Tabulate(kCount, [&](int64_t i) {
    return std::isnan(x[i]) ? 0 : std::clamp<double>(std::trunc(x[i]), INT32_MIN, INT32_MAX);
  });
  ExpectValues(Call("astype", {ToDevice(device, SW_FLOAT32, x), sw_dtype{SW_INT32}}), SW_INT32,
               expected, "float32 as int32");
}

}  // namespace

void AddElementwiseChecks(Checks& checks) {
  checks.insert({{"where", Where}, {"ldexp", Ldexp}, {"astype", AsType}});
  for (const Elementwise& op : ElementwiseOps()) {
    checks[op.name] = [op](sw_device* device) { CheckElementwise(device, op); };
  }
}

}  // namespace sw::cli
