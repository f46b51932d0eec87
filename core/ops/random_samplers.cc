#include "core/ops/random_samplers.h"

#include <limits>
#include <numbers>

#include "core/ops/dtypes.h"
#include "core/ops/random_stream.h"

namespace sw {
namespace {

using ir::Value;
using random_stream::Exponential;
using random_stream::Logarithm;
using random_stream::OddSeries;
using random_stream::Words;

// At least two trials in three succeed, so this many never all fail.
constexpr int kMaxTrials = 128;
// Counts with a smaller mean are found by inversion. The hats of rejection need this much.
constexpr double kLeastMeanToReject = 10;

Value operator+(Value a, double b) { return a + a.Like(b); }
Value operator-(Value a, double b) { return a - a.Like(b); }
Value operator*(Value a, double b) { return a * a.Like(b); }
Value operator-(double a, Value b) { return b.Like(a) - b; }
Value operator/(double a, Value b) { return b.Like(a) / b; }
Value operator<(Value a, double b) { return a < a.Like(b); }
Value operator>(Value a, double b) { return a > a.Like(b); }

// The random numbers of one element. Each trial has several, told apart by `use`.
class Trials {
 public:
  struct Outcome {
    Value candidate;
    Value is_accepted;
  };

  explicit Trials(const Elements& inputs)
      : key_(random_stream::Threefry(random_stream::Split(inputs[0]),
                                     random_stream::Split(inputs[1]))),
        type_(PartOf(inputs[2].type())) {}

  // Strictly between 0 and 1.
  Value Uniform(Value trial, int use) const {
    const Value fraction = random_stream::Fraction(Block(trial, use), type_);
    return Max(fraction, fraction.Like(std::ldexp(0.25, -FractionBits(type_))));
  }
  // One that no trial has.
  Value Spare() const { return Uniform(key_.low.Like(0), 3); }
  // Takes the uses 1 and 2.
  Value Normal(Value trial) const {
    const Words first = Block(trial, 1);
    return random_stream::StandardNormal(first, type_ == DType::kFloat64 ? Block(trial, 2) : first,
                                         type_);
  }

  // The first candidate that is accepted, or 0 unless it is wanted.
  Value FirstAccepted(Value is_wanted, const std::function<Outcome(Value trial)>& propose) const {
    ir::Builder& b = is_wanted.builder();
    const Value end = key_.low.Like(kMaxTrials);
    const Value next = b.Variable(Select(is_wanted, end.Like(0), end));
    const Value result = b.Variable(b.Number(type_, 0));
    b.While([&] { return b.Get(next) < end; },
            [&] {
              const Value trial = b.Get(next);
              const Outcome outcome = propose(trial);
              b.Set(result, outcome.candidate);
              b.Set(next, Select(outcome.is_accepted, end, trial + 1));
            });
    return b.Get(result);
  }

 private:
  Words Block(Value trial, int use) const {
    return random_stream::Threefry(key_, {trial.Like(use), trial});
  }

