// The tables and members of a .stridewise file; program_json.h has the programs themselves.

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/io/formats.h"
#include "core/io/program_json.h"
#include "core/io/safetensors_header.h"
#include "core/io/shared_tensors.h"

namespace sw::io {
namespace {

constexpr int64_t kVersion = 1;

Json WriteIntegers(DimSpan numbers) { return Json::Array(numbers.begin(), numbers.end()); }

Dims ReadIntegers(const Json& json) {
  Dims numbers;
  for (const Json& item : json.items()) numbers.push_back(item.integer());
  return numbers;
}

constexpr std::string_view kUnnamedPrefix = "tensor.";

// Whether other tools, which know nothing of strides, would find the array by reading the tensor.
bool IsWholeTensor(const View& array, const TensorPlace& place, const View& tensor) {
  return array.dtype() == tensor.dtype() && array.layout().count() == tensor.layout().count() &&
         IsRowMajor({array.layout().shape, place.strides});
}

// A tensor takes the name and shape of a member that is all of it, and otherwise gets a number.
Arrays NameTensors(const SharedTensors& shared, const Arrays& members, Tables& tables) {
  Arrays tensors;
  for (const Ref<View>& tensor : shared.tensors) {
    tensors.push_back({absl::StrCat(kUnnamedPrefix, tensors.size()), tensor});
  }
  for (const NamedArray& member : members) {
    if (!member.view || !member.name) continue;
    if (member.name->starts_with(kUnnamedPrefix) || *member.name == kMetadataKey) continue;
    const TensorPlace& place = shared.places[tables.arrays.Add(*member.view)];
    NamedArray& tensor = tensors[place.tensor];
    if (IsWholeTensor(*member.view, place, *tensor.view)) tensor = member;
  }
  return tensors;
}

Json WriteArray(const View& view, const TensorPlace& place, const Arrays& tensors) {
  return Json::Object{{"tensor", tensors[place.tensor].name.value_or("")},
                      {"byte_offset", static_cast<int64_t>(place.byte_offset)},
                      {"dtype", Name(view.dtype())},
                      {"shape", WriteIntegers(view.layout().shape)},
                      {"strides", WriteIntegers(place.strides)},
                      {"read_only", view.read_only()}};
}

using TensorsByName = HashMap<std::string, NamedArray>;

Ref<View> ReadArray(const Json& json, const TensorsByName& tensors) {
  json.CheckKeys({"tensor", "byte_offset", "dtype", "shape", "strides", "read_only"});
  const auto found = tensors.find(json.At("tensor").string());
  if (found == tensors.end()) {
    Fail(SW_INVALID_ARGUMENT, "there is no tensor ", Quote(json.At("tensor").string()));
  }
  const NamedArray& tensor = found->second;
  if (tensor.refusal) throw Error(*tensor.refusal);
  const Layout layout = {ReadIntegers(json.At("shape")), ReadIntegers(json.At("strides"))};
  if (layout.strides.size() != layout.rank()) {
    Fail(SW_INVALID_ARGUMENT, "it has ", layout.rank(), " extents, but ", layout.strides.size(),
         " strides");
  }
  // A loaded tensor is the whole of its buffer.
  return View::Create(Ref<Buffer>::Retain(&tensor.view->buffer()), ReadDType(json.At("dtype")),
                      layout, json.At("byte_offset").integer(), json.At("read_only").boolean());
}

// The folders in `#line` directives are the author's own, and no business of a file's readers.
std::string WithoutFolders(std::string_view source) {
  std::vector<std::string> lines = absl::StrSplit(source, '\n');
  for (std::string& line : lines) {
    const size_t quote = line.find('"');
    const size_t slash = line.rfind('/');
    if (line.starts_with("#line ") && slash != std::string::npos && quote < slash) {
      line.erase(quote + 1, slash - quote);
    }
  }
  return absl::StrJoin(lines, "\n");
}

Json WriteKernel(const UserKernel& kernel) {
  const std::optional<std::string_view> source = kernel.source();
  if (!source) {
    Fail(SW_WRONG_TYPE, "the native kernel ", Quote(kernel.name()), " suits only one kind of ",
         "device, but a file must run on all; write it in the kernel language");
  }
  return Json::Object{{"source", WithoutFolders(*source)}, {"entry", kernel.name()}};
}

Ref<UserKernel> ReadKernel(const Json& json) {
  json.CheckKeys({"source", "entry"});
  return MakePortableKernel(json.At("source").string(), json.At("entry").string());
}

Json WriteMember(const NamedArray& member, Tables& tables) {
  const Json name = member.name ? Json(*member.name) : Json();
  if (member.view) return Json::Object{{"name", name}, {"array", tables.arrays.Add(*member.view)}};
  const auto* function = dynamic_cast<const ExportedFunction*>(member.program.get());
  if (function == nullptr) {
    Fail(SW_WRONG_TYPE, "the function ", Quote(static_cast<Function&>(*member.program).name()),
         " is no program; export it first");
  }
  Json::Object json = {{"name", name}};
  json.emplace_back("program", WriteProgram(*function, tables));
  return json;
}

NamedArray ReadMember(const Json& json, const Tables& tables, Device& device) {
  const Json* array = json.Find("array");
  json.CheckKeys({"name", array != nullptr ? "array" : "program"});
  NamedArray member;
  if (!json.At("name").is_null()) member.name = json.At("name").string();
  if (array != nullptr) {
    member.view = tables.arrays.At(*array);
  } else {
    member.program = ReadProgram(json.At("program"), tables, device);
  }
  return member;
}

// Calls `read` on each item of a list, and says in a failure which it was.
template <typename Read>
void ReadEach(const Json& file, std::string_view key, const Read& read) {
  const Json::Array& items = Within(key, [&] { return std::cref(file.At(key).items()); });
  for (size_t i = 0; i < items.size(); ++i) {
    Within(absl::StrCat(key, "[", i, "]"), [&] { read(items[i]); });
  }
}

Json ReadDescription(std::string_view text) {
  Json file = Json::Parse(text);
  const int64_t version = file.At("version").integer();
  if (version != kVersion) {
    Fail(SW_INVALID_ARGUMENT, "it has version ", version, ", but this release reads only version ",
         kVersion, version > kVersion ? "; upgrade Stridewise" : "");
  }
  file.CheckKeys({"version", "arrays", "kernels", "members"});
  return file;
}

Arrays ReadMembers(const Json& file, Arrays loaded, Device& device) {
  TensorsByName tensors;
  for (NamedArray& tensor : loaded) tensors.emplace(tensor.name.value_or(""), std::move(tensor));
  Tables tables;
  Arrays members;
  ReadEach(file, "arrays", [&](const Json& json) { tables.arrays.Add(*ReadArray(json, tensors)); });
  ReadEach(file, "kernels", [&](const Json& json) { tables.kernels.Add(*ReadKernel(json)); });
  ReadEach(file, "members",
           [&](const Json& json) { members.push_back(ReadMember(json, tables, device)); });
  if (!IsOneUnnamed(members)) CheckNames(members);
  return members;
}

// Whether the error is one that an op raises for its caller's mistake.
bool BlamesCaller(const Error& error) {
  switch (error.code()) {
    case SW_WRONG_TYPE:
    case SW_OUT_OF_RANGE:
    case SW_OVERFLOW:
    case SW_NOT_FOUND:
    case SW_READ_ONLY:
    case SW_INVALID_STATE: return true;
    default: return false;
  }
}

}  // namespace

Arrays LoadPrograms(std::string_view description, const std::function<Arrays()>& load_tensors,
                    Device& device) {
  const Json file = Within("the programs' JSON", [&] { return ReadDescription(description); });
  Arrays tensors = load_tensors();
  try {
    return ReadMembers(file, std::move(tensors), device);
  } catch (const Error& error) {
    // The caller here is the file, so it is damaged.
    if (BlamesCaller(error)) Fail(SW_INVALID_ARGUMENT, error.what());
    throw;
  }
}

void SavePrograms(OutputFile& file, const Arrays& members, Metadata metadata) {
  Tables tables;
  Json::Array written;
  for (const NamedArray& member : members) written.push_back(WriteMember(member, tables));
  Json::Array kernels;
  for (const Ref<UserKernel>& kernel : tables.kernels.objects()) {
    kernels.push_back(WriteKernel(*kernel));
  }
  const SharedTensors shared = ShareTensors(tables.arrays.objects());
  const Arrays tensors = NameTensors(shared, members, tables);
  Json::Array arrays;
  for (const Ref<View>& array : tables.arrays.objects()) {
    arrays.push_back(WriteArray(*array, shared.places[arrays.size()], tensors));
  }
  Json::Object description = {{"version", kVersion}};
  description.emplace_back("arrays", std::move(arrays));
  description.emplace_back("kernels", std::move(kernels));
  description.emplace_back("members", std::move(written));
  const std::string text = Json(std::move(description)).ToText();
  Json::Parse(text);  // A file past the reader's limits must not be written.
  metadata.emplace_back(kProgramsKey, text);
  SaveSafetensors(file, tensors, metadata);
}

}  // namespace sw::io
