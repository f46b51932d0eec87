#include "core/function/samples.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "core/device/device.h"

namespace sw {
namespace {

using program::Instruction;
using program::ValueId;

// Small ones show where a slice is cut short. The others are odd or have many divisors.
constexpr auto kLadder = std::to_array<int64_t>({1, 2, 3, 8, 13, 64, 240, 1024, 1'048'320});
// The first sample has its multiples, which differ and divide in many ways.
constexpr int64_t kFirstSize = 12;
constexpr size_t kMostCandidates = 40;

Dims With(Dims sizes, size_t which, int64_t size) {
  sizes[which] = size;
  return sizes;
}

// Sizes that are equal may have to stay so.
Dims WithEqualOnes(Dims sizes, size_t which, int64_t size) {
  std::ranges::replace(sizes, int64_t{sizes[which]}, size);
  return sizes;
}

// An extent of 1 broadcasts against any other, so it makes a poor starting point.
bool IsTypical(const Dims& sizes) { return std::ranges::count(sizes, 1) == 0; }

Dims ShapeAt(const program::Spec& spec, std::span<const std::string> names, const Dims& sizes) {
  Dims shape;
  for (const program::Spec::Extent& extent : spec.extents()) {
    const auto* name = std::get_if<std::string>(&extent);
    shape.push_back(name == nullptr ? std::get<int64_t>(extent)
                                    : sizes[std::ranges::find(names, *name) - names.begin()]);
  }
  CheckShape(shape, ItemSize(spec.dtype));
  return shape;
}

Dims FixedIntegersIn(const Attributes::Item& item) {
  if (const auto* many = std::get_if<Dims>(&item)) return *many;
  Dims fixed;
  if (const auto* sizes = std::get_if<Attributes::Sizes>(&item)) {
    for (const auto& each : *sizes) {
      if (const auto* integer = std::get_if<int64_t>(&each)) fixed.push_back(*integer);
    }
  }
  return fixed;
}

// What an op has against a sample.
template <typename Action>
std::optional<Error> ErrorOf(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    if (error.code() == SW_INTERRUPTED || error.code() == SW_OUT_OF_MEMORY) throw;
    return error;
  }
}

}  // namespace

Samples::Samples(const Draft& draft, Device& device) : draft_(draft), device_(device) {
  Dims sizes;
  for (int64_t i = 1; i <= std::ssize(draft.size_names); ++i) sizes.push_back(i * kFirstSize);
  // The product of many sizes in one shape must not overflow.
  if (sizes.size() > 4) std::iota(sizes.begin(), sizes.end(), 2);
  samples_.push_back(Replay(std::move(sizes)));
  Vary({kLadder.begin(), kLadder.end()}, nullptr);
}

void Samples::AddParameter() {
  const size_t last = draft_.sources.size() - 1;
  AddParameter(*samples_.front(), last);
  const auto fails = [&](const Owned& sample) {
    return ErrorOf([&] { AddParameter(*sample, last); }).has_value();
  };
  samples_.erase(std::remove_if(samples_.begin() + 1, samples_.end(), fails), samples_.end());
}

void Samples::AddParameter(Sample& sample, size_t index) const {
  const program::Parameter& parameter = draft_.program.parameters[index];
  const auto& source = draft_.sources[index];
  if (const auto* view = std::get_if<Ref<View>>(&source)) {
    sample.values.Define(parameter.value, sample.graph.AddExternal(**view));
  } else if (const auto* spec = std::get_if<program::Spec>(&source)) {
    const Layout layout = Layout::RowMajor(ShapeAt(*spec, draft_.size_names, sample.sizes));
    const Ref<View> like = MakeRef<View>(Placeholder{}, device_, spec->dtype, layout, false);
    sample.values.Define(parameter.value, sample.graph.AddExternal(*like));
  } else {
    sample.values.DefineNumber(parameter, sample.sizes);
  }
}

void Samples::Alias(ValueId value, ValueId same_as) {
  for (const Owned& sample : samples_) sample->values.Define(value, sample->values[same_as]);
}