  Words key_;
  DType type_;
};

// log(1 + x). The quotient makes up for the rounding of the sum.
Value LogOfOnePlus(Value x) {
  const Value sum = x + 1;
  return Select(sum == x.Like(1), x, Logarithm(sum) * (x / (sum - 1)));
}

// log(1 + w) without the first three terms of its series.
Value RemainderOfLogarithm(Value w) {
  Value series = w.Like(0);
  for (int k = w.type() == DType::kFloat32 ? 12 : 21; k >= 4; --k) {
    series = (series * w) + ((k % 2 == 0 ? -1.0 : 1.0) / k);
  }
  const Value square = w * w;
  const Value direct = Logarithm(w + 1) - (w + (square * ((w * (1.0 / 3)) - 0.5)));
  return Select(Abs(w) < 0.125, series * (square * square), direct);
}

// Turns a variate's factor, and the logarithm of a second one, into the result.
struct GammaForm {
  Value (*of_factor)(Value factor);
  Value (*with_exponent)(Value result, Value exponent);
};

// Marsaglia and Tsang's method (2000). The terms of its test that cancel are taken out beforehand,
// since for a huge shape parameter their rounding errors would decide it.
Value Gamma(const Elements& inputs, const GammaForm& form) {
  const Trials trials(inputs);
  const Value alpha = inputs[2];
  const Value is_small = alpha < 1;
  const Value d = Select(is_small, alpha + 1, alpha) - (1.0 / 3);
  const Value c = (1.0 / 3) / Sqrt(d);
  const Value w = trials.FirstAccepted(alpha > 0, [&](Value trial) -> Trials::Outcome {
    const Value candidate = c * trials.Normal(trial);
    const Value bound = d * (RemainderOfLogarithm(candidate) * 3);
    return {candidate, (candidate > -1) & (Logarithm(trials.Uniform(trial, 0)) < bound)};
  });
  const Value root = w + 1;
  const Value factor =
      Select(Abs(w) < 0.125, d + (d * (w * ((w * (w + 3)) + 3))), d * (root * root * root));
  // Only a shape parameter below 1 has a second factor, which costs half as much as a trial.
  ir::Builder& b = alpha.builder();
  const Value result = b.Variable(form.of_factor(factor));
  b.If(is_small, [&] {
    const Value exponent = Select(alpha > 0, Logarithm(trials.Spare()) / alpha,
                                  d.Like(-std::numeric_limits<double>::infinity()));
    b.Set(result, form.with_exponent(b.Get(result), exponent));
  });
  return b.Get(result);
}

// log(k!) - (k log(k) - k), for a whole k.
Value StirlingRest(Value k) {
  constexpr int kTabulated = 16;
  const Value inverse = 1 / k;
  Value series = k.Like(1.0 / 1188);
  for (const double divisor : {-1680, 1260, -360, 12}) {
    series = (series * (inverse * inverse)) + (1 / divisor);
  }
  Value rest = (Logarithm(k * (2 * std::numbers::pi)) * 0.5) + (series * inverse);
  double factorial = 1;
  for (int i = 1; i < kTabulated; ++i) {
    factorial *= i;
    rest = Select(k == k.Like(i), k.Like(std::log(factorial) - (i * std::log(i)) + i), rest);
  }
  return Select(k > 0, rest, k.Like(0));
}

// Minus the logarithm of Poisson's probability of k, in Loader's form (2000), in which no large
// terms cancel. `excess` is k - mean, known more exactly than k.
Value Surprise(Value k, Value mean, Value excess) {
  const Value v = excess / (k + mean);
  const Value series = OddSeries(v, [](int i) { return i == 0 ? 0.0 : 2.0 / ((2 * i) + 1); });
  const Value deviance =
      Select(Abs(v) < 0.2, (excess * v) + (k * series), (k * Logarithm(k / mean)) - excess);
  return Select(k > 0, deviance, mean) + StirlingRest(k);
}

// Walks up from 0 until the probabilities add up to a uniform number, or have become negligible.
// `ratio` gives that of k + 1 over that of k.
Value CountByInversion(const Trials& trials, Value is_wanted, Value log_of_first,
                       const std::function<Value(Value k)>& ratio) {
  ir::Builder& b = is_wanted.builder();
  const Value zero = log_of_first.Like(0);
  const double negligible = std::ldexp(1.0, -FractionBits(zero.type()) - 10);
  const Value count = b.Variable(zero);
  const Value left = b.Variable(trials.Spare());
  const Value mass = b.Variable(Select(is_wanted, Exponential(log_of_first), zero));
  b.While([&] { return (b.Get(left) >= b.Get(mass)) & (b.Get(mass) > negligible); },
          [&] {
            const Value k = b.Get(count);
            b.Set(left, b.Get(left) - b.Get(mass));
            b.Set(mass, b.Get(mass) * ratio(k));
            b.Set(count, k + 1);
          });
  return b.Get(count);
}

// The hat of Hörmann's transformed rejection (1993), by the names in his papers.
struct Hat {
  Value a;
  Value b;
  Value centre;  // from the whole part of the mean
  Value height;
};

// The count less the whole part of the mean, which keeps its last digits where the mean is huge.
// `log_density` takes the same, and gives minus infinity outside of the support.
Value OffsetByRejection(const Trials& trials, Value is_wanted, const Hat& hat,
                        const std::function<Value(Value offset)>& log_density) {
  return trials.FirstAccepted(is_wanted, [&](Value trial) -> Trials::Outcome {
    const Value u = trials.Uniform(trial, 0) - 0.5;
    const Value margin = 0.5 - Abs(u);
    const Value offset = Floor((((hat.a * 2 / margin) + hat.b) * u) + hat.centre);
    const Value level =
        trials.Uniform(trial, 1) * hat.height / ((hat.a / (margin * margin)) + hat.b);
    return {offset, (margin > 0) & (Logarithm(level) <= log_density(offset))};
  });
}

Value WithinSupport(Value is_within, Value log_density) {
  return Select(is_within, log_density, log_density.Like(-std::numeric_limits<double>::infinity()));
}

Value Count(Value mean, Value by_inversion, Value offset, DType integer) {
  return Select(mean < kLeastMeanToReject, Convert(by_inversion, integer),
                Convert(Floor(mean), integer) + Convert(offset, integer));
}

}  // namespace

Value DrawGamma(const Elements& inputs) {
  return Gamma(inputs,
               {[](Value factor) { return factor; },
                [](Value factor, Value exponent) { return factor * Exponential(exponent); }});
}

Value DrawLogGamma(const Elements& inputs) {
  return Gamma(inputs, {Logarithm, [](Value log, Value exponent) { return log + exponent; }});
}

Value DrawPoisson(const Elements& inputs, DType integer) {
  const Trials trials(inputs);
  const Value mean = inputs[2];
  const Value small = CountByInversion(trials, (mean > 0) & (mean < kLeastMeanToReject), -mean,
                                       [&](Value k) { return mean / (k + 1); });
  const Value whole = Floor(mean);
  const Value fraction = mean - whole;
  const Value b = (Sqrt(mean) * 2.53) + 0.931;
  const Hat hat = {(b * 0.02483) - 0.059, b, fraction + 0.43, (1.1328 / (b - 3.4)) + 1.1239};
  const Value offset =
      OffsetByRejection(trials, mean >= mean.Like(kLeastMeanToReject), hat, [&](Value j) {
        return WithinSupport(j >= -whole, -Surprise(whole + j, mean, j - fraction));
      });
  return Count(mean, small, offset, integer);
}

Value DrawBinomial(const Elements& inputs, DType integer) {
  const Trials trials(inputs);
  const Value n = inputs[2].real();
  const Value p = inputs[2].imaginary();
  const Value q = 1 - p;
  const Value mean = n * p;
  const Value is_valid = (n > 0) & (p > 0) & (q > 0);
  const Value small =
      CountByInversion(trials, is_valid & (mean < kLeastMeanToReject), n * LogOfOnePlus(-p),
                       [&](Value k) { return (n - k) * p / ((k + 1) * q); });
  const Value whole = Floor(mean);
  const Value fraction = mean - whole;
  // Up to a constant, the successes and the failures are two Poisson counts.
  const auto surprise = [&](Value j) {
    return Surprise(whole + j, mean, j - fraction) +
           Surprise((n - whole) - j, n - mean, fraction - j);
  };
  const Value at_mode = surprise(Floor(fraction + p));
  const Value deviation = Sqrt(mean * q);
  const Value b = (deviation * 2.53) + 1.15;
  const Hat hat = {(b * 0.0248) + (p * 0.01) - 0.0873, b, fraction + 0.5,
                   ((5.1 / b) + 2.83) * deviation};
  const Value offset = OffsetByRejection(
      trials, is_valid & (mean >= mean.Like(kLeastMeanToReject)), hat, [&](Value j) {
        return WithinSupport((j >= -whole) & (j <= n - whole), at_mode - surprise(j));
      });
  return Count(mean, Min(small, n), offset, integer);
}

}  // namespace sw
