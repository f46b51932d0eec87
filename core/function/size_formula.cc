#include "core/function/size_formula.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/strings/str_join.h"
#include "core/program/size_arithmetic.h"
#include "stridewise/view.h"

namespace sw {
namespace {

// Formulas are fitted in floats, which cannot overflow and are exact for any plausible size.
double Real(int64_t number) { return static_cast<double>(number); }

std::string Text(double whole) { return absl::StrCat(std::llround(whole)); }

// Appends a term such as " - 2*n" to a sum.
void AddTerm(std::string& sum, double factor, const std::string& name) {
  if (factor == 0) return;
  const char* sign = factor < 0 ? (sum.empty() ? "-" : " - ") : (sum.empty() ? "" : " + ");
  const bool is_bare = std::abs(factor) == 1 && !name.empty();
  absl::StrAppend(&sum, sign, is_bare ? "" : Text(std::abs(factor)),
                  is_bare || name.empty() ? "" : "*", name);
}

}  // namespace

SampledSize::SampledSize(const Samples& samples, program::ValueId value, size_t axis) {
  const auto* first = std::get_if<Tensor>(&samples.first().values[value]);
  for (const auto& sample : samples.all()) {
    const Operand& operand = sample->values[value];
    const auto* tensor = std::get_if<Tensor>(&operand);
    // The program refuses the sizes at which an array has another rank.
    if (tensor != nullptr && tensor->layout.rank() != first->layout.rank()) continue;
    sizes_.emplace_back(sample->sizes);
    values_.push_back(tensor != nullptr ? tensor->shape()[axis]
                                        : program::SizeIn(operand).value_or(0));
  }
}

std::optional<int64_t> SampledSize::Constant() const {
  if (std::ranges::count(values_, values_[0]) < std::ssize(values_)) return std::nullopt;
  return values_[0];
}

uint32_t SampledSize::Dependencies() const {
  uint32_t alone = 0;
  uint32_t together = 0;
  for (size_t sample = 1; sample < values_.size(); ++sample) {
    if (values_[sample] == values_[0]) continue;
    uint32_t changed = 0;
    for (size_t which = 0; which < sizes_[0].size(); ++which) {
      if (sizes_[sample][which] != sizes_[0][which]) changed |= uint32_t{1} << which;
    }
    (std::has_single_bit(changed) ? alone : together) |= changed;
  }
  return alone != 0 ? alone : together;
}

std::optional<std::string> SampledSize::Formula(Names names) const {
  for (size_t which = 0; which < names.size(); ++which) {
    if (Follows([&](DimSpan sizes) { return Real(sizes[which]); })) return names[which];
  }
  if (std::optional<std::string> sum = Sum(names)) return sum;
  if (std::optional<std::string> product = Product(names)) return product;
  return Quotient(names);
}

template <typename Predict>
bool SampledSize::Follows(const Predict& predict) const {
  for (size_t sample = 0; sample < values_.size(); ++sample) {
    if (predict(sizes_[sample]) != Real(values_[sample])) return false;
  }
  return true;
}

size_t SampledSize::SampleThatVaries(size_t which) const {
  size_t best = 0;
  const auto distance = [&](size_t sample, size_t size) {
    return std::abs(sizes_[sample][size] - sizes_[0][size]);
  };
  for (size_t sample = 1; sample < sizes_.size(); ++sample) {
    int64_t total = 0;
    for (size_t size = 0; size < sizes_[0].size(); ++size) total += distance(sample, size);
    if (total == distance(sample, which) && total > distance(best, which)) best = sample;
  }
  return best;
}

std::optional<std::string> SampledSize::Sum(Names names) const {
  std::vector<double> slopes(names.size());
  std::string text;
  for (size_t which = 0; which < names.size(); ++which) {
    const size_t other = SampleThatVaries(which);
    if (other == 0) continue;
    slopes[which] = std::round((Real(values_[other]) - Real(values_[0])) /
                               Real(sizes_[other][which] - sizes_[0][which]));
    AddTerm(text, slopes[which], names[which]);
  }
  const auto linear = [&](DimSpan sizes) {
    double sum = 0;
    for (size_t which = 0; which < sizes.size(); ++which) sum += slopes[which] * Real(sizes[which]);
    return sum;
  };
  const double offset = Real(values_[0]) - linear(sizes_[0]);
  if (!Follows([&](DimSpan sizes) { return linear(sizes) + offset; })) return std::nullopt;
  AddTerm(text, offset, "");
  return text.empty() ? "0" : text;
}

std::optional<std::string> SampledSize::Product(Names names) const {
  if (std::ranges::min(values_) <= 0) return std::nullopt;
  std::vector<size_t> factors;
  std::vector<std::string> words;
  for (size_t which = 0; which < names.size(); ++which) {
    const size_t other = SampleThatVaries(which);
    if (other == 0) continue;
    const int64_t power =
        std::llround(std::log(Real(values_[other]) / Real(values_[0])) /
                     std::log(Real(sizes_[other][which]) / Real(sizes_[0][which])));
    if (power < 0 || power > SW_MAX_RANK) return std::nullopt;
    factors.insert(factors.end(), power, which);
    words.insert(words.end(), power, names[which]);
  }
  const auto product = [&](DimSpan sizes) {
    double result = 1;
    for (const size_t which : factors) result *= Real(sizes[which]);
    return result;
  };
  const double scale = std::round(Real(values_[0]) / product(sizes_[0]));
  if (!Follows([&](DimSpan sizes) { return scale * product(sizes); })) return std::nullopt;
  std::string text;
  AddTerm(text, scale, absl::StrJoin(words, "*"));
  return text;
}

std::optional<std::string> SampledSize::Quotient(Names names) const {
  const uint32_t dependencies = Dependencies();
  if (!std::has_single_bit(dependencies)) return std::nullopt;
  const int which = std::countr_zero(dependencies);
  const size_t other = SampleThatVaries(which);
  const double divisor = std::round(Real(sizes_[other][which] - sizes_[0][which]) /
                                    (Real(values_[other]) - Real(values_[0])));
  for (const double offset : {0.0, divisor - 1}) {
    if (!Follows(
            [&](DimSpan sizes) { return std::floor((Real(sizes[which]) + offset) / divisor); }))
      continue;
    std::string sum = names[which];
    AddTerm(sum, offset, "");
    return absl::StrCat(offset == 0 ? sum : absl::StrCat("(", sum, ")"), " // ", Text(divisor));
  }
  return std::nullopt;
}

std::string NamesText(std::span<const std::string> names, uint32_t which) {
  std::vector<std::string> quoted;
  for (size_t i = 0; i < names.size(); ++i) {
    if (((which >> i) & 1) != 0) quoted.push_back(absl::StrCat("'", names[i], "'"));
  }
  return absl::StrJoin(quoted, " and ");
}

}  // namespace sw
