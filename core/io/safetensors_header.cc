#include "core/io/safetensors_header.h"

#include <nlohmann/json.hpp>

#include "absl/strings/str_join.h"
#include "stridewise/view.h"

namespace sw::io {
namespace {

using Parser = nlohmann::json;

// Takes the parser's events one by one: a tree of a hostile header could be many times its size,
// and would hide repeated keys.
class Collector : public Parser::json_sax_t {
 public:
  explicit Collector(SafetensorsHeader& header) : header_(header) {}

  bool null() override { return place_ == Place::kMetadata ? Leave(Place::kFile) : Other(); }
  bool boolean(bool /*value*/) override { return Other(); }
  bool number_integer(int64_t /*value*/) override { return Other(); }
  bool number_float(double /*value*/, const std::string& /*text*/) override { return Other(); }
  bool binary(Parser::binary_t& /*value*/) override { return Other(); }

  bool number_unsigned(uint64_t value) override {
    if (place_ != Place::kInNumbers || !std::in_range<int64_t>(value)) return Other();
    if (numbers_->size() == SW_MAX_RANK) Refuse("has more than 32 numbers");
    numbers_->push_back(static_cast<int64_t>(value));
    return true;
  }

  bool string(std::string& value) override {
    if (place_ == Place::kInMetadata) {
      header_.metadata.emplace_back(field_, std::move(value));
      return true;
    }
    if (place_ != Place::kDtype) return Other();
    header_.tensors.back().dtype = std::move(value);
    return Leave(Place::kInTensor);
  }

  bool key(std::string& key) override {
    if (place_ == Place::kFile) {
      StartEntry(key);
    } else if (place_ != Place::kUnknown) {
      field_ = key;
      if (place_ == Place::kInTensor) StartField();
    }
    return true;
  }

  bool start_object(size_t /*size*/) override {
    switch (place_) {
      case Place::kStart: return Leave(Place::kFile);
      case Place::kTensor: return Leave(Place::kInTensor);
      case Place::kMetadata: return Leave(Place::kInMetadata);
      default: return Nest(1);
    }
  }

  bool end_object() override {
    if (place_ == Place::kUnknown) return Nest(-1);
    field_.clear();
    if (place_ == Place::kInTensor &&
        (fields_ != kAllFields || header_.tensors.back().offsets.size() != 2)) {
      Refuse("needs a dtype, a shape and two data_offsets");
    }
    return Leave(Place::kFile);
  }

  bool start_array(size_t /*size*/) override {
    return place_ == Place::kNumbers ? Leave(Place::kInNumbers) : Nest(1);
  }
  bool end_array() override {
    return place_ == Place::kInNumbers ? Leave(Place::kInTensor) : Nest(-1);
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Parser::exception& /*error*/) override {
    Fail(SW_INVALID_ARGUMENT, "the header is not valid JSON at its byte ", position);
  }

 private:
  // Before a value, or within one.
  enum class Place : uint8_t {
    kStart,
    kFile,
    kMetadata,
    kInMetadata,
    kTensor,
    kInTensor,
    kDtype,
    kNumbers,
    kInNumbers,
    kUnknown,  // a field that is ignored, as the safetensors package does
  };
  static constexpr unsigned kAllFields = 7;

  [[noreturn]] void Refuse(const char* fault) const {
    if (place_ == Place::kStart) Fail(SW_INVALID_ARGUMENT, "the header is no JSON object");
    Fail(SW_INVALID_ARGUMENT, "in the header, ", field_.empty() ? "" : Quote(field_) + " of ",
         Quote(entry_), " ", fault);
  }

  bool Leave(Place next) {
    place_ = next;
    return true;
  }

  bool Nest(int step) {
    if (place_ != Place::kUnknown) Refuse("has a value of the wrong type or range");
    unknown_depth_ += step;
    return unknown_depth_ > 0 || Leave(Place::kInTensor);
  }
  bool Other() { return Nest(0); }

  void StartEntry(const std::string& name) {
    entry_ = name;
    if (name == kMetadataKey) {
      if (std::exchange(has_metadata_, true)) Refuse("occurs twice");
      place_ = Place::kMetadata;
    } else {
      header_.tensors.push_back({name});
      fields_ = 0;
      place_ = Place::kTensor;
    }
  }

  void StartField() {
    const auto start = [&](unsigned bit, Place place, Dims* numbers) {
      if ((fields_ & bit) != 0) Refuse("occurs twice");
      fields_ |= bit;
      place_ = place;
      numbers_ = numbers;
    };
    place_ = Place::kUnknown;
    if (field_ == "dtype") start(1, Place::kDtype, nullptr);
    if (field_ == "shape") start(2, Place::kNumbers, &header_.tensors.back().shape);
    if (field_ == "data_offsets") start(4, Place::kNumbers, &header_.tensors.back().offsets);
  }

  SafetensorsHeader& header_;
  Place place_ = Place::kStart;
  std::string entry_;
  std::string field_;
  unsigned fields_ = 0;  // a bit for each that the tensor has had
  Dims* numbers_ = nullptr;
  int64_t unknown_depth_ = 0;
  bool has_metadata_ = false;
};

std::string JsonString(const std::string& text) { return Parser(text).dump(); }

}  // namespace

SafetensorsHeader ParseSafetensorsHeader(std::string_view text) {
  SafetensorsHeader header;
  Collector collector(header);
  Parser::sax_parse(text, &collector);
  return header;
}

std::string ToJson(const SafetensorsHeader& header) {
  std::vector<std::string> entries;
  if (!header.metadata.empty()) {
    const auto append = [](std::string* out, const auto& pair) {
      absl::StrAppend(out, JsonString(pair.first), ":", JsonString(pair.second));
    };
    entries.push_back(
        absl::StrCat("\"", kMetadataKey, "\":{", absl::StrJoin(header.metadata, ",", append), "}"));
  }
  for (const SafetensorsHeader::Tensor& tensor : header.tensors) {
    entries.push_back(absl::StrCat(JsonString(tensor.name), R"(:{"dtype":")", tensor.dtype,
                                   R"(","shape":[)", absl::StrJoin(tensor.shape, ","),
                                   R"(],"data_offsets":[)", absl::StrJoin(tensor.offsets, ","),
                                   "]}"));
  }
  return absl::StrCat("{", absl::StrJoin(entries, ","), "}");
}

}  // namespace sw::io
