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

// `check` gets a vector of many tiles, its values, and those in order.
void CheckSelection(sw_device* device,
                    const std::function<void(const View&, const Values&, const Values&)>& check) {
  const Values x = RandomIntegers(kLong, -3000, 3000, 13);
  Values sorted = x;
  std::ranges::sort(sorted);
  check(ToDevice(device, SW_FLOAT32, x), x, sorted);
}

void Median(const View& x, const Values& /*values*/, const Values& sorted) {
  ExpectValues(Call("median", {x}), SW_FLOAT32, {sorted[kLong / 2]}, "the median");
}

void Quantile(const View& x, const Values& /*values*/, const Values& sorted) {
  static_assert(kLong % 4 == 3, "a quartile lies halfway between two elements");
  ExpectValues(Call("quantile", {x, 0.25}), SW_FLOAT32,
               {(sorted[kLong / 4] + sorted[(kLong / 4) + 1]) / 2}, "the lower quartile");
}

void ExpectPartitioned(Values parts, const Values& sorted) {
  Expect(parts.size() == sorted.size(), Text("there are ", parts.size(), " elements"));
  std::sort(parts.begin(), parts.begin() + kCount);
  std::sort(parts.begin() + kCount + 1, parts.end());
  Expect(parts == sorted, "an element is on the wrong side of the kth");
}

void Partition(const View& x, const Values& /*values*/, const Values& sorted) {
  ExpectPartitioned(Read(Call("partition", {x, kCount})), sorted);
}

void ArgPartition(const View& x, const Values& values, const Values& sorted) {
  Values parts = Read(Call("argpartition", {x, kCount}));
  for (double& each : parts) each = values.at(static_cast<size_t>(each));
  ExpectPartitioned(parts, sorted);
}

void TopK(const View& x, const Values& values, const Values& /*sorted*/) {
  Values order = Tabulate(kLong, [](int64_t i) { return static_cast<double>(i); });
  std::ranges::stable_sort(order, {}, [&](double i) { return -values[static_cast<size_t>(i)]; });
  order.resize(kColumns);
  const List results = ListOf({});
  Check(sw_op_call("top_k", nullptr, ListOf({x, kColumns}), nullptr, results));
  Expect(Read(ViewAt(results, 1)) == order, "the positions of the largest elements are wrong");
}

// With weights of both signs, whose sums carry from one word to the next.
void BinCount(sw_device* device) {
  const Values bins = RandomIntegers(kLong, 0, kRows - 1, 14);
  const Values weights = RandomIntegers(kLong, -999, 999, 15);
  Values sums(kRows);
  for (int64_t i = 0; i < kLong; ++i) sums[static_cast<size_t>(bins[i])] += weights[i];
  const View actual =
      Call("bincount", {ToDevice(device, SW_INT32, bins), ToDevice(device, SW_FLOAT32, weights)});
  Expect(Read(actual) == sums, "the sums of the weights are wrong");
}

// Every other number is an edge, and the last bin includes both of its own.
void Histogram(sw_device* device) {
  const Values x = RandomIntegers(kLong, 0, 2 * kColumns, 16);
  Values counts(kColumns);
  for (const double each : x) ++counts[std::min(static_cast<int64_t>(each / 2), kColumns - 1)];
  ExpectValues(Call("histogram", {ToDevice(device, SW_FLOAT32, x), kColumns}), IndexType(device),
               counts, "the counts");
}

// With enough taps for several passes, which are summed apart.
void Convolve(sw_device* device) {
  const Values a = RandomIntegers(1500, -9, 9, 17);
  const Values v = RandomIntegers(600, -9, 9, 18);
  Values sums(a.size() + v.size() - 1);
  for (size_t i = 0; i < a.size(); ++i) {
    for (size_t j = 0; j < v.size(); ++j) sums[i + j] += a[i] * v[j];
  }
  const View actual =
      Call("convolve", {ToDevice(device, SW_FLOAT32, a), ToDevice(device, SW_FLOAT32, v)});
  Expect(Read(actual) == sums, "the convolution is wrong");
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
template <typename... Parameters>
void CheckRandom(sw_device* device, const char* op, sw_dtype dtype, Parameters... parameters) {
  const auto draw = [&](sw_device* on) {
    return Call(op, {Shape{kCount}, int64_t{7}, parameters..., int64_t{0}, dtype, on});
  };
  client::Owned<sw_device> cpu;
  Check(sw_device_get("local-sync", cpu.out()));
  const Values expected = Read(draw(cpu));
  Expect(std::ranges::min(expected) < std::ranges::max(expected), "all numbers are the same");
  ExpectValues(draw(device), dtype, expected, op);
}

void Checked(sw_device* device) {
  Require(device, SW_BOOL);
  const Values values = RandomIntegers(kCount, 1, 999, 19);
  const View x = ToDevice(device, SW_INT32, values);
  const View is_positive = Call("greater", {x, int64_t{0}});
  ExpectValues(Call("checked", {x, is_positive, std::string("not positive")}), SW_INT32, values,
               "checked");
}

// For counts whose mean is 30 and whose variance is no more. They are computed in the device's
// widest float, so they need not be the CPU's.
template <typename... Parameters>
void CheckCounts(sw_device* device, const char* op, Parameters... parameters) {
  const Values counts = Read(
      Call(op, {Shape{kCount}, int64_t{7}, parameters..., int64_t{0}, sw_dtype{SW_INT32}, device}));
  double excess = 0;
  for (const auto count : counts) excess += count - 30;
  Expect(std::ranges::min(counts) < std::ranges::max(counts), "all numbers are the same");
  Expect(excess * excess < 25.0 * 30 * kCount, "the mean is more than five deviations off");
}

}  // namespace

void AddAlgorithmChecks(Checks& checks) {
  using D = sw_device*;
  checks.insert({
      {"cumulative_sum", CumulativeSum},
      {"sort", Sort},
      {"argsort", ArgSort},
      {"median", [](D d) { CheckSelection(d, Median); }},
      {"quantile", [](D d) { CheckSelection(d, Quantile); }},
      {"partition", [](D d) { CheckSelection(d, Partition); }},
      {"argpartition", [](D d) { CheckSelection(d, ArgPartition); }},
      {"top_k", [](D d) { CheckSelection(d, TopK); }},
      {"bincount", BinCount},
      {"histogram", Histogram},
      {"take", Take},
      {"index_add", IndexAdd},
      {"matmul", Matmul},
      {"convolve", Convolve},
      {"random_uniform", [](D d) { CheckRandom(d, "random_uniform", SW_FLOAT32, -1.0, 2.0); }},
      {"random_normal", [](D d) { CheckRandom(d, "random_normal", SW_FLOAT32, -1.0, 2.0); }},
      {"checked", Checked},
      {"random_gamma", [](D d) { CheckRandom(d, "random_gamma", SW_FLOAT32, 0.75, View()); }},
      {"random_poisson", [](D d) { CheckCounts(d, "random_poisson", 30.0); }},
      {"random_binomial", [](D d) { CheckCounts(d, "random_binomial", int64_t{40}, 0.75); }},
      {"random_integers",
       [](D d) { CheckRandom(d, "random_integers", SW_INT32, int64_t{-5}, int64_t{999}); }},
  });
  for (const Reduction& op : Reductions()) {
    checks[op.name] = [op](D device) { CheckReduction(device, op); };
  }
}

}  // namespace sw::cli
