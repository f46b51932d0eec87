#include "run_results.h"

#include <cstring>

#include "output.h"

namespace sw::cli {
namespace {

constexpr int64_t kMostUnabridged = 1000;
constexpr int64_t kEdgeItems = 3;

sw_view_info Describe(const sw_view* view) {
  sw_view_info info = {sizeof info};
  Check(sw_view_describe(view, &info));
  return info;
}

std::string ShapeOf(const sw_view_info& info, const char* separator) {
  std::vector<std::string> extents(info.rank);
  for (int i = 0; i < info.rank; ++i) extents[i] = std::to_string(info.shape[i]);
  return "[" + Join(extents, separator) + "]";
}

// JSON has no numbers that are not finite.
template <typename Float>
std::string FloatText(Float value, bool json) {
  const std::string digits = Digits(value);
  return json && digits.find('n') != std::string::npos ? Quoted(digits) : digits;
}

template <typename Float>
std::string ComplexText(Float real, Float imaginary, bool json) {
  if (json) return JsonArray({FloatText(real, true), FloatText(imaginary, true)});
  const std::string second = Digits(imaginary);
  return Digits(real) + (second.starts_with('-') ? "" : "+") + second + "j";
}

// Nested brackets around an array's elements.
class ElementPrinter {
 public:
  ElementPrinter(Owned<sw_view> view, bool json) : json_(json) {
    const sw_view_info info = Describe(view);
    shape_.assign(info.shape, info.shape + info.rank);
    dtype_ = info.dtype;
    if (SW_DTYPE_BITS(dtype_) < 32 && DTypeName(dtype_).find("float") != std::string::npos) {
      dtype_ = SW_FLOAT32;
      view = ViewAt(CallOp("astype", ListOf(view, dtype_)), 0);
    }
    for (const int64_t extent : shape_) count_ *= extent;
    bytes_.resize(count_ * SW_DTYPE_BITS(dtype_) / 8);
    Check(sw_view_read(view, bytes_.data(), bytes_.size()));
  }

  std::string Text() const {
    if (count_ == 0) return "[]";
    std::string text;
    Append(text, 0, 0);
    return text;
  }

 private:
  void Append(std::string& text, size_t axis, int64_t position) const {
    if (axis == shape_.size()) {
      text += Element(position);
      return;
    }
    const int64_t extent = shape_[axis];
    const bool abridged = !json_ && count_ > kMostUnabridged && extent > 2 * kEdgeItems;
    const std::string separator =
        json_ || axis + 1 == shape_.size() ? ", " : ",\n" + std::string(axis + 1, ' ');
    text += '[';
    for (int64_t i = 0; i < extent; ++i) {
      if (i > 0) text += separator;
      if (abridged && i == kEdgeItems) {
        text.append("...").append(separator);
        i = extent - kEdgeItems;
      }
      Append(text, axis + 1, (position * extent) + i);
    }
    text += ']';
  }

  template <typename T>
  T At(int64_t index) const {
    T value;
    std::memcpy(&value, bytes_.data() + (index * sizeof value), sizeof value);
    return value;
  }

  std::string Element(int64_t i) const {
    switch (dtype_) {
      case SW_BOOL: return At<uint8_t>(i) != 0 ? "true" : "false";
      case SW_INT8: return std::to_string(At<int8_t>(i));
      case SW_INT16: return std::to_string(At<int16_t>(i));
      case SW_INT32: return std::to_string(At<int32_t>(i));
      case SW_INT64: return std::to_string(At<int64_t>(i));
      case SW_UINT8: return std::to_string(At<uint8_t>(i));
      case SW_UINT16: return std::to_string(At<uint16_t>(i));
      case SW_UINT32: return std::to_string(At<uint32_t>(i));
      case SW_UINT64: return std::to_string(At<uint64_t>(i));
      case SW_FLOAT32: return FloatText(At<float>(i), json_);
      case SW_FLOAT64: return FloatText(At<double>(i), json_);
      case SW_COMPLEX64: return ComplexText(At<float>(2 * i), At<float>((2 * i) + 1), json_);
      case SW_COMPLEX128: return ComplexText(At<double>(2 * i), At<double>((2 * i) + 1), json_);
      default: throw std::runtime_error("cannot print " + DTypeName(dtype_));
    }
  }

  bool json_;
  sw_dtype dtype_;
  std::vector<int64_t> shape_;
  int64_t count_ = 1;
  std::vector<std::byte> bytes_;
};

bool IsArray(const Result& result) {
  return ValueAt(sw_list_kind, result.list, result.index) == SW_KIND_VIEW;
}

std::string ValueText(const Result& result, bool json) {
  const auto get = [&](auto getter) { return ValueAt(getter, result.list, result.index); };
  switch (get(sw_list_kind)) {
    case SW_KIND_BOOL: return get(sw_list_get_bool) != 0 ? "true" : "false";
    case SW_KIND_INT64: return std::to_string(get(sw_list_get_int64));
    case SW_KIND_UINT64: return std::to_string(get(sw_list_get_uint64));
    case SW_KIND_FLOAT64: return FloatText(get(sw_list_get_float64), json);
    case SW_KIND_DTYPE: {
      const std::string name = DTypeName(get(sw_list_get_dtype));
      return json ? Quoted(name) : name;
    }
    default: return ElementPrinter(ViewAt(result.list, result.index), json).Text();
  }
}

}  // namespace

void PrintText(std::ostream& out, const std::vector<Result>& results) {
  for (const Result& result : results) {
    const std::string value = ValueText(result, /*json=*/false);
    if (results.size() > 1) out << result.name << ": ";
    if (IsArray(result)) {
      const sw_view_info info = Describe(ViewAt(result.list, result.index));
      out << DTypeName(info.dtype) << ShapeOf(info, ",") << '\n';
    }
    out << value << '\n';
  }
}

std::string ToJson(const std::vector<Result>& results, bool with_elements) {
  std::vector<std::string> items;
  items.reserve(results.size());
  for (const Result& result : results) {
    JsonObject item;
    item.Add("name", Quoted(result.name));
    if (IsArray(result)) {
      const sw_view_info info = Describe(ViewAt(result.list, result.index));
      item.Add("dtype", Quoted(DTypeName(info.dtype))).Add("shape", ShapeOf(info, ", "));
    }
    if (with_elements) item.Add("value", ValueText(result, /*json=*/true));
    items.push_back(item.text());
  }
  return JsonArray(items);
}

}  // namespace sw::cli
