#include "core/io/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/io/contents.h"

namespace sw::io {
namespace {

// Four for each region of a program, and a few for what holds the regions and is within them.
constexpr size_t kMostNesting = 300;
// A value of two bytes takes 40 in the tree.
constexpr size_t kMostValues = 10'000'000;

using Parser = nlohmann::json;

class TreeBuilder : public Parser::json_sax_t {
 public:
  Json Take() && { return std::move(root_); }

  bool null() override { return Add({}); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(int64_t value) override { return Add(value); }
  bool number_unsigned(uint64_t value) override {
    if (!std::in_range<int64_t>(value)) RefuseNumber(absl::StrCat(value));
    return Add(static_cast<int64_t>(value));
  }
  bool number_float(double /*value*/, const std::string& text) override { RefuseNumber(text); }
  bool binary(Parser::binary_t& /*value*/) override { return false; }
  bool string(std::string& value) override {
    CheckText(value);
    return Add(std::move(value));
  }

  bool start_array(size_t /*size*/) override { return Open(); }
  bool start_object(size_t /*size*/) override { return Open(); }
  bool key(std::string& key) override {
    open_.back().keys.push_back(std::move(key));
    return true;
  }
  bool end_array() override { return Add(Close().values); }
  bool end_object() override {
    Container object = Close();
    CheckNames(std::vector<std::string_view>(object.keys.begin(), object.keys.end()));
    Json::Object members;
    members.reserve(object.keys.size());
    for (size_t i = 0; i < object.keys.size(); ++i) {
      members.emplace_back(std::move(object.keys[i]), std::move(object.values[i]));
    }
    return Add(std::move(members));
  }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Parser::exception& /*error*/) override {
    Fail(SW_INVALID_ARGUMENT, "it is not valid JSON at its byte ", position);
  }

 private:
  struct Container {
    std::vector<std::string> keys;
    Json::Array values;
  };

  [[noreturn]] static void RefuseNumber(std::string_view text) {
    Fail(SW_INVALID_ARGUMENT, "the number ", Quote(text), " is no int64");
  }

  bool Open() {
    if (open_.size() == kMostNesting) {
      Fail(SW_INVALID_ARGUMENT, "its nesting exceeds the limit of ", kMostNesting);
    }
    open_.emplace_back();
    return true;
  }

  Container Close() {
    Container container = std::move(open_.back());
    open_.pop_back();
    return container;
  }

  bool Add(Json value) {
    if (++count_ > kMostValues) {
      Fail(SW_INVALID_ARGUMENT, "it exceeds the limit of ", kMostValues, " JSON values");
    }
    (open_.empty() ? root_ : open_.back().values.emplace_back()) = std::move(value);
    return true;
  }

  Json root_;
  std::vector<Container> open_;
  size_t count_ = 0;
};

}  // namespace

Json Json::Parse(std::string_view text) {
  TreeBuilder builder;
  Parser::sax_parse(text, &builder);
  return std::move(builder).Take();
}

template <typename T>
const T& Json::As(const char* expected) const {
  if (!is<T>()) Fail(SW_INVALID_ARGUMENT, "expected ", expected, ", not ", Quote(ToText()));
  return std::get<T>(value_);
}

bool Json::boolean() const { return As<bool>("true or false"); }
int64_t Json::integer() const { return As<int64_t>("an integer"); }
const std::string& Json::string() const { return As<std::string>("a string"); }
const Json::Array& Json::items() const { return As<Array>("a list"); }
const Json::Object& Json::members() const { return As<Object>("an object"); }

const Json* Json::Find(std::string_view key) const {
  const auto found = std::ranges::find(members(), key, &Object::value_type::first);
  return found == members().end() ? nullptr : &found->second;
}

const Json& Json::At(std::string_view key) const {
  const Json* found = Find(key);
  if (found == nullptr) Fail(SW_INVALID_ARGUMENT, "the key ", Quote(key), " is missing");
  return *found;
}

void Json::CheckKeys(std::initializer_list<std::string_view> known) const {
  for (const auto& [key, value] : members()) {
    if (key != "notes" && std::ranges::find(known, key) == known.end()) {
      Fail(SW_INVALID_ARGUMENT, "the key ", Quote(key), " is unknown");
    }
  }
}

std::string Json::ToText() const {
  std::string text;
  AppendTo(text);
  return text;
}

void Json::AppendTo(std::string& text) const {
  const char* separator = "";
  if (is<Array>()) {
    text += '[';
    for (const Json& item : items()) item.AppendTo(text += std::exchange(separator, ","));
    text += ']';
  } else if (is<Object>()) {
    text += '{';
    for (const auto& [key, value] : members()) {
      Json(key).AppendTo(text += std::exchange(separator, ","));
      value.AppendTo(text += ':');
    }
    text += '}';
  } else if (is<std::string>()) {
    CheckText(string());
    text += Parser(string()).dump();
  } else if (is<int64_t>()) {
    absl::StrAppend(&text, integer());
  } else if (is<bool>()) {
    text += boolean() ? "true" : "false";
  } else {
    text += "null";
  }
}

}  // namespace sw::io
