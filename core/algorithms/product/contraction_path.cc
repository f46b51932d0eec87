#include "core/algorithms/product/contraction_path.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <queue>
#include <tuple>

namespace sw {
namespace {

constexpr size_t kMostForOptimal = 10;

// Steps that name operands by number. Each step's result gets the next free number.
using Pairs = std::vector<std::array<int64_t, 2>>;

// The operands and the output, without the labels that cost nothing.
class Network {
 public:
  Network(std::span<const LabelSet> given, const LabelSet& output, DimSpan extents)
      : operands(given.begin(), given.end()), output(output) {
    LabelSet once;
    LabelSet twice;
    for (const LabelSet& labels : given) {
      twice |= once & labels;
      once |= labels;
    }
    // A label of one operand alone is summed before any product.
    for (LabelSet& labels : operands) labels &= twice | output;
    for (int label = 0; label < kLabelCount; ++label) {
      if (once[label]) extents_.emplace_back(label, static_cast<double>(extents[label]));
    }
  }

  // The elements of an array with these labels. It is capped, so that sums of sizes stay finite.
  double Size(const LabelSet& labels) const {
    double size = 1;
    for (const auto& [label, extent] : extents_) {
      if (labels[label]) size = std::min(size * extent, 1e280);
    }
    return size;
  }

  std::vector<LabelSet> operands;
  LabelSet output;

 private:
  std::vector<std::pair<int, double>> extents_;
};

// The best way to contract a subset of the operands, which is a mask.
struct Subtree {
  LabelSet all;   // of its operands
  LabelSet kept;  // by its result
  double cost = 0;
  uint32_t left = 0;  // the subset that is one factor of its last step
};

// Returns the number of the subset's result.
int64_t AppendSteps(std::span<const Subtree> trees, uint32_t subset, Pairs& pairs) {
  if (std::has_single_bit(subset)) return std::countr_zero(subset);
  const int64_t left = AppendSteps(trees, trees[subset].left, pairs);
  const int64_t right = AppendSteps(trees, subset ^ trees[subset].left, pairs);
  pairs.push_back({left, right});
  return std::countr_zero(trees.size()) + std::ssize(pairs) - 1;
}

// Dynamic programming over the subsets. A step costs its multiplications and its stores.
Pairs OptimalPairs(const Network& network) {
  const uint32_t whole = (uint32_t{1} << network.operands.size()) - 1;
  std::vector<Subtree> trees(whole + 1);
  for (uint32_t subset = 1; subset <= whole; ++subset) {
    trees[subset].all =
        trees[subset & (subset - 1)].all | network.operands[std::countr_zero(subset)];
  }
  for (uint32_t subset = 1; subset <= whole; ++subset) {
    Subtree& tree = trees[subset];
    tree.kept = tree.all & (network.output | trees[whole ^ subset].all);
    const double stores = network.Size(tree.kept);
    // Leaving out the last operand visits each split once.
    const uint32_t rest = subset ^ std::bit_floor(subset);
    for (uint32_t left = rest; left != 0; left = (left - 1) & rest) {
      const Subtree& a = trees[left];
      const Subtree& b = trees[subset ^ left];
      const double cost = a.cost + b.cost + network.Size(a.kept | b.kept) + stores;
      if (tree.left != 0 && cost >= tree.cost) continue;
      tree.cost = cost;
      tree.left = left;
    }
  }
  Pairs pairs;
  AppendSteps(trees, whole, pairs);
  return pairs;
}

// Each step takes the pair that frees the most memory, and an outer product only if there is no
// other. A step does not change which labels another pair must keep, so a pair is rated once.
class GreedySearch {
 public:
  explicit GreedySearch(const Network& network) : network_(network), terms_(network.operands) {
    for (const LabelSet& labels : terms_) Count(labels, 1);
    for (size_t i = 0; i < terms_.size(); ++i) Offer();
  }

  Pairs Run() && {
    Pairs pairs;
    while (pairs.size() + 1 < network_.operands.size()) {
      const auto [is_outer, growth, a, b] = candidates_.top();
      candidates_.pop();
      if (is_used_[a] || is_used_[b]) continue;
      is_used_[a] = is_used_[b] = true;
      terms_.push_back(Kept(a, b));
      Count(terms_[a], -1);
      Count(terms_[b], -1);
      Count(terms_.back(), 1);
      Offer();
      pairs.push_back({a, b});
    }
    return pairs;
  }

 private:
  using Candidate = std::tuple<bool, double, int, int>;

  void Count(const LabelSet& labels, int change) {
    for (int label = 0; label < kLabelCount; ++label) {
      if (labels[label]) holders_[label] += change;
      beyond_any_pair_[label] = holders_[label] > 2 || network_.output[label];
    }
  }

  // A label that only one of the two has is in the output or in a third operand.
  LabelSet Kept(int a, int b) const {
    return (terms_[a] ^ terms_[b]) | (terms_[a] & terms_[b] & beyond_any_pair_);
  }

  // Rates the next term with each earlier one.
  void Offer() {
    const auto b = static_cast<int>(sizes_.size());
    sizes_.push_back(network_.Size(terms_[b]));
    is_used_.push_back(false);
    for (int a = 0; a < b; ++a) {
      if (is_used_[a]) continue;
      candidates_.emplace((terms_[a] & terms_[b]).none(),
                          network_.Size(Kept(a, b)) - sizes_[a] - sizes_[b], a, b);
    }
  }

  const Network& network_;
  std::vector<LabelSet> terms_;  // the operands, and then the results of the steps
  std::vector<double> sizes_;
  std::vector<bool> is_used_;
  std::array<int, kLabelCount> holders_{};  // how many unused terms have each label
  LabelSet beyond_any_pair_;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates_;
};

ContractionPath AsPositions(const Pairs& pairs, int64_t count) {
  std::vector<int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  ContractionPath path;
  for (const auto& [a, b] : pairs) {
    const auto first = std::ranges::lower_bound(numbers, std::min(a, b));
    const auto second = std::ranges::lower_bound(numbers, std::max(a, b));
    path.push_back({first - numbers.begin(), second - numbers.begin()});
    numbers.erase(second);
    numbers.erase(first);
    numbers.push_back(count++);
  }
  return path;
}

}  // namespace

ContractionPath FindContractionPath(std::span<const LabelSet> operands, const LabelSet& output,
                                    DimSpan extents) {
  if (operands.size() <= 2) return {operands.size() == 1 ? Dims{0} : Dims{0, 1}};
  const Network network(operands, output, extents);
  return AsPositions(
      operands.size() <= kMostForOptimal ? OptimalPairs(network) : GreedySearch(network).Run(),
      std::ssize(operands));
}

}  // namespace sw
