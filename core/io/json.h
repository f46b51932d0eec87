// A JSON value as a tree, whose accessors refuse what a damaged file holds instead.
//
//   const Json json = Json::Parse(R"({"shape": [2, 3]})");
//   const int64_t rows = json.At("shape").items()[0].integer();
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace sw::io {

class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;  // in the order of the text

  // Refuses a repeated key, a number that is no int64, a zero byte, and deep nesting.
  static Json Parse(std::string_view text);

  Json() = default;
  Json(bool value) : value_(value) {}
  Json(int64_t value) : value_(value) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}

  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(value_);
  }
  bool is_null() const { return is<std::monostate>(); }

  // Each fails if the value is of another type.
  bool boolean() const;
  int64_t integer() const;
  const std::string& string() const;
  const Array& items() const;
  const Object& members() const;

  // Null if the object lacks the key.
  const Json* Find(std::string_view key) const;
  const Json& At(std::string_view key) const;
  // Fails if the object has any other key but "notes", which is for what readers may ignore.
  void CheckKeys(std::initializer_list<std::string_view> known) const;

  std::string ToText() const;

 private:
  template <typename T>
  const T& As(const char* expected) const;
  void AppendTo(std::string& text) const;

  std::variant<std::monostate, bool, int64_t, std::string, Array, Object> value_;
};

}  // namespace sw::io