Samples::Owned Samples::Replay(Dims sizes) const {
  auto sample = std::make_unique<Sample>(draft_, device_.traits(), std::move(sizes));
  for (size_t i = 0; i < draft_.sources.size(); ++i) AddParameter(*sample, i);
  sample->values.Add(draft_.program.instructions);
  for (const auto& [region, arguments] : draft_.open) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      sample->values.Define(region.parameters[i], sample->values[arguments[i]]);
    }
    sample->values.Add(region.instructions);
  }
  sample->graph.ForgetNodes();
  return sample;
}

Samples::Added Samples::AddTo(Sample& sample, const Instruction& instruction) const {
  sample.graph.ForgetNodes();
  program::PlacedValues results = sample.values.Build(instruction);
  auto next = static_cast<ValueId>(draft_.program.values.size());
  for (program::Placed& result : results) sample.values.Define(next++, std::move(result.operand));
  const std::vector<Node>& nodes = sample.graph.nodes();
  return {results.size(), nodes.size(),
          std::ranges::count(nodes, Node::Kind::kCheck, &Node::kind) > 0};
}

Samples::Added Samples::Add(const Instruction& instruction) {
  ++added_;
  if (draft_.size_names.empty()) return AddTo(*samples_.front(), instruction);
  std::optional<Added> added;
  std::optional<Error> first_error;
  std::vector<size_t> fit;
  for (size_t i = 0; i < samples_.size(); ++i) {
    Added now;
    if (std::optional<Error> error = ErrorOf([&] { now = AddTo(*samples_[i], instruction); })) {
      if (i == 0) first_error = std::move(error);
      continue;
    }
    if (!added) added = now;
    CheckSameResults(*samples_[i], now.results, added->results);
    added->has_checks = added->has_checks || now.has_checks;
    fit.push_back(i);
  }
  if (added && fit.size() == samples_.size()) {
    // A branch may have dropped samples that never take it.
    if (!instruction.regions.empty() && std::exchange(has_dropped_, false)) {
      Vary({kLadder.begin(), kLadder.end()}, &instruction);
    }
    return *added;
  }
  has_dropped_ = true;

  const Dims candidates = CandidatesFor(instruction);
  if (first_error) {
    Replace(*first_error, candidates, fit, instruction);
  } else {
    for (size_t i = 1; i < fit.size(); ++i) std::swap(samples_[i], samples_[fit[i]]);
    samples_.resize(fit.size());
  }
  if (!VariesEachSize()) Vary(candidates, &instruction);
  return AddTo(*samples_.front(), instruction);
}

void Samples::CheckSameResults(const Sample& sample, size_t count, size_t first_count) const {
  if (count == first_count) return;
  Fail(SW_INVALID_STATE, "the number of its results depends on the sizes (it has ", count, " with ",
       SizesText(draft_.size_names, sample.sizes), "), so it cannot be exported");
}

// Puts a sample that suits the pending instruction in the place of all. `fit` are those that do.
void Samples::Replace(const Error& first_error, const Dims& candidates, std::span<const size_t> fit,
                      const Instruction& pending) {
  const auto is_typical = [&](size_t i) { return IsTypical(samples_[i]->sizes); };
  const auto typical = std::ranges::find_if(fit, is_typical);
  const bool is_about_shapes =
      first_error.code() == SW_INVALID_ARGUMENT || first_error.code() == SW_OUT_OF_RANGE;
  Owned found;
  if (typical != fit.end()) found = std::move(samples_[*typical]);
  if (!found && is_about_shapes) found = Search(candidates, pending);
  if (!found && !fit.empty()) found = std::move(samples_[fit.front()]);
  if (!found && !is_about_shapes) throw Error(first_error);
  if (!found) {
    Fail(first_error.code(), first_error.what(), ", with ",
         SizesText(draft_.size_names, first().sizes), " and all other sizes that were tried");
  }
  samples_.clear();
  samples_.push_back(std::move(found));
  ++generation_;
}

