#include "saved_program.h"

#include <algorithm>

namespace sw::cli {
namespace {

constexpr std::string_view kExtension = ".stridewise";

// Where the file's path ends, or npos.
size_t EndOfPath(const std::string& target) {
  const size_t found = Lower(target + ":").find(std::string(kExtension) + ":");
  return found == std::string::npos ? found : found + kExtension.size();
}

Owned<sw_list> ListAt(const sw_list* list, int64_t index) {
  Owned<sw_list> item;
  Check(sw_list_get_object(list, index, SW_KIND_LIST, item.out()));
  return item;
}

// A parameter or a result; see stridewise/program.h.
struct Spec {
  explicit Spec(const sw_list* fields)
      : name(client::StringAt(fields, 0)), dtype(ValueAt(sw_list_get_dtype, fields, 1)) {
    if (ValueAt(sw_list_kind, fields, 2) != SW_KIND_NULL) shape = ListAt(fields, 2);
  }

  std::vector<std::string> Extents(bool json) const {
    std::vector<std::string> extents(client::SizeOf(shape), json ? "null" : "?");
    for (int64_t i = 0; i < std::ssize(extents); ++i) {
      const sw_kind kind = ValueAt(sw_list_kind, shape, i);
      if (kind == SW_KIND_INT64) extents[i] = std::to_string(ValueAt(sw_list_get_int64, shape, i));
      if (kind != SW_KIND_STRING) continue;
      extents[i] = json ? Quoted(client::StringAt(shape, i)) : client::StringAt(shape, i);
    }
    return extents;
  }

  std::string Text() const {
    const std::string start = name.empty() ? "" : name + ": ";
    if (shape == nullptr) return start + (dtype == SW_INT64 ? "int" : "float");
    return start + DTypeName(dtype) + "[" + Join(Extents(/*json=*/false)) + "]";
  }

  std::string Json() const {
    return JsonObject()
        .Add("name", Quoted(name))
        .Add("dtype", Quoted(DTypeName(dtype)))
        .Add("shape", shape == nullptr ? "null" : JsonArray(Extents(/*json=*/true)))
        .text();
  }

  std::string name;
  sw_dtype dtype;
  Owned<sw_list> shape;  // null for a number
};

std::vector<Spec> SpecsIn(const sw_list* list) {
  std::vector<Spec> specs;
  specs.reserve(client::SizeOf(list));
  for (int64_t i = 0; i < client::SizeOf(list); ++i) specs.emplace_back(ListAt(list, i));
  return specs;
}

template <typename Item>
std::vector<std::string> Each(const std::vector<Item>& items, std::string (Item::*text)() const) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const Item& item : items) texts.push_back((item.*text)());
  return texts;
}

struct Program {
  // The member whose name is at that position.
  Program(const sw_list* members, int64_t index) {
    Check(sw_list_get_object(members, index + 1, SW_KIND_FUNCTION, function.out()));
    sw_function_info info = {sizeof info};
    Check(sw_function_describe(function, &info));
    const bool has_name = ValueAt(sw_list_kind, members, index) == SW_KIND_STRING;
    name = has_name ? client::StringAt(members, index) : info.name;
    Owned<sw_list> taken;
    Owned<sw_list> given;
    Check(sw_program_signature(function, taken.out(), given.out()));
    parameters = SpecsIn(taken);
    results = SpecsIn(given);
  }

  std::string Text() const {
    const std::string given = Join(Each(results, &Spec::Text));
    return name + "(" + Join(Each(parameters, &Spec::Text)) + ") -> " +
           (results.size() == 1 ? given : "(" + given + ")");
  }

  std::string Json() const {
    return JsonObject()
        .Add("name", Quoted(name))
        .Add("parameters", JsonArray(Each(parameters, &Spec::Json)))
        .Add("results", JsonArray(Each(results, &Spec::Json)))
        .text();
  }

  std::string name;
  Owned<sw_function> function;
  std::vector<Spec> parameters;
  std::vector<Spec> results;
};

std::string Lines(const std::vector<Program>& programs) {
  return "\n  " + Join(Each(programs, &Program::Text), "\n  ");
}

