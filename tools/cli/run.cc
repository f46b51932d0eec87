// `stridewise run`, for an op, a saved program or a kernel. All that it knows of an op comes from
// the op table.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>

#include "commands.h"
#include "run_results.h"
#include "run_values.h"
#include "saved_program.h"

namespace sw::cli {
namespace {

struct Op {
  explicit Op(const std::string& name) {
    try {
      Check(sw_op_find(name.c_str(), function.out()));
    } catch (const client::Failure&) {
      throw UsageError("there is no op '" + name + "'; `stridewise run --list` shows them all");
    }
    Check(sw_function_describe(function, &info));
    parameters.resize(info.parameter_count, {sizeof(sw_parameter_info)});
    for (int32_t i = 0; i < info.parameter_count; ++i) {
      Check(sw_function_parameter(function, i, &parameters[i]));
    }
  }

  std::string Signature() const {
    std::vector<std::string> parts;
    bool has_star = false;
    for (const sw_parameter_info& parameter : parameters) {
      if (IsKeywordOnly(parameter) && !has_star) parts.emplace_back("*");
      has_star = IsKeywordOnly(parameter) || IsVariadic(parameter);
      std::string& part = parts.emplace_back(IsVariadic(parameter) ? "*" : "");
      part += parameter.name;
      if (parameter.default_value != nullptr) part.append("=").append(parameter.default_value);
    }
    return std::string(info.name) + "(" + Join(parts) + ")";
  }

  Owned<sw_function> function;
  sw_function_info info = {sizeof(sw_function_info)};
  std::vector<sw_parameter_info> parameters;
};

std::string DefaultName(size_t index, size_t count) {
  return count == 1 ? "result" : "result_" + std::to_string(index);
}

// A null slot would mean the default, so an axis of None is an empty list where that differs.
bool MeansNoAxis(const sw_parameter_info& parameter, const Value& value) {
  const bool is_axis =
      parameter.type == SW_PARAMETER_INTEGER || parameter.type == SW_PARAMETER_INTEGERS;
  return is_axis && parameter.default_value != nullptr &&
         parameter.default_value != std::string("None") && value.IsNone();
}

void RefuseKernelOptions(const RunOptions& options) {
  if (!options.grid.empty() || !options.workgroup.empty() || !options.entry.empty() ||
      !options.results.empty()) {
    throw UsageError("--grid, --workgroup, --entry and --results are for a kernel's file");
  }
}

std::vector<Result> RunOp(const RunOptions& options, const ValueLoader& loader) {
  const Op op(options.program);
  RefuseKernelOptions(options);
  const std::vector<std::optional<Value>> values =
      Bind(op.Signature(), op.parameters, options.arguments);
  const Owned<sw_list> arguments = ListOf();
  for (size_t i = 0; i < values.size(); ++i) {
    if (const std::optional<Value>& value = values[i]) {
      loader.Append(arguments,
                    MeansNoAxis(op.parameters[i], *value) ? Value{Value::Form::kList} : *value);
    } else {
      const bool is_device = op.parameters[i].type == SW_PARAMETER_DEVICE;
      Check(sw_list_set_object(arguments, SW_APPEND, is_device ? loader.device : nullptr));
    }
  }
  loader.progress.Step("Running " + options.program + " on " + NameOf(loader.device));
  const Owned<sw_list> list = CallOp(op.info.name, arguments);
  std::vector<Result> results(client::SizeOf(list));
  for (size_t i = 0; i < results.size(); ++i) {
    const char* const* names = op.info.result_names;
    results[i] = {names != nullptr ? names[i] : DefaultName(i, results.size()), list,
                  static_cast<int64_t>(i)};
  }
  return results;
}

std::vector<Result> RunSaved(const RunOptions& options, const ValueLoader& loader) {
  RefuseKernelOptions(options);
  const SavedCall call(options.program, options.arguments, loader);
  loader.progress.Step("Running " + options.program + " on " + NameOf(loader.device));
  const Owned<sw_list> list = call.Run();
  std::vector<Result> results(client::SizeOf(list));
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string& name = call.result_names()[i];
    results[i] = {name.empty() ? DefaultName(i, results.size()) : name, list,
                  static_cast<int64_t>(i)};
  }
  return results;
}

Owned<sw_function> ReadKernel(const RunOptions& options) {
  constexpr std::streamsize kMostBytes = 1 << 20;  // more than the library takes
  std::ifstream file(options.program, std::ios::binary);
  std::string text(kMostBytes, '\0');
  if (file) file.read(text.data(), kMostBytes);
  if (!file.is_open() || file.bad()) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + options.program);
  }
  text.resize(file.gcount());
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.find('\0') != std::string::npos) {
    throw std::runtime_error(options.program + " is not text, so it is no kernel");
  }
  const std::string name = std::filesystem::path(options.program).filename().string();
  const std::string source = "#line 1 " + Quoted(name) + "\n" + text;
  Owned<sw_function> kernel;
  Check(sw_kernel_create(source.c_str(), options.entry.empty() ? nullptr : options.entry.c_str(),
                         kernel.out()));
  return kernel;
}

std::vector<size_t> ResultPositions(const RunOptions& options, const std::vector<Value>& values) {
  std::vector<size_t> positions = options.results;
  for (size_t i = 0; i < values.size() && options.results.empty(); ++i) {
    if (values[i].form == Value::Form::kZeros) positions.push_back(i);
  }
  if (positions.empty()) {
    throw UsageError("a kernel needs a new array such as 'float32[3]' to write, or --results");
  }
  for (const size_t i : positions) {
    if (i >= values.size() ||
        (values[i].form != Value::Form::kFile && values[i].form != Value::Form::kZeros)) {
      throw UsageError("--results: argument " + std::to_string(i) + ", from 0, is no array");
    }
  }
  return positions;
}