Samples::Owned Samples::Try(const Dims& sizes, const Instruction* pending) {
  constexpr int64_t kReplaysOfEach = 400;
  constexpr int64_t kLeastBudget = 100'000;
  const auto has_sizes = [&](const Owned& sample) { return sample && sample->sizes == sizes; };
  if (std::ranges::any_of(samples_, has_sizes)) return nullptr;
  if (replayed_ > kLeastBudget + (kReplaysOfEach * added_)) return nullptr;
  replayed_ += added_ + std::ssize(draft_.sources);
  Owned sample;
  const auto build = [&] {
    sample = Replay(sizes);
    if (pending != nullptr) AddTo(*sample, *pending);
  };
  return ErrorOf(build) ? nullptr : std::move(sample);
}

// Changes one size, then all from one on, as those of an image may have to change together.
Samples::Owned Samples::Search(const Dims& candidates, const Instruction& pending) {
  const Dims& start = first().sizes;
  for (const bool changes_the_rest : {false, true}) {
    for (size_t which = start.size(); which-- > 0;) {
      for (const int64_t size : candidates) {
        Dims sizes = WithEqualOnes(start, which, size);
        if (changes_the_rest) std::fill(sizes.begin() + which, sizes.end(), size);
        if (!IsTypical(sizes)) continue;
        if (Owned found = Try(sizes, &pending)) return found;
      }
    }
  }
  return nullptr;
}

void Samples::Vary(const Dims& candidates, const Instruction* pending) {
  constexpr int kMostForEachSize = std::ssize(kLadder);
  const Dims start = first().sizes;
  const auto add = [&](const Dims& sizes) {
    Owned sample = Try(sizes, pending);
    if (!sample) return false;
    samples_.push_back(std::move(sample));
    return true;
  };
  for (size_t which = 0; which < start.size(); ++which) {
    int found = 0;
    for (const int64_t size : candidates) {
      const bool has_equal = std::ranges::count(start, start[which]) > 1;
      if (add(With(start, which, size)) || (has_equal && add(WithEqualOnes(start, which, size)))) {
        if (++found == kMostForEachSize) break;
      }
    }
  }
  if (start.size() < 2) return;
  // This one shows products of sizes, and varies those that are multiples of each other.
  Dims doubled = start;
  for (int64_t& size : doubled) size = size < INT32_MAX ? 2 * size : size;
  add(doubled);
}

bool Samples::VariesEachSize() const {
  for (size_t which = 0; which < draft_.size_names.size(); ++which) {
    const auto varies = [&](const Owned& sample) {
      return sample->sizes[which] != first().sizes[which] && sample->sizes[which] > 1;
    };
    if (std::ranges::none_of(samples_, varies)) return false;
  }
  return true;
}

// The ladder, and the sizes that an instruction's own integers and extents suggest.
Dims Samples::CandidatesFor(const Instruction& instruction) const {
  Dims candidates(kLadder.begin(), kLadder.end());
  const auto add = [&](int64_t number) {
    if (number < 2 || number > INT32_MAX) return;
    for (const int64_t size : {number, 2 * number, number / 2, number + 1, number - 1}) {
      const bool is_new = std::ranges::find(candidates, size) == candidates.end();
      if (is_new && candidates.size() < kMostCandidates) candidates.push_back(size);
    }
  };
  for (const Attributes::Item& item : instruction.attributes.items) {
    if (const auto* one = std::get_if<int64_t>(&item)) add(*one);
    const Dims fixed = FixedIntegersIn(item);
    // A reshape needs a multiple of their product.
    add(std::accumulate(fixed.begin(), fixed.end(), int64_t{1}, [](int64_t product, int64_t n) {
      return n < 1 || n > INT32_MAX || product > INT32_MAX ? product : product * n;
    }));
    std::ranges::for_each(fixed, add);
  }
  for (const ValueId operand : instruction.operands) {
    const auto* tensor = std::get_if<Tensor>(&first().values[operand]);
    if (tensor != nullptr) std::ranges::for_each(tensor->shape(), add);
  }
  return candidates;
}

std::string SizesText(std::span<const std::string> names, DimSpan sizes) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    absl::StrAppend(&text, i == 0 ? "" : ", ", names[i], "=", sizes[i]);
  }
  return text;
}

}  // namespace sw
