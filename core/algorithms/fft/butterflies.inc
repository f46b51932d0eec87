// The arithmetic of the forward FFT, written once for Highway's vectors and for the IR's values.
// The inverse is the conjugate of the forward transform of the conjugate.
//
// It is included within a namespace that has, for the type T of the parts, the operators +, - and
// *, MulAdd(a, b, c) = a * b + c, NegMulAdd(a, b, c) = c - a * b, and Splat(like, number).
// SW_BUTTERFLY says how its functions are inlined.

template <typename T>
struct Pair {
  T re;
  T im;
};

template <typename T>
SW_BUTTERFLY Pair<T> Sum(Pair<T> a, Pair<T> b) {
  return {a.re + b.re, a.im + b.im};
}

template <typename T>
SW_BUTTERFLY Pair<T> Difference(Pair<T> a, Pair<T> b) {
  return {a.re - b.re, a.im - b.im};
}

template <typename T>
SW_BUTTERFLY Pair<T> Times(Pair<T> a, Pair<T> b) {
  return {NegMulAdd(a.im, b.im, a.re * b.re), MulAdd(a.re, b.im, a.im * b.re)};
}

// a + ib
template <typename T>
SW_BUTTERFLY Pair<T> PlusI(Pair<T> a, Pair<T> b) {
  return {a.re - b.im, a.im + b.re};
}

// a - ib
template <typename T>
SW_BUTTERFLY Pair<T> MinusI(Pair<T> a, Pair<T> b) {
  return {a.re + b.im, a.im - b.re};
}

// a + factor * b
template <typename T>
SW_BUTTERFLY Pair<T> PlusScaled(Pair<T> a, T factor, Pair<T> b) {
  return {MulAdd(factor, b.re, a.re), MulAdd(factor, b.im, a.im)};
}

// The butterflies call `store(k, value)` with each frequency k. This one multiplies k by `step`.
template <typename T, typename Store>
SW_BUTTERFLY void ButterflyOfFour(Pair<T> a, Pair<T> b, Pair<T> c, Pair<T> d,
                                                   int step, const Store& store) {
  store(0, Sum(Sum(a, c), Sum(b, d)));
  store(2 * step, Difference(Sum(a, c), Sum(b, d)));
  store(step, MinusI(Difference(a, c), Difference(b, d)));
  store(3 * step, PlusI(Difference(a, c), Difference(b, d)));
}

template <typename T, typename Store>
SW_BUTTERFLY void ButterflyOfEight(const Pair<T>* x, const Store& store) {
  const Pair<T> d0 = Difference(x[0], x[4]);
  const Pair<T> d1 = Difference(x[1], x[5]);
  const Pair<T> d2 = Difference(x[2], x[6]);
  const Pair<T> d3 = Difference(x[3], x[7]);
  ButterflyOfFour(Sum(x[0], x[4]), Sum(x[1], x[5]), Sum(x[2], x[6]), Sum(x[3], x[7]), 2, store);
  const T root = Splat(d0.re, std::numbers::sqrt2 / 2);
  const T minus_root = Splat(d0.re, -std::numbers::sqrt2 / 2);
  const Pair<T> sum = Sum(d1, d3);
  const Pair<T> difference = Difference(d1, d3);
  store(1, PlusScaled(MinusI(d0, d2), root, MinusI(difference, sum)));
  store(5, PlusScaled(MinusI(d0, d2), minus_root, MinusI(difference, sum)));
  store(3, PlusScaled(PlusI(d0, d2), minus_root, PlusI(difference, sum)));
  store(7, PlusScaled(PlusI(d0, d2), root, PlusI(difference, sum)));
}

// Opposite frequencies share their products, since their roots are conjugates. It overwrites x.
template <typename T, typename RootOf, typename Store>
SW_BUTTERFLY void OddButterfly(int radix, Pair<T>* x, const RootOf& root,
                                                const Store& store) {
  const int half = radix / 2;
  Pair<T> total = x[0];
#pragma GCC unroll 3
  for (int j = 1; j <= half; ++j) {
    const Pair<T> opposite = x[radix - j];
    x[radix - j] = Difference(x[j], opposite);
    x[j] = Sum(x[j], opposite);
    total = Sum(total, x[j]);
  }
  store(0, total);
#pragma GCC unroll 3
  for (int k = 1; k <= half; ++k) {
    const Pair<T> first = root(k);
    Pair<T> cosines = PlusScaled(x[0], first.re, x[1]);
    Pair<T> sines = {first.im * x[radix - 1].re, first.im * x[radix - 1].im};
    int turn = k;
#pragma GCC unroll 2
    for (int j = 2; j <= half; ++j) {
      turn += turn + k < radix ? k : k - radix;
      const Pair<T> next = root(turn);
      cosines = PlusScaled(cosines, next.re, x[j]);
      sines = PlusScaled(sines, next.im, x[radix - j]);
    }
    store(k, PlusI(cosines, sines));
    store(radix - k, MinusI(cosines, sines));
  }
}

// The transform of x, for a radix of 2, 4 or 8.
template <typename T, typename Store>
SW_BUTTERFLY void EvenButterfly(int radix, const Pair<T>* x, const Store& store) {
  if (radix == 8) return ButterflyOfEight(x, store);
  if (radix == 4) return ButterflyOfFour(x[0], x[1], x[2], x[3], 1, store);
  store(0, Sum(x[0], x[1]));
  store(1, Difference(x[0], x[1]));
}

// Halving the operands of Untangle, and not its results, keeps the largest of those finite.
template <typename T>
SW_BUTTERFLY Pair<T> Halved(Pair<T> z) {
  const T half = Splat(z.re, 0.5);
  return {z.re * half, z.im * half};
}

// A real signal of length 2m is transformed as m complex numbers. From the frequencies k and m - k
// of those, and the root of unity k of 2m, this gives twice the signal's own frequencies k and
// m - k. On conjugates, it also undoes that.
template <typename T>
SW_BUTTERFLY std::array<Pair<T>, 2> Untangle(Pair<T> a, Pair<T> b, Pair<T> root) {
  const Pair<T> even = {a.re + b.re, a.im - b.im};
  const Pair<T> odd = Times(Pair<T>{a.re - b.re, a.im + b.im}, root);
  return {MinusI(even, odd), Pair<T>{even.re - odd.im, (Splat(even.im, 0) - even.im) - odd.re}};
}
