// Arithmetic with twice the precision. A part of formulas.inc.

// The sum of two floats, for about twice the precision of one.
template <typename R>
struct Wide {
  R high;
  R low;
};

// Needs |a| >= |b|, or a zero.
template <typename R>
SW_FORMULA Wide<R> ExactSum(R a, R b) {
  const R sum = a + b;
  return {sum, b - (sum - a)};
}

// Two numbers with half the bits each.
template <typename R>
SW_FORMULA Wide<R> Halves(R a) {
  const R high =
      FromBits(ToBits(a) & (~typename R::Format::Word{0} << (R::Format::kSingle ? 12 : 27)));
  return {high, a - high};
}

// Where Fma may not be fused, this is Dekker's product.
template <typename R>
SW_FORMULA Wide<R> ExactProduct(R a, R b) {
  const R product = a * b;
  if constexpr (R::kFusesFma) return {product, Fma(a, b, -product)};
  const auto [a1, a2] = Halves(a);
  const auto [b1, b2] = Halves(b);
  return {product, Fma(a2, b2, Fma(a2, b1, Fma(a1, b2, Fma(a1, b1, -product))))};
}

// Needs |a| >= |b|, or a zero.
template <typename R>
SW_FORMULA Wide<R> operator+(Wide<R> a, Wide<R> b) {
  const Wide<R> sum = ExactSum(a.high, b.high);
  return {sum.high, sum.low + a.low + b.low};
}

template <typename R>
SW_FORMULA Wide<R> operator*(Wide<R> a, Wide<R> b) {
  const Wide<R> product = ExactProduct(a.high, b.high);
  return {product.high, Fma(a.high, b.low, Fma(b.high, a.low, product.low))};
}
