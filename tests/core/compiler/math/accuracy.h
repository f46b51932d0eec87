// Seeded inputs for the math functions, and the measure of their error.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <random>
#include <type_traits>
#include <utility>
#include <vector>

namespace sw::math {

template <typename T>
using WordOf = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;

template <typename T>
uint64_t ToBits(T x) {
  return std::bit_cast<WordOf<T>>(x);
}

template <typename T>
T FromBits(uint64_t bits) {
  return std::bit_cast<T>(static_cast<WordOf<T>>(bits));
}

template <typename T>
bool IsSubnormal(T x) {
  return std::fpclassify(x) == FP_SUBNORMAL;
}

// The float that is `steps` further from zero.
template <typename T>
T Step(T x, int64_t steps) {
  return FromBits<T>(ToBits(x) + steps);
}

// In units of the last place. A wrong sign, a missed zero, infinity or NaN and a false NaN are
// infinitely wrong. Otherwise overflow counts as the number after the largest.
template <typename T>
double UlpError(T actual, long double exact) {
  using Limits = std::numeric_limits<T>;
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  if (std::isnan(actual) || std::isnan(exact)) {
    return std::isnan(actual) && std::isnan(exact) ? 0 : kWrong;
  }
  if (std::signbit(actual) != std::signbit(exact)) return kWrong;
  if (exact == 0 || std::isinf(exact)) return actual == exact ? 0 : kWrong;
  const long double overflow = std::ldexp(1.0L, Limits::max_exponent);
  const long double error = std::min<long double>(std::abs(actual), overflow) -
                            std::min<long double>(std::abs(exact), overflow);
  const int exponent =
      std::clamp(std::ilogb(exact), Limits::min_exponent - 1, Limits::max_exponent - 1);
  return static_cast<double>(std::ldexp(std::abs(error), Limits::digits - 1 - exponent));
}

// Special values and the ends of the range, with both signs.
template <typename T>
std::vector<T> Edges() {
  using Limits = std::numeric_limits<T>;
  const T odd_limit = std::ldexp(T{1}, Limits::digits);
  std::vector<T> edges = {0, 0.5, 1.5, 2, 3, 10, 100, Limits::infinity(), Limits::quiet_NaN()};
  for (const T x : {T{1}, Step(T{0}, 2), Limits::min(), 2 * Limits::min(), 1 / Limits::min(),
                    Step(Limits::max(), -1), odd_limit / 2, odd_limit}) {
    edges.insert(edges.end(), {Step(x, -1), x, Step(x, 1)});
  }
  for (size_t i = edges.size(); i-- > 0;) edges.push_back(-edges[i]);
  return edges;
}

class Random {
 public:
  uint64_t Bits() { return engine_(); }
  long double Between(long double low, long double high) {
    return low + (high - low) * (static_cast<long double>(Bits()) * 0x1p-64L);
  }

 private:
  std::mt19937_64 engine_{1};
};

// The edges, the places where exp, log and tanh change their ways, and 6 * count random numbers.
template <typename T>
std::vector<T> UnarySamples(int count) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> samples = Edges<T>();
  for (const T x :
       {std::log(Limits::max()), std::log(Limits::min()), std::log(Limits::denorm_min()),
        std::numbers::ln2_v<T> / 4, std::numbers::sqrt2_v<T>, T{1}, T{4}}) {
    for (int steps = -20; steps <= 20; ++steps) samples.push_back(Step(x, steps));
  }
  Random random;
  for (int i = 0; i < count; ++i) {
    samples.push_back(FromBits<T>(random.Bits()));
    samples.push_back(FromBits<T>(random.Bits() % ToBits(4 * Limits::min())));
    samples.push_back(static_cast<T>(random.Between(0.5, 2)));
    for (const int bound : {1, 25, Limits::max_exponent}) {
      samples.push_back(static_cast<T>(random.Between(-bound, bound)));
    }
  }
  return samples;
}

template <typename T>
using Pairs = std::vector<std::pair<T, T>>;

// All pairs of edges, and 3 * count random pairs.
template <typename T>
Pairs<T> BinarySamples(int count) {
  Pairs<T> pairs;
  const std::vector<T> edges = Edges<T>();
  for (const T a : edges) {
    for (const T b : edges) pairs.emplace_back(a, b);
  }
  Random random;
  for (int i = 0; i < count; ++i) {
    pairs.emplace_back(FromBits<T>(random.Bits()), FromBits<T>(random.Bits()));
    pairs.emplace_back(random.Between(-1000, 1000), random.Between(-4, 4));
    pairs.emplace_back(random.Between(0, 64) * std::numeric_limits<T>::min(),
                       random.Between(0, 256));
  }
  return pairs;
}

// The largest error seen, and where.
struct Worst {
  void Note(double new_error, long double new_a, long double new_b = 0) {
    if (new_error > error) *this = {new_error, new_a, new_b};
  }

  double error = 0;
  long double a = 0;
  long double b = 0;
};

}  // namespace sw::math
