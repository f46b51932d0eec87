// Checks of the ops whose work-items cooperate or go anywhere in memory, against plain C++.

#include <algorithm>
#include <numeric>

#include "ops.h"

namespace sw::cli {
namespace {

// Several tiles of a scan or a sort, so that they take more than one pass.
constexpr int64_t kLong = 20011;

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
  ExpectValues(Call(op.name, {ToDevice(device, SW_FLOAT32, x, {kRows, kColumns}), int64_t{1}}),
               op.gives_position ? IndexType(device) : SW_FLOAT32, expected,
               Text(op.name, " of each row"), op.ulps);
}

void CumulativeSum(sw_device* device) {
  const Values x = RandomIntegers(kLong, -50, 50, 5);
  Values sums(kLong);
  std::partial_sum(x.begin(), x.end(), sums.begin());
  ExpectValues(Call("cumulative_sum", {ToDevice(device, SW_INT32, x)}), IndexType(device), sums,
               "the sums");
}

void Sort(sw_device* device) {
  Values x = RandomIntegers(kLong, -99999, 99999, 6);
  const View sorted = Call("sort", {ToDevice(device, SW_FLOAT32, x)});
  std::ranges::sort(x);
  ExpectValues(sorted, SW_FLOAT32, x, "the sorted vector");
}

void ArgSort(sw_device* device) {
  const Values x = RandomIntegers(kLong, -300, 300, 7);
  Values order = Tabulate(kLong, [](int64_t i) { return static_cast<double>(i); });
  std::ranges::stable_sort(order, {}, [&](double i) { return x[static_cast<size_t>(i)]; });
  ExpectValues(Call("argsort", {ToDevice(device, SW_INT32, x)}), IndexType(device), order,
               "the order");
}

void Take(sw_device* device) {
  const Values x = RandomIntegers(kCount, -999, 999, 8);
  const Values indices = RandomIntegers(kLong, 0, kCount - 1, 9);
  ExpectValues(Call("take", {ToDevice(device, SW_FLOAT32, x), ToDevice(device, SW_INT32, indices)}),
               SW_FLOAT32,
               Tabulate(kLong, [&](int64_t i) { return x[static_cast<size_t>(indices[i])]; }),
               "the chosen elements");
}

void IndexAdd(sw_device* device) {
  Require(device, SW_BOOL);  // which mark the runs of equal indices
  const Values indices = RandomIntegers(kLong, 0, kRows - 1, 10);
  Values counts(kRows);
  const View x = ToDevice(device, SW_FLOAT32, counts);
  for (const double index : indices) ++counts[static_cast<size_t>(index)];
  ExpectValues(Call("index_add", {x, ToDevice(device, SW_INT32, indices), 1.0}), SW_FLOAT32, counts,
               "the histogram");
}

void Matmul(sw_device* device) {
  constexpr int64_t kSide = 131;
  const Values a = RandomIntegers(kSide * kColumns, 1, 9, 11);
  const Values b = RandomIntegers(kColumns * kSide, 1, 9, 12);
  const Values product = Tabulate(kSide * kSide, [&](int64_t i) {
    return Sum(Tabulate(kColumns, [&](int64_t k) {
      return a[(i / kSide * kColumns) + k] * b[(k * kSide) + (i % kSide)];
    }));
  });
  ExpectValues(Call("matmul", {ToDevice(device, SW_FLOAT32, a, {kSide, kColumns}),
                               ToDevice(device, SW_FLOAT32, b, {kColumns, kSide})}),
               SW_FLOAT32, product, "the product");
}

// The bits must be those that the CPU gives.
void CheckRandom(sw_device* device, const char* op, sw_dtype dtype, const Argument& first,
                 const Argument& second) {
  const auto draw = [&](sw_device* on) {
    return Call(op, {Shape{kCount}, int64_t{7}, first, second, int64_t{0}, dtype, on});
  };
  client::Owned<sw_device> cpu;
  Check(sw_device_get("local-sync", cpu.out()));
  const Values expected = Read(draw(cpu));
  Expect(std::ranges::min(expected) < std::ranges::max(expected), "all numbers are the same");
  ExpectValues(draw(device), dtype, expected, op);
}

}  // namespace

void AddAlgorithmChecks(Checks& checks) {
  using D = sw_device*;
  checks.insert({
      {"cumulative_sum", CumulativeSum},
      {"sort", Sort},
      {"argsort", ArgSort},
      {"take", Take},
      {"index_add", IndexAdd},
      {"matmul", Matmul},
      {"random_uniform", [](D d) { CheckRandom(d, "random_uniform", SW_FLOAT32, -1.0, 2.0); }},
      {"random_normal", [](D d) { CheckRandom(d, "random_normal", SW_FLOAT32, -1.0, 2.0); }},
      {"random_integers",
       [](D d) { CheckRandom(d, "random_integers", SW_INT32, int64_t{-5}, int64_t{999}); }},
  });
  for (const Reduction& op : Reductions()) {
    checks[op.name] = [op](D device) { CheckReduction(device, op); };
  }
}

}  // namespace sw::cli
