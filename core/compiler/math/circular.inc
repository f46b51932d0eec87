// sin, cos, tan, asin and acos. A part of formulas.inc.

// (sin(r) / r - 1) / z for z = r^2, |r| <= 0.8. Degrees 2 and 5; errors 2^-27.7 and 2^-57.5.
template <typename R>
SW_FORMULA R SinSeries(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, -0.16666654, 0.008332094, -0.00019505354);
  } else {
    return Polynomial(z, -0.1666666666666662, 0.00833333333331974, -0.0001984126982765443,
                      2.755731294075394e-06, -2.5050639960639965e-08, 1.5889921761055803e-10);
  }
}

// (cos(r) - 1) / z likewise. Degrees 3 and 6; errors 2^-32.6 and 2^-63.5.
template <typename R>
SW_FORMULA R CosSeries(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, -0.5, 0.04166664, -0.001388713, 2.4412082e-05);
  } else {
    return Polynomial(z, -0.5, 0.041666666666666574, -0.0013888888888869758, 2.4801587286768545e-05,
                      -2.7557313572294237e-07, 2.0875617782343253e-09, -1.1354214183691741e-11);
  }
}

// (tan(r) / r - 1) / z likewise. Degrees 6 and 13; errors 2^-29.1 and 2^-55.3.
template <typename R>
SW_FORMULA R TanSeries(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, 0.33333355, 0.13332465, 0.054083165, 0.021159083, 0.011161106,
                      -0.00032916115, 0.0045853606);
  } else {
    return Polynomial(z, 0.33333333333332305, 0.13333333333478276, 0.05396825389686333,
                      0.02186949030930148, 0.008863209491282324, 0.003592374670570693,
                      0.0014542478182637693, 0.000597171633775185, 0.00021627774243131585,
                      0.00014888114354237865, -4.351403741949455e-05, 0.00010493898619974164,
                      -5.310357698507697e-05, 2.2810655494581825e-05);
  }
}

enum class Circular : uint8_t { kSin, kCos, kTan };

// Given the reduced magnitude of x. The sine and cosine of one angle share all but the last step.
template <Circular kWhich, typename R>
SW_FORMULA R CircularOfAngle(Angle<R> angle, R x) {
  constexpr int kTop = R::Format::kWordBits - 1;
  const auto [quadrant, r] = angle;
  const R z = r * r;
  const auto even = (quadrant & 1) == 0;
  if constexpr (kWhich == Circular::kTan) {
    const R tan = Fma(r * z, TanSeries(z), r);
    return FlipSign(Select(even, tan, Quotient(ConstantLike(x, 1), tan)),
                    FromBits((quadrant << kTop) ^ ToBits(x)));
  } else {
    const R sin = Fma(r * z, SinSeries(z), r);
    const R cos = Fma(z, CosSeries(z), 1);
    if constexpr (kWhich == Circular::kSin) {
      return FlipSign(Select(even, sin, cos), FromBits((quadrant << (kTop - 1)) ^ ToBits(x)));
    } else {
      return FlipSign(Select(even, cos, sin), FromBits((quadrant + 1) << (kTop - 1)));
    }
  }
}

template <Circular kWhich, typename R>
SW_FORMULA R CircularFunction(R x) {
  return CircularOfAngle<kWhich>(Reduce(Abs(x)), x);
}

template <Circular kWhich, typename R>
SW_FORMULA Attempt<R> TryCircularFunction(R x) {
  const auto [angle, valid] = TryReduce(Abs(x));
  return {CircularOfAngle<kWhich>(angle, x), valid};
}

// pi / 2 in two parts. The first is so short that its product with a number up to 8 is exact.
template <typename F>
inline constexpr double kHalfPiHigh = F::kSingle ? 0x1.921fbp0 : 0x1.921fb54442d2p0;
template <typename F>
inline constexpr double kHalfPiLow = F::kSingle ? 3.139164786504813e-07 : -1.7151244994428829e-15;

// (asin(s) / s - 1) / z for z = s^2, |s| <= 1/2. Degrees 4 and 11; errors 2^-27.6 and 2^-55.8.
template <typename R>
SW_FORMULA R AsinSeries(R z) {
  if constexpr (R::Format::kSingle) {
    return Polynomial(z, 0.16666755, 0.074951984, 0.045482405, 0.024121517, 0.042263173);
  } else {
    return Polynomial(z, 0.16666666666665364, 0.07500000000347631, 0.0446428568195847,
                      0.030381959496318868, 0.022371749468359958, 0.017359833627345615,
                      0.013883968160135231, 0.01217749744933631, 0.0064922810282610575,
                      0.019625597295551116, -0.01637649611715975, 0.03201632920944208);
  }
}

// The angle lead + tail is asin(a) for a <= 1/2, and half of acos(a) from there to 1.
template <typename R>
struct Arc {
  R lead;
  R tail;
};

template <typename R>
SW_FORMULA Arc<R> ArcOf(R a) {
  const auto small = a <= 0.5;
  const R folded = Fma(a, -0.5, 0.5);
  const R z = Select(small, a * a, folded);
  const R s = Select(small, a, Root(folded));
  return {s, s * z * AsinSeries(z)};
}

template <typename R>
SW_FORMULA R Asin(R x) {
  using F = typename R::Format;
  const R a = Abs(x);
  const auto [lead, tail] = ArcOf(a);
  const R unfolded = Fma(lead, -2, kHalfPiHigh<F>) + Fma(tail, -2, kHalfPiLow<F>);
  return WithSign(Select(a <= 0.5, lead + tail, Select(a <= 1, unfolded, kNan)), x);
}

template <typename R>
SW_FORMULA R Acos(R x) {
  const R a = Abs(x);
  const auto [lead, tail] = ArcOf(a);
  const R arc = WithSign(lead + tail, x);
  const R unfolded = Fma(arc, 2, Select(x < 0, R(std::numbers::pi), 0));
  return Select(a <= 0.5, R(std::numbers::pi / 2) - arc, Select(a <= 1, unfolded, kNan));
}
