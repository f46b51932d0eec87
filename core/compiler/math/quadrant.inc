// Reduces an angle of any size modulo pi / 2. A part of formulas.inc.

// The angle (quadrant + 4 k) pi / 2 + rest. Only the two lowest bits of `quadrant` count.
template <typename R>
struct Angle {
  decltype(ToBits(std::declval<R>())) quadrant;
  R rest;  // from -0.8 to 0.8
};

// For a >= 0 (Cody and Waite). The parts of pi / 2 are so short that only the last step rounds.
// That is not precise enough for the few angles that are very near a multiple of pi / 2.
template <typename R>
SW_FORMULA Attempt<Angle<R>, MaskOf<R>> TryReduce(R a) {
  using F = typename R::Format;
  const R rounded = Fma(a, 2 / std::numbers::pi, F::kRounder);
  const R n = rounded - F::kRounder;
  R rest = a;
  if constexpr (F::kSingle) {
    rest = Fma(n, 0x1.6p-21, Fma(n, -0x1.fcp-12, Fma(n, -0x1.92p0, rest)));
    rest = Fma(n, -1.5893254773528196e-08, rest);
  } else {
    rest = Fma(n, 0x1.dde973cp-27, Fma(n, -0x1.921fb58p0, rest));
    rest = Fma(n, 4.9789962505147994e-17, rest);
  }
  return {{ToBits(rounded), rest},
          (a < (F::kSingle ? 1e5 : 1e8)) & (a <= Abs(rest) * TwoTo(F::kFractionBits + 1))};
}

// The bits of 2 / pi. Word 0 is the whole part.
inline constexpr std::array<uint64_t, 20> kTwoOverPi = {
    0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041,
    0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E,
    0xE88235F52EBB4484, 0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B,
    0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D,
    0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB};

template <typename F>
constexpr typename F::Word TwoOverPiWord(int index) {
  const int shift = F::kSingle && index % 2 == 1 ? 32 : 0;
  return static_cast<typename F::Word>(kTwoOverPi[F::kSingle ? (index + 1) / 2 : index] >> shift);
}

// The three words of 2 / pi that start at a bit. Kernels have no tables, so they are selected.
template <typename F, typename Word>
SW_FORMULA std::array<Word, 3> TwoOverPiFrom(Word bit) {
  constexpr int kBits = F::kWordBits;
  const Word index = bit >> (F::kSingle ? 5 : 6);
  std::array<Word, 4> words = {TwoOverPiWord<F>(0), TwoOverPiWord<F>(1), TwoOverPiWord<F>(2),
                               TwoOverPiWord<F>(3)};
  for (int first = 1; first <= (F::kSingle ? 4 : 16); ++first) {
    const auto chosen = index == first;
    for (int i = 0; i < 4; ++i) words[i] = Select(chosen, TwoOverPiWord<F>(first + i), words[i]);
  }
  const Word left = bit & (kBits - 1);
  const Word right = left ^ (kBits - 1);
  for (int i = 0; i < 3; ++i) words[i] = (words[i] << left) | ((words[i + 1] >> 1) >> right);
  return {words[0], words[1], words[2]};
}

// The upper word of a product.
template <typename F, typename Word>
SW_FORMULA Word MultiplyHigh(Word a, Word b) {
  constexpr int kHalf = F::kWordBits / 2;
  constexpr auto kLow = (typename F::Word{1} << kHalf) - 1;
  const Word middle = (a & kLow) * (b >> kHalf) + (((a & kLow) * (b & kLow)) >> kHalf);
  const Word other = (a >> kHalf) * (b & kLow) + (middle & kLow);
  return (a >> kHalf) * (b >> kHalf) + (middle >> kHalf) + (other >> kHalf);
}

// For a finite a >= 1/2 (Payne and Hanek). The significand times the bits of 2 / pi that matter at
// its exponent gives the quadrant and two words of fraction. At worst half of those cancel.
template <typename R>
SW_FORMULA Angle<R> ReduceLarge(R a) {
  using F = typename R::Format;
  using Word = decltype(ToBits(a));
  constexpr int kBits = F::kWordBits;
  constexpr int kHalf = kBits / 2;
  constexpr auto kLow = (typename F::Word{1} << kHalf) - 1;
  const Word significand = (ToBits(a) & F::kFractionMask) | (F::kFractionMask + 1);
  const auto [first, second, third] =
      TwoOverPiFrom<F>((ToBits(a) >> F::kFractionBits) - (F::kBias + F::kFractionBits + 2 - kBits));
  // Half a quadrant is added here and taken off below, to round to the nearest.
  const Word high = significand * first + MultiplyHigh<F>(significand, second) +
                    (typename F::Word{1} << (kBits - 3));
  const Word low = significand * second;
  const Word more = MultiplyHigh<F>(significand, third);

  // The fraction as four exact floats, which also absorb the carry, and then as two.
  const R p0 = ValueOf((high >> kHalf) & (kLow >> 2)) - TwoTo(kHalf - 3);
  const R p1 = ValueOf(high & kLow) * TwoTo(-kHalf);
  const R p2 = ValueOf((low >> kHalf) + (more >> kHalf)) * TwoTo(-2 * kHalf);
  const R p3 = ValueOf((low & kLow) + (more & kLow)) * TwoTo(-3 * kHalf);
  const Wide<R> upper = ExactSum(p0, p1);
  const Wide<R> sum = ExactSum(upper.high, p2);
  // The leading product is exact, so that only the last step rounds even if Fma is not fused.
  constexpr double kQuarterPiHigh = F::kSingle ? 0x1.922p-1 : 0x1.921fb58p-1;
  constexpr double kQuarterPiLow = F::kSingle ? -2.2272275516903845e-06 : -6.954533807083558e-09;
  const auto [lead, tail] = Halves(sum.high);
  const R others = tail + (upper.low + sum.low + p3);
  const R rest = Fma(lead, kQuarterPiHigh, Fma(others, std::numbers::pi / 4, lead * kQuarterPiLow));
  return {high >> (kBits - 2), rest * TwoTo(3 - kHalf)};
}

// For a >= 0. The rest of an infinity is a NaN.
template <typename R>
SW_FORMULA Angle<R> Reduce(R a) {
  const auto [small, valid] = TryReduce(a);
  const Angle<R> large = ReduceLarge(a);
  return {Select(valid, small.quadrant, large.quadrant),
          Select(valid, small.rest, Select(a < kInfinity, large.rest, kNan))};
}
