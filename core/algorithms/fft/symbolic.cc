#include "core/algorithms/fft/symbolic.h"

#include <numeric>

#include "core/algorithms/fft/pass.h"
#include "core/algorithms/fft/roots.h"

namespace sw::fft::symbolic {
namespace {

Point ConstantRoot(ir::Value like, int64_t turn, int64_t period) {
  const auto [re, im] = Root(turn, -period);
  return {like.Like(re), like.Like(im)};
}

Point Turned(Point z, int64_t turn, int64_t period) {
  if (turn == 0) return z;
  return 4 * turn == period ? Point{z.im, -z.re} : Times(z, ConstantRoot(z.re, turn, period));
}

// Cooley and Tukey's step, or Good and Thomas's if the factors are coprime, which has no twiddles.
std::vector<Point> FactoredButterfly(const std::vector<Point>& x, int64_t n1) {
  const int64_t n = std::ssize(x);
  const int64_t n2 = n / n1;
  const bool is_coprime = std::gcd(n1, n2) == 1;
  std::vector<std::vector<Point>> rows(n1);
  for (int64_t j2 = 0; j2 < n2; ++j2) {
    std::vector<Point> column(n1);
    for (int64_t j1 = 0; j1 < n1; ++j1)
      column[j1] = x[((j1 * n2) + (is_coprime ? j2 * n1 : j2)) % n];
    column = Butterfly(std::move(column));
    for (int64_t k1 = 0; k1 < n1; ++k1) {
      rows[k1].push_back(Turned(column[k1], is_coprime ? 0 : j2 * k1, n));
    }
  }
  for (std::vector<Point>& row : rows) row = Butterfly(std::move(row));
  std::vector<Point> results(n);
  for (int64_t k = 0; k < n; ++k) results[k] = rows[k % n1][is_coprime ? k % n2 : k / n1];
  return results;
}

}  // namespace

std::vector<Point> Butterfly(std::vector<Point> x) {
  const auto radix = static_cast<int>(x.size());
  if (const Dims factors = Radices(radix); factors.size() > 1) {
    return FactoredButterfly(x, factors[0]);
  }
  std::vector<Point> results = x;
  const auto store = [&](int k, Point value) { results[k] = value; };
  const auto root = [&](int turn) { return ConstantRoot(x[0].re, turn, radix); };
  radix % 2 == 0 ? EvenButterfly(radix, x.data(), store)
                 : OddButterfly(radix, x.data(), root, store);
  return results;
}

// A root costs several products, so most are the product of two others. That is still less work
// than their scattered loads from a table would be.
void Twiddle(std::vector<Point>& x, ir::Value turn, int64_t period) {
  int64_t step = 1;
  while (step * step < std::ssize(x)) ++step;
  std::vector<Point> roots(x.size());
  for (int64_t j = 1; j < std::ssize(x); ++j) {
    roots[j] = j < step || j % step == 0
                   ? PointOf(RootOfTurn(turn * turn.Like(static_cast<double>(j)), -period,
                                        ComplexOf(x[j].re.type())))
                   : Times(roots[j % step], roots[j - (j % step)]);
    x[j] = Times(roots[j], x[j]);
  }
}

}  // namespace sw::fft::symbolic