// The one that the target names, or else all. There is at least one.
std::vector<Program> LoadPrograms(const std::string& target, sw_device* device, uint32_t flags) {
  const std::string path = target.substr(0, EndOfPath(target));
  Owned<sw_list> members;
  Check(sw_file_load(path.c_str(), device, flags, SW_DEFAULT_MAX_EXPANDED_BYTES, members.out()));
  std::vector<Program> programs;
  for (int64_t i = 0; i < client::SizeOf(members); i += 2) {
    if (ValueAt(sw_list_kind, members, i + 1) == SW_KIND_FUNCTION)
      programs.emplace_back(members, i);
  }
  if (programs.empty()) throw std::runtime_error(path + " holds no program");
  if (path == target) return programs;
  const std::string name = target.substr(path.size() + 1);
  const auto found = std::ranges::find(programs, name, &Program::name);
  if (found != programs.end()) return {*found};
  throw std::runtime_error(path + " holds no program '" + name + "', only" + Lines(programs));
}

// Numbers, or lists of them, as an array.
Owned<sw_view> ToArray(const Value& value, sw_dtype dtype, const ValueLoader& loader) {
  if (value.form == Value::Form::kList && !value.items.empty()) {
    const Owned<sw_list> rows = ListOf();
    for (const Value& item : value.items) {
      Check(sw_list_set_object(rows, SW_APPEND, ToArray(item, dtype, loader)));
    }
    return ViewAt(CallOp("stack", ListOf(rows)), 0);
  }
  if (value.form == Value::Form::kList) {
    return ViewAt(CallOp("zeros", ListOf(0, dtype, loader.device)), 0);
  }
  const Owned<sw_list> arguments = ListOf(ListOf());
  loader.Append(arguments, value);
  if (value.form != Value::Form::kLiteral) return ViewAt(arguments, 1);
  Check(sw_list_set_dtype(arguments, SW_APPEND, dtype));
  Check(sw_list_set_object(arguments, SW_APPEND, loader.device));
  return ViewAt(CallOp("full", arguments), 0);
}

}  // namespace

bool NamesSavedProgram(const std::string& target) { return EndOfPath(target) != std::string::npos; }

SavedCall::SavedCall(const std::string& target, const std::vector<std::string>& arguments,
                     const ValueLoader& loader) {
  loader.progress.Step("Loading " + target);
  const std::vector<Program> programs = LoadPrograms(target, loader.device, 0);
  if (programs.size() > 1) {
    throw UsageError("write " + target + ":NAME to choose among" + Lines(programs));
  }
  const Program& program = programs[0];
  function_ = program.function;
  signature_ = program.Text();
  for (const Spec& result : program.results) result_names_.push_back(result.name);

  std::vector<sw_parameter_info> parameters;
  parameters.reserve(program.parameters.size());
  for (const Spec& spec : program.parameters) parameters.push_back({.name = spec.name.c_str()});
  const std::vector<std::optional<Value>> values = Bind(signature_, parameters, arguments);
  for (size_t i = 0; i < values.size(); ++i) {
    const Spec& spec = program.parameters[i];
    const Value value = values[i].value_or(Value());
    if (spec.shape == nullptr) {
      loader.Append(arguments_, value);
    } else {
      Check(sw_list_set_object(arguments_, SW_APPEND, ToArray(value, spec.dtype, loader)));
    }
  }
}

Owned<sw_list> SavedCall::Run() const {
  Owned<sw_list> results = ListOf();
  try {
    Check(sw_function_call(function_, nullptr, arguments_, nullptr, results));
  } catch (const client::Failure& failure) {
    throw std::runtime_error(std::string(failure.what()) + "\n  " + signature_);
  }
  return results;
}

void ListSavedPrograms(std::ostream& out, const std::string& target, const Style& style) {
  // The weights are mapped, and so never read.
  const std::vector<Program> all = LoadPrograms(target, DeviceNamed("local-sync"), SW_LOAD_MMAP);
  out << (style.json ? JsonObject().Add("programs", JsonArray(Each(all, &Program::Json))).text()
                     : Join(Each(all, &Program::Text), "\n"))
      << '\n';
}

}  // namespace sw::cli
