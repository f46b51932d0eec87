// What varies between dispatches apart from the op: dtypes, offsets, strides, constants and sizes.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "arrays.h"

namespace sw::cli {
namespace {

constexpr int64_t kCount = 1027;

// All operands lie in one buffer, at offsets that are aligned only to their elements.
void BindingOffsets(sw_device* device) {
  constexpr int64_t kFirst = 1;
  constexpr int64_t kSecond = kCount + 7;
  constexpr int64_t kTarget = (2 * kCount) + 13;
  Values expected = RandomIntegers(4 * kCount, -999, 999, 0);
  const Buffer buffer = Upload(device, Encode(SW_INT32, expected));
  const auto part = [&](int64_t start) {
    return ViewOf(buffer, SW_INT32, {kCount}, {}, start * sizeof(int32_t));
  };
  Call("add", {part(kFirst), part(kSecond)}, part(kTarget));
  for (int64_t i = 0; i < kCount; ++i) {
    expected[kTarget + i] = expected[kFirst + i] + expected[kSecond + i];
  }
  ExpectValues(ViewOf(buffer, SW_INT32, {4 * kCount}), SW_INT32, expected,
               "a buffer after adding two of its parts into a third");
}

// A reversed matrix plus a broadcast row, into every second element of a column-major matrix.
void Strides(sw_device* device) {
  constexpr int64_t kRows = 37;
  constexpr int64_t kColumns = 29;
  constexpr int64_t kSize = kRows * kColumns;
  const Values a = RandomIntegers(kSize, -999, 999, 1);
  const Values b = RandomIntegers(kColumns, -999, 999, 2);
  Values expected = RandomIntegers(2 * kSize, -999, 999, 3);
  const Buffer target = Upload(device, Encode(SW_FLOAT32, expected));
  const View reversed = ViewOf(Upload(device, Encode(SW_FLOAT32, a)), SW_FLOAT32, {kRows, kColumns},
                               {-kColumns, -1}, (kSize - 1) * sizeof(float));
  Call("add", {reversed, ToDevice(device, SW_FLOAT32, b)},
       ViewOf(target, SW_FLOAT32, {kRows, kColumns}, {2, 2 * kRows}));
  for (int64_t i = 0; i < kSize; ++i) {
    expected[2 * ((i % kColumns * kRows) + (i / kColumns))] = a[kSize - 1 - i] + b[i % kColumns];
  }
  ExpectValues(ViewOf(target, SW_FLOAT32, {2 * kSize}), SW_FLOAT32, expected,
               "a strided destination and its gaps");
}

// A store of one byte must leave the rest of its word alone.
void SubWordStores(sw_device* device) {
  Require(device, SW_UINT8);
  Bytes expected = RandomBytes((2 * kCount) + 8, 4);
  const Buffer target = Upload(device, expected);
  for (const int64_t start : {1, 2}) {
    const Bytes source = RandomBytes(kCount, start);
    Call("copy", {ViewOf(Upload(device, source), SW_UINT8, {kCount})},
         ViewOf(target, SW_UINT8, {kCount}, {2}, start));
    for (int64_t i = 0; i < kCount; ++i) expected[start + (2 * i)] = source[i];
    Synchronize(device);
    ExpectBytes(Read(target), expected, Text("storing every second byte from offset ", start));
  }
}

// One executable runs several times in a batch, so a driver must copy each dispatch's arguments.
void Constants(sw_device* device) {
  const Values x = RandomIntegers(kCount, -999, 999, 5);
  const View input = ToDevice(device, SW_FLOAT32, x);
  const Queue queue = NewQueue(device);
  const Values addends = {0.5, -3, 1024, 7.25};
  std::vector<View> results;
  {
    const Gate gate(queue);
    for (const double addend : addends) results.push_back(Call("add", {input, addend}, {}, queue));
  }
  for (size_t k = 0; k < addends.size(); ++k) {
    ExpectValues(results[k], SW_FLOAT32,
                 Tabulate(kCount, [&](int64_t i) { return x[i] + addends[k]; }),
                 Text("adding ", addends[k]));
  }
}

// More arguments than some devices take at once.
void ManyBindings(sw_device* device) {
  std::vector<Argument> arrays;
  Values expected(kCount);
  for (int k = 0; k < 36; ++k) {
    const Values x = RandomIntegers(kCount, -999, 999, k);
    for (int64_t i = 0; i < kCount; ++i) expected[i] = x[i] - expected[i];
    arrays.emplace_back(ToDevice(device, SW_INT32, x));
  }
  const auto alternate = [](const std::vector<View>& x) -> std::vector<Argument> {
    View total = x[0];
    for (size_t k = 1; k < x.size(); ++k) total = Call("subtract", {x[k], total});
    return {total};
  };
  ExpectValues(ViewAt(CallFused(alternate, arrays), 0), SW_INT32, expected,
               Text("the alternating sum of ", arrays.size(), " arrays"));
}

// a * a - b is all rounding error where b is the rounded square: a fused multiply-add shows it.
void NoContraction(sw_device* device) {
  const Values a = Rounded(SW_FLOAT32, Tabulate(kCount, [](int64_t i) { return std::sqrt(i); }));
  const Values b = Tabulate(kCount, [&](int64_t i) { return a[i] * a[i]; });
  const auto error = [](const std::vector<View>& x) -> std::vector<Argument> {
    return {Call("subtract", {Call("multiply", {x[0], x[0]}), x[1]})};
  };
  const List results =
      CallFused(error, {ToDevice(device, SW_FLOAT32, a), ToDevice(device, SW_FLOAT32, b)});
  ExpectValues(ViewAt(results, 0), SW_FLOAT32, Values(kCount, 0), "a * a - b, rounded twice");
}

int64_t LargeCount(sw_device* device) {
  return static_cast<int64_t>(AffordableBytes(device, 4 << 20) / sizeof(float)) - 3;
}

void ManyWorkgroups(sw_device* device) {
  const int64_t count = LargeCount(device);
  const Values x = RandomIntegers(count, -999, 999, 6);
  ExpectValues(Call("add", {ToDevice(device, SW_FLOAT32, x), 0.5}), SW_FLOAT32,
               Tabulate(count, [&](int64_t i) { return x[i] + 0.5; }), "a large sum of arrays");
}

// These take several dispatches, and local memory where the device has it.
void LongReductions(sw_device* device) {
  constexpr int64_t kColumns = 67;
  const int64_t rows = LargeCount(device) / kColumns;
  const Values x = RandomIntegers(rows * kColumns, -7, 8, 7);
  const View matrix = ToDevice(device, SW_FLOAT32, x, {rows, kColumns});
  ExpectValues(Call("sum", {matrix}), SW_FLOAT32, {std::accumulate(x.begin(), x.end(), 0.0)},
               "the sum of all elements");
  Values columns(kColumns);
  for (size_t i = 0; i < x.size(); ++i) columns[i % kColumns] += x[i];
  ExpectValues(Call("sum", {matrix, int64_t{0}}), SW_FLOAT32, columns, "the sum of each column");
}

void Empty(sw_device* device) {
  const View nothing = ToDevice(device, SW_FLOAT32, {}, {0, 4});
  ExpectValues(Call("add", {nothing, nothing}), SW_FLOAT32, {}, "adding empty arrays");
  ExpectValues(Call("sum", {nothing, int64_t{0}}), SW_FLOAT32, {0, 0, 0, 0}, "the sum of no rows");
}

// One kernel that loads, computes with, converts and stores the dtype.
void Arithmetic(sw_device* device, sw_dtype dtype) {
  Require(device, dtype);
  // Reaches the upper half of 64-bit integers, while a double still holds each product.
  const bool is_unsigned = NameOf(dtype).starts_with('u');
  const int64_t most = int64_t{1} << 40;
  Values a = RandomIntegers(kCount, is_unsigned ? 0 : -most, most, 8);
  if (IsFloat(dtype)) std::ranges::transform(a, a.begin(), [](double x) { return x / 3e9; });
  a = Rounded(dtype, a);
  const Values b = RandomIntegers(kCount, 1, 100, 9);

  const char* divide = IsFloat(dtype) ? "divide" : "floor_divide";
  const auto body = [&](const std::vector<View>& x) -> std::vector<Argument> {
    return {Call("multiply", {x[0], x[1]}), Call(divide, {x[0], x[1]}),
            Call("astype", {Call("maximum", {x[0], x[1]}), sw_dtype{SW_FLOAT32}})};
  };
  const List results = CallFused(body, {ToDevice(device, dtype, a), ToDevice(device, dtype, b)});
  const auto quotient = [&](int64_t i) {
    return IsFloat(dtype) ? a[i] / b[i] : std::floor(a[i] / b[i]);
  };
  ExpectValues(ViewAt(results, 0), dtype, Tabulate(kCount, [&](int64_t i) { return a[i] * b[i]; }),
               "multiply");
  ExpectValues(ViewAt(results, 1), dtype, Tabulate(kCount, quotient), divide);
  ExpectValues(ViewAt(results, 2), SW_FLOAT32,
               Tabulate(kCount, [&](int64_t i) { return std::max(a[i], b[i]); }),
               "the maximum as float32");
}

}  // namespace

void AddKernelChecks(Suite& suite) {
  suite.insert(suite.end(), {{"kernels.binding_offsets", BindingOffsets},
                             {"kernels.strides", Strides},
                             {"kernels.sub_word_stores", SubWordStores},
                             {"kernels.constants", Constants},
                             {"kernels.many_bindings", ManyBindings},
                             {"kernels.no_contraction", NoContraction},
                             {"kernels.many_workgroups", ManyWorkgroups},
                             {"kernels.long_reductions", LongReductions},
                             {"kernels.empty", Empty}});
  for (const sw_dtype dtype :
       {SW_INT8, SW_INT16, SW_INT32, SW_INT64, SW_UINT8, SW_UINT16, SW_UINT32, SW_UINT64,
        SW_FLOAT16, SW_BFLOAT16, SW_FLOAT32, SW_FLOAT64}) {
    suite.push_back(
        {"types." + NameOf(dtype), [=](sw_device* device) { Arithmetic(device, dtype); }});
  }
}

}  // namespace sw::cli
