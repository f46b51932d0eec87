#include "core/io/npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"

namespace sw::io {
namespace {

constexpr uint32_t kLongestHeader = 1 << 20;
constexpr size_t kAlignment = 64;

constexpr auto kTypes = std::to_array<NamedType>({
    {"b1", DType::kBool},
    {"i1", DType::kInt8},
    {"i2", DType::kInt16},
    {"i4", DType::kInt32},
    {"i8", DType::kInt64},
    {"u1", DType::kUint8},
    {"u2", DType::kUint16},
    {"u4", DType::kUint32},
    {"u8", DType::kUint64},
    {"f2", DType::kFloat16},
    {"f4", DType::kFloat32},
    {"f8", DType::kFloat64},
    {"c8", DType::kComplex64},
    {"c16", DType::kComplex128},
});

const char* WhyUnknown(std::string_view type) {
  switch (type.empty() ? ' ' : type[0]) {
    case 'O': return "holds pickled Python objects, which are never loaded";
    case 'S':
    case 'U': return "holds strings, not numbers";
    case 'M':
    case 'm': return "holds dates or durations, not numbers";
    case 'V': return "holds untyped bytes; if they are bfloat16 or float8, use .safetensors";
    default: return "is not one that Stridewise has";
  }
}

void SetType(std::string_view description, StoredArray& stored) {
  std::string_view type = description;
  if (type.find_first_of("<>|=") == 0) type.remove_prefix(1);
  const auto* found = std::ranges::find(kTypes, type, &NamedType::name);
  if (found == kTypes.end()) {
    throw NoArray(SW_WRONG_TYPE,
                  absl::StrCat("the dtype ", Quote(description), " ", WhyUnknown(type)));
  }
  stored.dtype = found->dtype;
  stored.big_endian = description[0] == '>' && ItemSize(stored.dtype) > 1;
}

Layout Transposed(Layout layout) {
  std::ranges::reverse(layout.shape);
  std::ranges::reverse(layout.strides);
  return layout;
}

// Of {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  StoredArray Parse() {
    StoredArray stored;
    std::optional<bool> fortran_order;
    std::optional<Dims> shape;
    Expect("{");
    ForEachUntil("}", [&] {
      const std::string_view key = String();
      Expect(":");
      if (key == "descr" && stored.dtype == DType::kNone) {
        if (Take("[") || Take("(")) {
          throw NoArray(SW_WRONG_TYPE, "the dtype is structured: it holds records, not numbers");
        }
        SetType(String(), stored);
      } else if (key == "fortran_order" && !fortran_order.has_value()) {
        fortran_order = Bool();
      } else if (key == "shape" && !shape) {
        shape = Shape();
      } else {
        Fail(SW_INVALID_ARGUMENT, "the header has an unknown or repeated key ", Quote(key));
      }
    });
    if (!absl::StripAsciiWhitespace(rest_).empty()) Refuse("its end");
    if (stored.dtype == DType::kNone || !fortran_order.has_value() || !shape) {
      Fail(SW_INVALID_ARGUMENT, "the header lacks 'descr', 'fortran_order' or 'shape'");
    }
    CheckShape(*shape, ItemSize(stored.dtype));
    stored.layout = *fortran_order
                        ? Transposed(Layout::RowMajor(Dims(shape->rbegin(), shape->rend())))
                        : Layout::RowMajor(*shape);
    return stored;
  }

 private:
  [[noreturn]] void Refuse(std::string_view wanted) const {
    Fail(SW_INVALID_ARGUMENT, "the header is malformed: expected ", wanted, " at ",
         Quote(absl::StripAsciiWhitespace(rest_)));
  }

  bool Take(std::string_view token) {
    rest_ = absl::StripLeadingAsciiWhitespace(rest_);
    return absl::ConsumePrefix(&rest_, token);
  }

  void Expect(std::string_view token) {
    if (!Take(token)) Refuse(Quote(token));
  }

  template <typename Item>
  void ForEachUntil(std::string_view end, const Item& item) {
    while (!Take(end)) {
      item();
      if (!Take(",")) return Expect(end);
    }
  }

