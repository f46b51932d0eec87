#include "core/ops/subscripts.h"

#include <algorithm>
#include <array>
#include <string>

#include "core/base/error.h"
#include "stridewise/view.h"

namespace sw {
namespace {

// The labels of an ellipsis's axes come first and end here, so that they align as in broadcasting.
// The letters follow, in the order of an implicit output.
constexpr int64_t kFirstLetter = SW_MAX_RANK;
constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
static_assert(kFirstLetter + kLetters.size() == kLabelCount);

constexpr size_t kMostOperands = 1024;

std::string NameOfLabel(int64_t label) {
  if (label < kFirstLetter) return "an axis of the ellipsis";
  return absl::StrCat("the label '", std::string(1, kLetters[label - kFirstLetter]), "'");
}

// The subscripts of one operand, or of the output.
struct Word {
  Dims letters;
  std::optional<int64_t> ellipsis;  // how many letters come before it

  Dims Labels(int64_t ellipsis_axes) const {
    Dims labels = letters;
    for (int64_t i = 1; i <= ellipsis_axes; ++i) {
      labels.insert(labels.begin() + ellipsis.value_or(0), kFirstLetter - i);
    }
    return labels;
  }
};

Word ParseWord(std::string_view text) {
  Word word;
  for (size_t i = 0; i < text.size(); ++i) {
    if (const size_t letter = kLetters.find(text[i]); letter != std::string_view::npos) {
      word.letters.push_back(kFirstLetter + static_cast<int64_t>(letter));
    } else if (text.substr(i).starts_with("...") && !word.ellipsis) {
      word.ellipsis = std::ssize(word.letters);
      i += 2;
    } else if (text[i] != ' ') {
      Fail(SW_INVALID_ARGUMENT, "the subscripts '", std::string(text),
           "' must be letters from a to z or A to Z, with at most one '...'");
    }
  }
  return word;
}

Dims LabelsOfOperand(std::string_view text, const Dims& shape) {
  const Word word = ParseWord(text);
  const int64_t unnamed = std::ssize(shape) - std::ssize(word.letters);
  if (unnamed < 0 || (unnamed > 0 && !word.ellipsis)) {
    Fail(SW_INVALID_ARGUMENT, "the subscripts '", std::string(text),
         "' do not fit an operand of shape ", ToString(shape));
  }
  return word.Labels(unnamed);
}

// An extent of 1 is broadcast between operands, but not along a diagonal.
void NoteExtents(const Dims& labels, const Dims& shape, Dims& extents) {
  for (size_t axis = 0; axis < labels.size(); ++axis) {
    const int64_t own = shape[std::ranges::find(labels, labels[axis]) - labels.begin()];
    if (own != shape[axis]) {
      Fail(SW_INVALID_ARGUMENT, NameOfLabel(labels[axis]), " is repeated for the lengths ", own,
           " and ", shape[axis], " of shape ", ToString(shape), ", which have no diagonal");
    }
    int64_t& extent = extents[labels[axis]];
    if (extent == 1) extent = own;
    if (own != 1 && own != extent) {
      Fail(SW_INVALID_ARGUMENT, "cannot broadcast the lengths ", extent, " and ", own, " of ",
           NameOfLabel(labels[axis]));
    }
  }
}

using LabelCounts = std::array<int, kLabelCount>;

Dims ImplicitOutput(const LabelCounts& counts) {
  Dims output;
  for (int64_t label = 0; label < kLabelCount; ++label) {
    if (label < kFirstLetter ? counts[label] > 0 : counts[label] == 1) output.push_back(label);
  }
  return output;
}

Dims ExplicitOutput(std::string_view text, const LabelCounts& counts) {
  const Word word = ParseWord(text);
  LabelSet seen;
  for (const int64_t label : word.letters) {
    if (counts[label] == 0 || seen[label]) {
      Fail(SW_INVALID_ARGUMENT, "the output has ", NameOfLabel(label),
           seen[label] ? " twice" : ", which no operand has");
    }
    seen.set(label);
  }
  const int64_t unnamed = kFirstLetter - std::count(counts.data(), &counts[kFirstLetter], 0);
  if (unnamed > 0 && !word.ellipsis) {
    Fail(SW_INVALID_ARGUMENT, "the output needs a '...' for the axes of the operands' ellipsis");
  }
  return word.Labels(unnamed);
}

}  // namespace

Subscripts ParseSubscripts(std::string_view text, std::span<const Dims> shapes) {
  if (shapes.size() > kMostOperands) {
    Fail(SW_INVALID_ARGUMENT, "takes at most ", kMostOperands, " operands, not ", shapes.size());
  }
  const size_t arrow = text.find("->");
  std::string_view inputs = text.substr(0, arrow);
  if (const int64_t words = std::ranges::count(inputs, ',') + 1; words != std::ssize(shapes)) {
    Fail(SW_INVALID_ARGUMENT, "the number of operands is ", shapes.size(),
         ", but the subscripts have ", words);
  }
  Subscripts subscripts{.extents = Dims(kLabelCount, 1)};
  LabelCounts counts{};
  for (const Dims& shape : shapes) {
    const std::string_view word = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(word.size() + 1, inputs.size()));
    const Dims& labels = subscripts.operands.emplace_back(LabelsOfOperand(word, shape));
    NoteExtents(labels, shape, subscripts.extents);
    for (const int64_t label : labels) ++counts[label];
  }
  subscripts.output = arrow == std::string_view::npos
                          ? ImplicitOutput(counts)
                          : ExplicitOutput(text.substr(arrow + 2), counts);
  return subscripts;
}

}  // namespace sw
