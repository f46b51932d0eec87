#include "run_values.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>

#include "commands.h"

namespace sw::cli {
namespace {

constexpr std::array<const char*, 3> kExtensions = {".npy", ".npz", ".safetensors"};
constexpr const char* kIndexExtension = ".index.json";  // of a sharded model, which is only read
constexpr int kDeepestList = 8;

std::string Trim(const std::string& text) {
  const size_t first = text.find_first_not_of(' ');
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(' ') + 1 - first);
}

template <typename T>
std::optional<T> NumberIn(const std::string& text) {
  const char* const begin = text.data() + (text.starts_with('+') ? 1 : 0);
  T value{};
  const auto [end, error] = std::from_chars(begin, text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::array<double, 2>> ComplexIn(std::string text) {
  if (!text.ends_with('j')) return std::nullopt;
  text.pop_back();
  for (size_t split = 0; split < text.size(); split = text.find_first_of("+-", split + 1)) {
    const auto real = split == 0 ? 0.0 : NumberIn<double>(text.substr(0, split));
    const auto imaginary = NumberIn<double>(text.substr(split));
    if (real && imaginary) return std::array{*real, *imaginary};
  }
  return std::nullopt;
}

std::optional<sw_dtype> DTypeIn(const std::string& text) {
  sw_dtype dtype = 0;
  sw_status* status = sw_dtype_parse(text.c_str(), &dtype);
  if (status == nullptr) return dtype;
  sw_status_release(status);
  return std::nullopt;
}

void AppendLiteral(sw_list* list, const std::string& text) {
  const std::string word = Lower(text);
  if (word == "none") return Check(sw_list_set_object(list, SW_APPEND, nullptr));
  if (word == "true" || word == "false") {
    return Check(sw_list_set_bool(list, SW_APPEND, word == "true" ? 1 : 0));
  }
  if (const auto n = NumberIn<int64_t>(text)) return Check(sw_list_set_int64(list, SW_APPEND, *n));
  if (const auto n = NumberIn<uint64_t>(text)) {
    return Check(sw_list_set_uint64(list, SW_APPEND, *n));
  }
  const bool is_integer = text.find_first_not_of("+-0123456789") == std::string::npos;
  if (const auto x = NumberIn<double>(text); x && !is_integer) {
    return Check(sw_list_set_float64(list, SW_APPEND, *x));
  }
  if (const auto z = ComplexIn(text)) {
    return Check(sw_list_set_complex(list, SW_APPEND, (*z)[0], (*z)[1]));
  }
  if (const auto dtype = DTypeIn(text)) return Check(sw_list_set_dtype(list, SW_APPEND, *dtype));
  if (word.starts_with("--") || (word.size() == 2 && word[0] == '-')) {
    throw UsageError("there is no option " + text);
  }
  if (word.empty() || word[0] < 'a' || word.find_first_of("./=[](),") != std::string::npos) {
    throw UsageError("'" + text + "' is no number of 64 bits, word, list, new array, or file " +
                     "whose name ends in .npy, .npz or .safetensors");
  }
  Check(sw_list_set_string(list, SW_APPEND, text.c_str()));
}

// At the commas that are outside all brackets.
std::vector<std::string> Split(const std::string& text) {
  std::vector<std::string> parts(1);
  int depth = 0;
  for (const char c : text) {
    if (c == '[' || c == '(') ++depth;
    if (c == ']' || c == ')') --depth;
    if (c == ',' && depth == 0) {
      parts.emplace_back();
    } else {
      parts.back() += c;
    }
  }
  return parts;
}

std::optional<Value> FileIn(const std::string& text, const std::string& extension) {
  const size_t found = Lower(text).find(extension + ":");
  if (found == std::string::npos) return std::nullopt;
  const size_t colon = text.find(':', found);
  return Value{Value::Form::kFile, text.substr(0, colon), text.substr(colon + 1)};
}

std::optional<Value> FileIn(const std::string& text) {
  for (const char* extension : kExtensions) {
    if (std::optional<Value> file = FileIn(text, extension)) return file;
  }
  if (IsArrayFileName(text) || Lower(text).ends_with(kIndexExtension))
    return Value{Value::Form::kFile, text};
  return FileIn(text, kIndexExtension);
}

Value ParseAt(const std::string& text, int depth);

std::vector<Value> ParseItems(const std::string& text, int depth) {
  if (depth == kDeepestList) throw UsageError("the lists are nested too deeply");
  std::vector<std::string> parts = Split(text);
  if (Trim(parts.back()).empty()) parts.pop_back();
  std::vector<Value> items;
  items.reserve(parts.size());
  for (const std::string& part : parts) items.push_back(ParseAt(Trim(part), depth + 1));
  return items;
}

Value ParseAt(const std::string& text, int depth) {
  const std::vector<std::string> parts = Split(text);
  // A comma may also be part of a file's name.
  if (parts.size() > 1 && (!FileIn(text) || FileIn(parts[0]))) {
    return {.form = Value::Form::kList, .items = ParseItems(text, depth)};
  }
  const size_t open = text.find_first_of("[(");
  if (open != std::string::npos && text.back() == (text[open] == '[' ? ']' : ')')) {
    const std::string head = text.substr(0, open);
    const std::string inside = text.substr(open + 1, text.size() - open - 2);
    if (head.empty()) return {.form = Value::Form::kList, .items = ParseItems(inside, depth)};
    if (DTypeIn(head)) return {Value::Form::kZeros, head, "", ParseItems(inside, depth)};
  }
  if (std::optional<Value> file = FileIn(text)) return *std::move(file);
  AppendLiteral(ListOf(), text);  // to refuse it now
  return {Value::Form::kLiteral, text};
}

Owned<sw_view> SelectArray(const sw_list* arrays, const Value& file) {
  const int64_t size = client::SizeOf(arrays);
  if (file.member.empty() && size == 2) return ViewAt(arrays, 1);
  constexpr size_t kMostNames = 20;
  std::vector<std::string> names;
  for (int64_t i = 0; i < size && ValueAt(sw_list_kind, arrays, i) == SW_KIND_STRING; i += 2) {
    const std::string name = client::StringAt(arrays, i);
    if (name == file.member) {
      if (ValueAt(sw_list_kind, arrays, i + 1) == SW_KIND_VIEW) return ViewAt(arrays, i + 1);
      throw std::runtime_error("cannot load '" + file.text +
                               "': " + client::StringAt(arrays, i + 1));
    }
    if (names.size() <= kMostNames) names.push_back(names.size() < kMostNames ? name : "...");
  }
  if (names.empty()) throw std::runtime_error(file.text + " holds no named array");
  if (file.member.empty()) {
    throw UsageError("write " + file.text + ":NAME to choose among " + Join(names));
  }
  throw std::runtime_error(file.text + " holds no '" + file.member + "', only " + Join(names));
}

Owned<sw_view> LoadArray(const ValueLoader& loader, const Value& file) {
  loader.progress.Step("Loading " + file.text);
  // For one of several arrays the file is mapped, so that only that array is read, as it is copied.
  const bool is_member = !file.member.empty();
  const bool by_host = is_member && client::Query(loader.device, "host_memory") == 0;
  const uint32_t flags =
      (is_member ? SW_LOAD_MMAP : 0) | (loader.max_expanded_bytes ? SW_LOAD_EXACT_LIMIT : 0);
  Owned<sw_list> arrays;
  Check(sw_file_load(file.text.c_str(), by_host ? DeviceNamed("local-sync").get() : loader.device,
                     flags, loader.max_expanded_bytes.value_or(SW_DEFAULT_MAX_EXPANDED_BYTES),
                     arrays.out()));
  Owned<sw_view> view;
  Check(sw_view_to_device(SelectArray(arrays, file), loader.device, view.out()));
  return is_member && !by_host ? ViewAt(CallOp("copy", ListOf(view)), 0) : view;
}

}  // namespace

std::string Lower(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

bool IsArrayFileName(const std::string& path) {
  return std::ranges::any_of(kExtensions, [&](auto end) { return Lower(path).ends_with(end); });
}

Value Value::Parse(const std::string& text) { return ParseAt(text, 0); }

std::string KeywordOf(const std::string& argument) {
  const size_t end = argument.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_");
  return end != std::string::npos && argument[end] == '=' ? argument.substr(0, end) : "";
}

std::vector<std::optional<Value>> Bind(const std::string& signature,
                                       const std::vector<sw_parameter_info>& parameters,
                                       const std::vector<std::string>& arguments) {
  const auto refuse = [&](const std::string& why) { throw UsageError(signature + why); };
  std::vector<std::optional<Value>> values(parameters.size());
  size_t next = 0;
  for (const std::string& argument : arguments) {
    const std::string start = argument.substr(0, argument.find('='));
    const auto named = std::ranges::find(parameters, start, &sw_parameter_info::name);
    const bool has_known_name = named != parameters.end() && start != argument;
    const std::string keyword = has_known_name ? start : KeywordOf(argument);
    Value value = Value::Parse(argument.substr(keyword.empty() ? 0 : keyword.size() + 1));
    const size_t index = keyword.empty() ? next : named - parameters.begin();
    if (index == values.size() || (keyword.empty() && IsKeywordOnly(parameters[index]))) {
      refuse(keyword.empty() ? " has no room for '" + argument + "'"
                             : " has no parameter '" + keyword + "'" +
                                   (IsArrayFileName(argument) ? "; a file is ./" + argument : ""));
    }
    std::optional<Value>& slot = values[index];
    if (keyword.empty() && IsVariadic(parameters[index])) {
      if (!slot) slot = Value{Value::Form::kList};
      slot->items.push_back(std::move(value));
      continue;
    }
    if (slot) refuse(std::string(" got '") + parameters[index].name + "' twice");
    slot = std::move(value);
    if (keyword.empty()) ++next;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const sw_parameter_info& parameter = parameters[i];
    if (!values[i] && parameter.default_value == nullptr) {
      refuse(std::string(" needs '") + parameter.name + "'");
    }
    if (values[i] && parameter.type == SW_PARAMETER_DEVICE) refuse(" takes --device instead");
  }
  return values;
}

void ValueLoader::Append(sw_list* list, const Value& value) const {
  if (value.form == Value::Form::kLiteral) return AppendLiteral(list, value.text);
  if (value.form == Value::Form::kFile) {
    return Check(sw_list_set_object(list, SW_APPEND, LoadArray(*this, value)));
  }
  const Owned<sw_list> items = ListOf();
  for (const Value& item : value.items) Append(items, item);
  if (value.form == Value::Form::kList) return Check(sw_list_set_object(list, SW_APPEND, items));
  const Owned<sw_list> arguments = ListOf(items, DTypeIn(value.text).value_or(0), device);
  Check(sw_list_set_object(list, SW_APPEND, ViewAt(CallOp("zeros", arguments), 0)));
}

}  // namespace sw::cli