  std::string_view String() {
    Take("u");  // from Python 2
    if (rest_.find_first_of("'\"") != 0) Refuse("a string");
    const size_t end = rest_.find(rest_[0], 1);
    if (end == std::string_view::npos) Refuse("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool Bool() {
    if (Take("True")) return true;
    if (!Take("False")) Refuse("True or False");
    return false;
  }

  Dims Shape() {
    Dims shape;
    Expect("(");
    ForEachUntil(")", [&] {
      const char* const begin = std::to_address(rest_.begin());
      const auto [end, error] = std::from_chars(begin, begin + rest_.size(), shape.emplace_back());
      if (error != std::errc()) Refuse("an extent of at most 63 bits");
      rest_.remove_prefix(end - begin);
      Take("L");  // from Python 2
    });
    return shape;
  }

  std::string_view rest_;
};

}  // namespace

StoredArray ReadNpyHeader(const Source& source, uint64_t size) {
  const auto read = [&](size_t count) {
    if (count > size) Fail(SW_INVALID_ARGUMENT, "the header is truncated");
    size -= count;
    std::string text(count, '\0');
    source(std::as_writable_bytes(std::span(text)));
    return text;
  };
  if (size < kNpyMagic.size() || read(kNpyMagic.size()) != kNpyMagic) {
    throw NoArray(SW_INVALID_ARGUMENT, "it is not in the .npy format");
  }
  const std::string version = read(2);
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    Fail(SW_INVALID_ARGUMENT, ".npy version ", version[0] & 0xFF, ".", version[1] & 0xFF,
         " is none of 1.0, 2.0 and 3.0");
  }
  const std::string length_bytes = read(version[0] == 1 ? 2 : 4);
  uint32_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  if (length > kLongestHeader) {
    Fail(SW_INVALID_ARGUMENT, "a header of ", length, " bytes exceeds the limit of ",
         kLongestHeader);
  }
  const std::string text = read(length);
  StoredArray stored = HeaderParser(text).Parse();
  if (stored.size() > size) {
    Fail(SW_INVALID_ARGUMENT, "the data is truncated: ", Name(stored.dtype), " of shape ",
         ToString(stored.layout.shape), " needs ", stored.size(), " bytes, but there are ", size);
  }
  return stored;
}

NpyImage MakeNpyImage(View& view) {
  const auto* type = std::ranges::find(kTypes, view.dtype(), &NamedType::dtype);
  if (type == kTypes.end()) {
    Fail(SW_WRONG_TYPE, "NumPy's formats cannot hold ", Name(view.dtype()),
         "; save it as .safetensors");
  }
  const Layout& layout = view.layout();
  const bool fortran_order = !IsRowMajor(layout) && IsRowMajor(Transposed(layout));
  std::string text =
      absl::StrCat("{'descr': '", ItemSize(view.dtype()) == 1 ? "|" : "<", type->name,
                   "', 'fortran_order': ", fortran_order ? "True" : "False",
                   ", 'shape': ", ToString(layout.shape), ", }");
  const size_t before = kNpyMagic.size() + 4;
  text.append(kAlignment - 1 - ((before + text.size()) % kAlignment), ' ').push_back('\n');
  const std::string version_and_length = {1, 0, static_cast<char>(text.size() & 0xFF),
                                          static_cast<char>(text.size() >> 8)};
  return {absl::StrCat(kNpyMagic, version_and_length, text),
          view.WithLayout(fortran_order ? Transposed(layout) : layout, /*read_only=*/true)};
}

Ref<View> LoadNpy(const InputFile& file, const LoadOptions& options) {
  uint64_t offset = 0;
  const StoredArray stored = ReadNpyHeader(SourceAt(file, offset), file.size());
  const ArrayInFile array = {offset, stored};
  return LoadArrays(file, {&array, 1}, options)[0];
}

void SaveNpy(OutputFile& file, View& view) {
  const NpyImage image = MakeNpyImage(view);
  file.Append(image.header);
  AppendPieces(file, Pieces(image.elements));
}

}  // namespace sw::io
