// Tells people how a size depends on the named sizes, from the values that it has in the samples.
// Nothing is computed from these formulas.
#pragma once

#include <optional>
#include <string>

#include "core/function/samples.h"

namespace sw {

class SampledSize {
 public:
  // `axis` is that of an array; a size needs none.
  SampledSize(const Samples& samples, program::ValueId value, size_t axis = 0);

  bool operator==(const SampledSize& other) const { return values_ == other.values_; }

  // Its value, if that is the same in all samples.
  std::optional<int64_t> Constant() const;
  // A bit for each named size that it changes with.
  uint32_t Dependencies() const;
  // A sum such as "2*n + m - 1", a product such as "4*n*m", or a quotient such as "(n + 1) // 2".
  std::optional<std::string> Formula(std::span<const std::string> names) const;

 private:
  using Names = std::span<const std::string>;

  template <typename Predict>
  bool Follows(const Predict& predict) const;
  // The sample in which only this size differs from the first, and by most; 0 if there is none.
  size_t SampleThatVaries(size_t which) const;
  std::optional<std::string> Sum(Names names) const;
  std::optional<std::string> Product(Names names) const;
  std::optional<std::string> Quotient(Names names) const;

  std::vector<DimSpan> sizes_;  // by sample
  std::vector<int64_t> values_;
};

// As in "'batch' and 'length'".
std::string NamesText(std::span<const std::string> names, uint32_t which);

}  // namespace sw