std::vector<Result> RunKernel(const RunOptions& options, const ValueLoader& loader) {
  if (options.grid.empty() || options.grid.size() > 3) {
    throw UsageError("a kernel needs a --grid of 1 to 3 sizes");
  }
  if (!options.workgroup.empty() && options.workgroup.size() != options.grid.size()) {
    throw UsageError("--workgroup must have as many sizes as --grid");
  }
  std::vector<Value> values;
  values.reserve(options.arguments.size());
  for (const std::string& argument : options.arguments) {
    if (!KeywordOf(argument).empty()) {
      throw UsageError("a kernel takes its arguments by position, unlike " + argument);
    }
    values.push_back(Value::Parse(argument));
  }
  const std::vector<size_t> positions = ResultPositions(options, values);
  const Owned<sw_function> kernel = ReadKernel(options);
  const Owned<sw_list> arguments = ListOf();
  for (const Value& value : values) loader.Append(arguments, value);
  loader.progress.Step("Running " + options.program + " on " + NameOf(loader.device));
  Check(sw_kernel_dispatch(kernel, nullptr, arguments, static_cast<int32_t>(options.grid.size()),
                           options.grid.data(),
                           options.workgroup.empty() ? nullptr : options.workgroup.data()));
  std::vector<Result> results(positions.size());
  for (size_t i = 0; i < results.size(); ++i) {
    results[i] = {DefaultName(i, results.size()), arguments, static_cast<int64_t>(positions[i])};
  }
  return results;
}

// A program's sizes and floats become arrays of rank 0.
Owned<sw_view> ToArray(const Result& result) {
  const auto get = [&](auto getter) { return ValueAt(getter, result.list, result.index); };
  const auto full = [](auto number) {
    return stridewise::Op("full", stridewise::MakeList(), number);
  };
  switch (get(sw_list_kind)) {
    case SW_KIND_VIEW: return ViewAt(result.list, result.index);
    case SW_KIND_INT64: return full(get(sw_list_get_int64));
    case SW_KIND_FLOAT64: return full(get(sw_list_get_float64));
    default: throw UsageError("'" + result.name + "' is no array, so it cannot be saved");
  }
}

void Save(const std::string& path, const std::vector<Result>& results) {
  const bool has_names = !Lower(path).ends_with(".npy");
  if (!has_names && results.size() != 1) {
    throw UsageError(std::to_string(results.size()) + " results need .npz or .safetensors");
  }
  const Owned<sw_list> arrays = ListOf();
  for (const Result& result : results) {
    Check(has_names ? sw_list_set_string(arrays, SW_APPEND, result.name.c_str())
                    : sw_list_set_object(arrays, SW_APPEND, nullptr));
    Check(sw_list_set_object(arrays, SW_APPEND, ToArray(result)));
  }
  Check(sw_file_save(path.c_str(), arrays, nullptr, 0));
}

std::string ToJson(const Op& op) {
  std::vector<std::string> parameters;
  parameters.reserve(op.parameters.size());
  for (const sw_parameter_info& parameter : op.parameters) {
    const char* fallback = parameter.default_value;
    parameters.push_back(JsonObject()
                             .Add("name", Quoted(parameter.name))
                             .Add("default", fallback != nullptr ? Quoted(fallback) : "null")
                             .Add("variadic", IsVariadic(parameter) ? "true" : "false")
                             .Add("keyword_only", IsKeywordOnly(parameter) ? "true" : "false")
                             .text());
  }
  return JsonObject()
      .Add("name", Quoted(op.info.name))
      .Add("summary", Quoted(op.info.summary))
      .Add("parameters", JsonArray(parameters))
      .text();
}

}  // namespace

void RunProgram(std::ostream& out, const RunOptions& options, const Style& style) {
  const bool saves = !options.output.empty();
  if (saves && !IsArrayFileName(options.output)) {
    throw UsageError("--output must end in .npy, .npz or .safetensors");
  }
  if (IsArrayFileName(options.program)) {
    throw UsageError("name an op, a kernel's file or a program's before " + options.program);
  }
  Progress progress(style.progress);
  const Owned<sw_device> device = DeviceNamed(options.device);
  const ValueLoader loader = {device, options.max_expanded_bytes, progress};
  const bool is_file = options.program.find_first_of("./") != std::string::npos;
  const auto run = NamesSavedProgram(options.program) ? RunSaved : is_file ? RunKernel : RunOp;
  const std::vector<Result> results = run(options, loader);
  Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
  if (saves) {
    progress.Step("Saving " + options.output);
    Save(options.output, results);
  }
  progress.Finish();
  if (style.json) {
    JsonObject report;
    report.Add("device", Quoted(NameOf(device)));
    if (saves) report.Add("output", Quoted(options.output));
    out << report.Add("results", ToJson(results, !saves)).text() << '\n';
  } else if (!saves) {
    PrintText(out, results);
  }
}

void ListOps(std::ostream& out, const std::string& name, const Style& style) {
  std::vector<Op> ops;
  Owned<sw_list> names;
  Check(sw_op_names(names.out()));
  if (!name.empty()) ops.emplace_back(name);
  for (int64_t i = 0; i < client::SizeOf(names) && name.empty(); ++i) {
    ops.emplace_back(client::StringAt(names, i));
  }
  std::vector<std::string> items;
  items.reserve(ops.size());
  for (const Op& op : ops) {
    items.push_back(style.json ? ToJson(op) : op.Signature() + "\n    " + op.info.summary);
  }
  out << (style.json ? JsonObject().Add("ops", JsonArray(items)).text() : Join(items, "\n"))
      << '\n';
}

}  // namespace sw::cli
