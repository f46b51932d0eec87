// What the formats have in common: named arrays, their limits, and their names in messages.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/memory/view.h"

namespace sw::io {

struct NamedArray {
  std::optional<std::string> name;  // none in a .npy file
  Ref<View> view;
  std::optional<Error> refusal;  // instead of the view, for what a file holds that is no array
  Ref<Object> program;           // instead of the view, in a .stridewise file
};
using Arrays = std::vector<NamedArray>;
using Metadata = std::vector<std::pair<std::string, std::string>>;

// A dtype, as a format spells it.
struct NamedType {
  std::string_view name;
  DType dtype;
};

struct LoadOptions {
  Device& device;
  bool may_map;
  std::optional<uint64_t> max_expanded_bytes;  // or else whatever deflate can achieve

  bool maps() const;
};

// How an array lies in a file: without gaps, in row-major or column-major order.
struct StoredArray {
  DType dtype = DType::kNone;
  Layout layout;
  bool big_endian = false;

  uint64_t size() const { return layout.count() * ItemSize(dtype); }
};

// Text from a file, cut short and made safe to print.
std::string Quote(std::string_view text);

// Fails unless the C interface can carry it: UTF-8 without a zero byte.
void CheckText(std::string_view text);
// The same for each name, and fails if two are equal.
void CheckNames(std::vector<std::string_view> names);
// Also fails if one has no name.
void CheckNames(const Arrays& arrays);
// Checks the keys as names, and the values as text.
void CheckPairs(const Metadata& pairs);

inline bool IsOneUnnamed(const Arrays& arrays) { return arrays.size() == 1 && !arrays[0].name; }

// Throws the first refusal if the file holds nothing but such.
void RequireAnArray(const Arrays& arrays);

}  // namespace sw::io
