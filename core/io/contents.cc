#include "core/io/contents.h"

#include <algorithm>
#include <array>
#include <bit>

#include "absl/strings/escaping.h"
#include "core/device/device.h"

namespace sw::io {
namespace {

bool IsUtf8(std::string_view text) {
  constexpr std::array<uint32_t, 5> kSmallest = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t i = 0; i < text.size();) {
    const auto lead = static_cast<uint8_t>(text[i++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4) return false;
    uint32_t code = lead & (0x7FU >> length);
    for (int k = 1; k < length; ++k, ++i) {
      if (i == text.size() || (text[i] & 0xC0) != 0x80) return false;
      code = (code << 6) | (text[i] & 0x3F);
    }
    const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    if (code < kSmallest[length] || code > 0x10FFFF || is_surrogate) return false;
  }
  return true;
}

}  // namespace

bool LoadOptions::maps() const { return may_map && device.traits().host_memory; }

std::string Quote(std::string_view text) {
  constexpr size_t kLongest = 120;
  const std::string_view shown = text.substr(0, kLongest);
  return absl::StrCat("'", IsUtf8(shown) ? absl::Utf8SafeCEscape(shown) : absl::CHexEscape(shown),
                      text.size() > kLongest ? "...'" : "'");
}

void CheckText(std::string_view text) {
  if (text.find('\0') != std::string_view::npos || !IsUtf8(text)) {
    Fail(SW_INVALID_ARGUMENT, Quote(text), " holds a zero byte or is not UTF-8");
  }
}

void CheckNames(std::vector<std::string_view> names) {
  std::ranges::for_each(names, CheckText);
  std::ranges::sort(names);
  const auto twice = std::ranges::adjacent_find(names);
  if (twice != names.end()) Fail(SW_INVALID_ARGUMENT, "the name ", Quote(*twice), " occurs twice");
}

void CheckNames(const Arrays& arrays) {
  std::vector<std::string_view> names;
  names.reserve(arrays.size());
  for (const NamedArray& array : arrays) {
    if (!array.name) Fail(SW_INVALID_ARGUMENT, "this format needs a name for each array");
    names.emplace_back(*array.name);
  }
  CheckNames(std::move(names));
}

void CheckPairs(const Metadata& pairs) {
  std::vector<std::string_view> keys;
  keys.reserve(pairs.size());
  for (const auto& [key, value] : pairs) {
    keys.emplace_back(key);
    CheckText(value);
  }
  CheckNames(std::move(keys));
}

void RequireAnArray(const Arrays& arrays) {
  const auto is_array = [](const NamedArray& array) { return !array.refusal; };
  if (arrays.empty() || std::ranges::any_of(arrays, is_array)) return;
  if (const std::optional<Error>& first = arrays[0].refusal) throw Error(*first);
}

}  // namespace sw::io
