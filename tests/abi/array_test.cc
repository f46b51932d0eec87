// The C++ interface of array.hpp.

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <complex>
#include <filesystem>
#include <stridewise/array.hpp>
#include <thread>

#include "tests/abi/expect_error.h"

// A program's own function may have the name of an op.
namespace array_test_user {

int median(const stridewise::Array& x);  // NOLINT(readability-identifier-naming)
static_assert(std::is_same_v<decltype(median(stridewise::Array())), int>);

}  // namespace array_test_user

namespace stridewise::array_test {
namespace {

// The operators of Array leave a View alone, though that converts to one.
static_assert(std::is_same_v<decltype(!View()), bool>);

using Longs = std::vector<int64_t>;

// 0, 1, 2 and so on.
Array Ramp(const Longs& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return reshape(arange(count), shape);
}

testing::AssertionResult Holds(const Array& x, const Longs& shape,
                               const std::vector<double>& values) {
  const std::vector<double> actual = astype(x, float64).ToVector<double>();
  if (x.shape() == shape && actual == values) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "it has the shape " << testing::PrintToString(x.shape())
                                     << " and holds " << testing::PrintToString(actual);
}

TEST(CppArray, ComesFromBracesContainersAndBytes) {
  const size_t rows = 2;
  const Array x({rows, 2}, {1.0F, 2.0F, 3.0F, 4.0F}, "local-sync");
  EXPECT_TRUE(Holds(x, {2, 2}, {1, 2, 3, 4}));
  EXPECT_EQ(Name(x.dtype()), "float32");
  EXPECT_EQ(x.device(), GetDevice("local-sync"));
  EXPECT_EQ(x.ToDevice({}).device(), GetDevice());
  EXPECT_EQ(x.rank(), 2);
  EXPECT_EQ(x.size(), 4);
  EXPECT_EQ(Array({}, {int8_t{-3}}).Item<int8_t>(), -3);
  EXPECT_EQ(Array(std::vector<size_t>{2}, std::array{true, false}).ToVector<bool>(),
            (std::vector{true, false}));
  EXPECT_TRUE(Holds(Array({0, 3}, std::vector<double>()), {0, 3}, {}));

  const std::array<uint8_t, 2> bytes = {0x38, 0xC0};
  EXPECT_TRUE(Holds(Array::FromBytes({2}, float8_e4m3fn, bytes.data(), 2), {2}, {1, -2}));
  std::array<float, 2> column{};
  x(Slice(), 1).ReadBytes(column.data(), sizeof column);
  EXPECT_EQ(column, (std::array{2.0F, 4.0F}));

  ExpectError(SW_INVALID_ARGUMENT, "12 bytes, not 8", [] { Array({3}, {1.0F, 2.0F}); });
  ExpectError(SW_INVALID_ARGUMENT, "32 axes", [] { Array(Longs(33, 1), {1}); });
  ExpectError(SW_OVERFLOW, "does not fit", [] { Array({SIZE_MAX}, {1}); });
  ExpectError(SW_WRONG_TYPE, "float32, not float64", [&] { x.ToVector<double>(); });
  ExpectError(SW_INVALID_ARGUMENT, "4 elements", [&] { x.Item<float>(); });
  ExpectError(SW_OUT_OF_RANGE, "axis 2", [&] { x.extent(2); });
  ExpectError(SW_INVALID_ARGUMENT, "zero byte", [&] { x.ToDevice(std::string("cpu\0x", 5)); });
}

// Array({2, 2}, "cpu") would hold those letters.
static_assert(!std::is_constructible_v<Array, Longs, decltype("cpu")> &&
              !std::is_constructible_v<Array, Longs, std::string> &&
              std::is_constructible_v<Array, Longs, std::vector<char>>);

TEST(CppArray, ANullOneIsRefusedEvenWhereThereIsADefault) {
  Array source = Ramp({2});
  const Array x = std::move(source);
  // NOLINTBEGIN(bugprone-use-after-move)
  EXPECT_TRUE(source.is_null());
  ExpectError(SW_INVALID_ARGUMENT, "moved from", [&] { clip(x, source); });
  ExpectError(SW_INVALID_ARGUMENT, "moved from", [&] { index(x, std::vector{source}); });
  ExpectError(SW_INVALID_ARGUMENT, "moved from", [&] { source.Assign(1); });
  ExpectError(SW_INVALID_ARGUMENT, "moved from", [&] { source(); });
  // NOLINTEND(bugprone-use-after-move)
  ExpectError(SW_INVALID_ARGUMENT, "never assigned", [&] { Program()(x); });
}

template <typename Kind, typename T>
constexpr bool kTakes = std::is_convertible_v<T, Optional<Kind>>;
static_assert(kTakes<kind::Integers, std::vector<size_t>> && kTakes<kind::Integer, Size>);
static_assert(!kTakes<kind::Integers, double> && !kTakes<kind::Integers, std::string>);
static_assert(!kTakes<kind::Integer, bool> && !kTakes<kind::Integer, Longs>);
static_assert(!kTakes<bool, int> && !kTakes<bool, const char*> && !kTakes<DType, int>);
static_assert(!kTakes<Array, double> && !kTakes<kind::Arrays, Array> && !kTakes<Device, int>);
static_assert(!std::is_convertible_v<std::nullopt_t, Required<kind::Operand>>);

TEST(CppOps, TakeEachKindOfArgument) {
  const Array x = Ramp({2, 3});
  EXPECT_TRUE(Holds(sum(x), {}, {15}));
  EXPECT_TRUE(Holds(sum(x, 1, {}, true), {2, 1}, {3, 12}));
  EXPECT_TRUE(Holds(sum(x, {0, 1}), {}, {15}));
  EXPECT_TRUE(Holds(sum(x, Longs()), {2, 3}, {0, 1, 2, 3, 4, 5}));
  EXPECT_TRUE(Holds(sum(x, std::optional<int>()), {}, {15}));
  EXPECT_TRUE(Holds(full({}, 2.5), {}, {2.5}));
  EXPECT_TRUE(Holds(arange(1, 2, 0.5), {2}, {1, 1.5}));
  EXPECT_TRUE(Holds(clip(x, {}, Float16(2)), {2, 3}, {0, 1, 2, 2, 2, 2}));
  EXPECT_TRUE(Holds(pad(x[0], {{1, 2}}, std::string("edge")), {6}, {0, 0, 1, 2, 2, 2}));
  EXPECT_TRUE(Holds(pad(x[1], {1, 0}, "constant", 9), {4}, {9, 3, 4, 5}));
  EXPECT_TRUE(Holds(concat({x[1], x[0]}), {6}, {3, 4, 5, 0, 1, 2}));
  EXPECT_TRUE(Holds(einsum("ij,ij->i", std::vector{x, x}), {2}, {5, 50}));
  EXPECT_TRUE(Holds(index(x, {{}, Array({1}, {2})}), {2, 1}, {2, 5}));
  EXPECT_EQ(full({}, UINT64_MAX, uint64).Item<uint64_t>(), UINT64_MAX);
  EXPECT_EQ((x(1, 0) * std::complex(0.0, 2.0)).Item<std::complex<double>>().imag(), 6);
  EXPECT_EQ(zeros({1}, int8, "local-sync").device(), GetDevice("local-sync"));
  EXPECT_EQ(zeros(1, {}, GetDevice("local-sync")).device(), GetDevice("local-sync"));
  ExpectError(SW_INVALID_ARGUMENT, "matmul", [&] { matmul(x, x); });
}

TEST(CppOps, GiveEachKindOfResult) {
  const auto [values, indices] = top_k(Array({3}, {5, 9, 7}), 2);
  EXPECT_TRUE(Holds(values, {2}, {9, 7}));
  EXPECT_TRUE(Holds(indices, {2}, {1, 2}));
  EXPECT_TRUE(Holds(unstack(Ramp({2, 3}), 1).at(2), {2}, {2, 5}));
  EXPECT_EQ(broadcast_shapes({{2, 1}, {3}}), (Longs{2, 3}));
  EXPECT_EQ(result_type({zeros(1, int8), uint8}), int16);
  EXPECT_TRUE(isdtype(bool_, "bool"));
  EXPECT_FALSE(can_cast(float64, float32));
  EXPECT_EQ(finfo(float16).max, 65504);
  EXPECT_EQ(iinfo(uint64).max, UINT64_MAX);
  EXPECT_EQ(iinfo(int8).max, 127U);
  EXPECT_EQ(iinfo(int8).min, -128);
  EXPECT_EQ(iinfo(uint8).min, 0);
}

TEST(CppOperators, MeanWhatTheyDoInPython) {
  const Array x({3}, {-3, 2, 6});
  const std::vector<std::pair<Array, std::vector<double>>> cases = {
      {x + 1, {-2, 3, 7}},         {1 - x, {4, -1, -5}},
      {x * x, {9, 4, 36}},         {x / 4, {-0.75, 0.5, 1.5}},
      {x % 4, {1, 2, 2}},          {x & 3, {1, 2, 2}},
      {x | 3, {-1, 3, 7}},         {x ^ 3, {-2, 1, 5}},
      {x << 1, {-6, 4, 12}},       {x >> 1, {-2, 1, 3}},
      {x == 2, {0, 1, 0}},         {x != 2, {1, 0, 1}},
      {x < 2, {1, 0, 0}},          {x <= 2, {1, 1, 0}},
      {x > 2, {0, 0, 1}},          {x >= 2, {0, 1, 1}},
      {x > 0 && x < 6, {0, 1, 0}}, {x < 0 || x > 2, {1, 0, 1}},
      {-x, {3, -2, -6}},           {+x, {-3, 2, 6}},
      {~x, {2, -3, -7}},           {!(x - 2), {0, 1, 0}}};
  for (size_t i = 0; i < cases.size(); ++i) {
    EXPECT_TRUE(Holds(cases[i].first, {3}, cases[i].second)) << "case " << i;
  }
  EXPECT_EQ((ones(1, float16) * 2.0).dtype(), float16);
  EXPECT_EQ((Size(-7) / 2).value(), -4);
  EXPECT_EQ((Size(-7) % 2).value(), 1);
  ExpectError(SW_INVALID_ARGUMENT, "by zero", [] { return Size(1) / 0; });
  EXPECT_EQ((Size(INT64_MAX - 1) + 1).value(), INT64_MAX);
  EXPECT_EQ((Size(INT64_MIN / 2) * 2).value(), INT64_MIN);
  EXPECT_EQ((Size(7) / -1).value(), -7);
  ExpectError(SW_OVERFLOW, "does not fit", [] { return Size(INT64_MAX) + 1; });
  ExpectError(SW_OVERFLOW, "does not fit", [] { return Size(INT64_MIN) - 1; });
  ExpectError(SW_OVERFLOW, "does not fit", [] { return Size(INT64_MAX) * INT64_MAX; });
  ExpectError(SW_OVERFLOW, "does not fit", [] { return Size(INT64_MIN) / -1; });
}

TEST(CppOperators, AssigningToAViewWritesAndToAVariableRebinds) {
  const Array x = zeros({2, 2}, int32);
  Array row = x[0];
  row += 5;
  x[1] = row;
  x(1, 1) = 7;
  x(Slice(), 0) *= row;
  row = ones({2});
  EXPECT_TRUE(Holds(x, {2, 2}, {25, 5, 25, 7}));
  x[0] = x[1];
  EXPECT_TRUE(Holds(x, {2, 2}, {25, 7, 25, 7}));
  ExpectError(SW_WRONG_TYPE, "astype", [&] { x /= 2; });
  ExpectError(SW_READ_ONLY, "read-only", [&] { imag(x)(0, 0) = 0; });
}

// x[a, b] would silently mean x[b].
template <typename A, typename B>
constexpr bool kTakesComma = requires(A a, B b) { a, b; };
static_assert(!kTakesComma<Slice, int> && !kTakesComma<int, Slice> && kTakesComma<Size, Array>);
static_assert(!kTakesComma<Ellipsis, int> && !kTakesComma<int, NewAxis>);

TEST(CppSlicing, IsNumPys) {
  const Array x = Ramp({2, 3, 4});
  EXPECT_TRUE(Holds(x(1, -1), {4}, {20, 21, 22, 23}));
  EXPECT_TRUE(Holds(x(0, Slice(1, {}), Slice({}, -1, 2)), {2, 2}, {4, 6, 8, 10}));
  EXPECT_TRUE(Holds(x(kEllipsis, 1)[Slice({}, {}, -1)], {2, 3}, {13, 17, 21, 1, 5, 9}));
  EXPECT_TRUE(Holds(x(kNewAxis, 1, kEllipsis, 0, kNewAxis), {1, 3, 1}, {12, 16, 20}));
  EXPECT_TRUE(Holds(x(Slice(5, 9), 2), {0, 4}, {}));
  EXPECT_TRUE(Holds(x.At(std::vector<Subscript>(3, -1)), {}, {23}));
  ExpectError(SW_OUT_OF_RANGE, "index 2 is outside", [&] { x[2]; });
  ExpectError(SW_OUT_OF_RANGE, "index -4 is outside", [&] { x(0, -4); });
  ExpectError(SW_OUT_OF_RANGE, "4 for an array of rank 3", [&] { x(0, 0, 0, 0); });
  ExpectError(SW_INVALID_ARGUMENT, "one ellipsis", [&] { x(kEllipsis, kEllipsis); });
  ExpectError(SW_INVALID_ARGUMENT, "step", [&] { x[Slice(0, 1, 0)]; });
}

// The library's casts are a separate implementation, which the Python tests compare with NumPy's.
template <typename T>
void ExpectConversionsOfTheLibrary(DType dtype) {
  std::vector<T> all;
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    all.push_back(T::FromBits(static_cast<uint16_t>(bits)));
  }
  const std::vector<float> exact = astype(Array({all.size()}, all), float32).ToVector<float>();
  std::vector<double> wide = {1e300, -1e300, 1e-300, 5e-324};
  for (size_t i = 0; i < all.size(); ++i) {
    const float value = all[i];
    ASSERT_TRUE(std::isnan(exact[i]) ? std::isnan(value) && std::isnan(float{T(value)})
                                     : value == exact[i] && T(value).bits() == i)
        << i;
    if (!std::isfinite(value)) continue;
    // The tie with the next value, or with what would follow the largest, and both sides of it.
    const double gap = std::isfinite(exact[i + 1]) ? exact[i + 1] - value : value - exact[i - 1];
    const double tie = value + (gap / 2);
    wide.insert(wide.end(), {tie, std::nextafter(tie, 0), std::nextafter(tie, 2 * tie)});
  }
  const std::vector<T> rounded = astype(Array({wide.size()}, wide), dtype).ToVector<T>();
  for (size_t i = 0; i < wide.size(); ++i) ASSERT_EQ(T(wide[i]).bits(), rounded[i].bits()) << i;
}

TEST(CppHalf, ConvertsAsTheLibraryDoes) {
  EXPECT_EQ(Float16(1).bits(), 0x3C00);
  EXPECT_EQ(BFloat16(-2).bits(), 0xC000);
  ExpectConversionsOfTheLibrary<Float16>(float16);
  ExpectConversionsOfTheLibrary<BFloat16>(bfloat16);
}

TEST(CppFused, TracesOnceForEachSignature) {
  int traces = 0;
  const Fused scaled("scaled", [&](const Array& x, const Array& factor) {
    ++traces;
    return x[-1] * factor;
  });
  EXPECT_TRUE(Holds(scaled(Ramp({2, 2}), 0.5), {2}, {1, 1.5}));
  EXPECT_TRUE(Holds(scaled(Ramp({2, 2}), 2.0), {2}, {4, 6}));
  EXPECT_EQ(traces, 1);
  EXPECT_TRUE(Holds(scaled(Ramp({2, 2}), 3), {2}, {6, 9}));
  const Fused outer("outer", [&](const auto& x) { return scaled(x, 10.0) + 1; });
  EXPECT_TRUE(Holds(outer(Ramp({2, 2})), {2}, {21, 31}));
  EXPECT_TRUE(Holds(scaled(Ramp({2, 2}), false), {2}, {0, 0}));
  ExpectError(SW_WRONG_TYPE, "value 1 is no array", [&] { scaled(Ramp({2}), UINT64_MAX); });
  ExpectError(SW_WRONG_TYPE, "takes 2 arguments, not 1", [&] { scaled(Ramp({2})); });
}

TEST(CppFused, TakesAndGivesAnyNumberOfArrays) {
  const Fused rotate("rotate", [](const std::vector<Array>& all) {
    return std::vector{all.at(1) + 0, all.at(2) + 0, all.at(0) + 0};
  });
  const std::vector<Array> rest = {full({}, 2), full({}, 3)};
  EXPECT_TRUE(Holds(stack(rotate.CallAll(full({}, 1), rest)), {3}, {2, 3, 1}));
  ExpectError(SW_WRONG_TYPE, "3 results; use CallAll", [&] { rotate(rest[0], rest); });

  const Fused count("count", [&] { rest[0] += 1; });
  EXPECT_TRUE(count.CallAll().empty());
  EXPECT_TRUE(Holds(rest[0], {}, {3}));
  const Fused peek("peek", [](const Array& x) { return x * x.Item<int64_t>(); });
  ExpectError(SW_INVALID_STATE, "read", [&] { peek(rest[0]); });
}

TEST(CppProgram, RunsAtAnySize) {
  const Array table = Ramp({10});
  const Program program = Program::Export(
      "mix", {{"x", int64, {"n", 2}}, Spec::Integer("skip"), Spec::Float("rate")},
      [&](const Array& x, const Array& skip, const Array& rate) {
        const Size n = x.extent(0);
        EXPECT_FALSE(n.is_known());
        EXPECT_EQ(x.extent(-1).value(), 2);
        EXPECT_EQ((x + 1).extent(-1).value(), 2);
        EXPECT_FALSE((x + 1).extent(0).is_known());
        ExpectError(SW_INVALID_STATE, "use extent", [&] { x.shape(); });
        ExpectError(SW_WRONG_TYPE, "no integer", [&] { return Size(rate); });
        const Array flat = reshape(x, {n * 2U})[Slice(Size(skip), {})];
        return std::array{flat * rate, table[Slice(n / 2, n + 1)] + x(-1, 0) + table[n % 2] * n};
      });
  const std::vector<Array> results = program.CallAll(Ramp({3, 2}), 4, 0.5);
  EXPECT_TRUE(Holds(results.at(0), {2}, {2, 2.5}));
  EXPECT_TRUE(Holds(results.at(1), {3}, {8, 9, 10}));
  EXPECT_TRUE(Holds(program.CallAll(Ramp({2, 2}), 0, 1.0).at(1), {2}, {3, 4}));

  const std::vector<Spec> parameters = program.parameters();
  EXPECT_EQ(parameters.at(0).shape, (std::vector<Spec::Extent>{"n", 2}));
  EXPECT_TRUE(parameters.at(1).is_number && parameters.at(1).name == "skip");
  EXPECT_EQ(program.results().at(0).dtype, float64);
  ExpectError(SW_WRONG_TYPE, "dtype float64", [&] { program(ones({3, 2}), 0, 1.0); });
  ExpectError(SW_INVALID_ARGUMENT, "shape (3, 3)", [&] { program(Ramp({3, 3}), 0, 1.0); });
}

TEST(CppProgram, ResultsThatAreNumbersBecomeArrays) {
  const Program program = Program::Export("numbers", {{"x", int64, {"n"}}}, [](const Array& x) {
    const Size n = x.extent(0);
    return std::array{greater(n, 2), divide(n, 2), add(n, 0)};
  });
  EXPECT_TRUE(Holds(stack(program.CallAll(Ramp({3}))), {3}, {1, 1.5, 3}));
}

TEST(CppFiles, KeepArraysProgramsAndMetadata) {
  const std::filesystem::path folder = testing::TempDir() + "cpp-" + std::to_string(getpid());
  std::filesystem::create_directory(folder);
  const Array w = Ramp({2});
  Save(folder / "w.npy", w);
  EXPECT_TRUE(Holds(Load(folder / "w.npy").array(), {2}, {0, 1}));

  const std::string path = folder / "both.stridewise";
  const Program add =
      Program::Export("add", {{"x", int64, {2}}}, [&](const auto& x) { return x + w; });
  Save(path, {{"w", w}, {"add", add}}, {{"step", "7"}});
  EXPECT_EQ(LoadMetadata(path), (Metadata{{"step", "7"}}));
  const Members members = Load(path, "local-sync");
  EXPECT_EQ(members.begin()->name, "w");
  EXPECT_TRUE(Holds(members.program("add")(members.array("w")), {2}, {0, 2}));
  EXPECT_EQ(members.array("w").device(), GetDevice("local-sync"));

  ExpectError(SW_NOT_FOUND, "has 2: 'w', 'add'", [&] { members.array("b"); });
  ExpectError(SW_INVALID_ARGUMENT, "name one", [&] { members.program(); });
  ExpectError(SW_WRONG_TYPE, "'w' is an array", [&] { members.program("w"); });
  ExpectError(SW_WRONG_TYPE, "pickled", [&] { Save(path, {{"x", Unreadable{"pickled"}}}); });
  ExpectError(SW_IO_ERROR, "missing.npy", [&] { Load(folder / "missing.npy"); });
  std::filesystem::remove_all(folder);
}

TEST(CppThreads, ShareArraysAndMayCallOpsAsTheyEnd) {
  struct LastWords {
    ~LastWords() { *total = broadcast_shapes({{1}, {6}}).at(0); }
    int64_t* total;
  };
  const Array x = Ramp({4, 2});
  const Fused twice("twice", [](const Array& row) { return row * 2; });
  std::array<int64_t, 4> totals{};
  std::vector<std::thread> threads;
  threads.reserve(totals.size());
  for (size_t i = 0; i < totals.size(); ++i) {
    threads.emplace_back([&, i] {
      // It is made before the wrapper's own lists, and so is destroyed after them.
      thread_local const LastWords last_words{&totals[i]};
      for (int step = 0; step < 5; ++step) x[i] = twice(x[i]);
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_TRUE(Holds(x, {4, 2}, {0, 32, 64, 96, 128, 160, 192, 224}));
  EXPECT_EQ(totals, (std::array<int64_t, 4>{6, 6, 6, 6}));
}

}  // namespace
}  // namespace stridewise::array_test
