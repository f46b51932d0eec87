#include <algorithm>
#include <array>
#include <map>
#include <numeric>

#include "core/io/elements.h"
#include "core/io/formats.h"
#include "core/io/safetensors_header.h"

namespace sw::io {
namespace {

using Tensor = SafetensorsHeader::Tensor;

constexpr uint64_t kLongestHeader = 100'000'000;  // the format's own limit
constexpr size_t kAlignment = 64;

constexpr auto kTypes = std::to_array<NamedType>({
    {"BOOL", DType::kBool},
    {"I8", DType::kInt8},
    {"I16", DType::kInt16},
    {"I32", DType::kInt32},
    {"I64", DType::kInt64},
    {"U8", DType::kUint8},
    {"U16", DType::kUint16},
    {"U32", DType::kUint32},
    {"U64", DType::kUint64},
    {"F8_E4M3", DType::kFloat8E4m3fn},
    {"F8_E4M3FNUZ", DType::kFloat8E4m3fnuz},
    {"F8_E5M2", DType::kFloat8E5m2},
    {"F8_E5M2FNUZ", DType::kFloat8E5m2fnuz},
    {"F8_E8M0", DType::kFloat8E8m0fnu},
    {"F16", DType::kFloat16},
    {"BF16", DType::kBfloat16},
    {"F32", DType::kFloat32},
    {"F64", DType::kFloat64},
    {"C64", DType::kComplex64},
});

void CheckStrings(const SafetensorsHeader& header) {
  std::vector<std::string_view> names;
  names.reserve(header.tensors.size());
  for (const Tensor& tensor : header.tensors) names.emplace_back(tensor.name);
  CheckNames(names);
  CheckPairs(header.metadata);
}

void CheckHeaderLength(uint64_t length) {
  if (length > kLongestHeader) {
    Fail(SW_INVALID_ARGUMENT, "a header of ", length, " bytes exceeds the limit of ",
         kLongestHeader);
  }
}

// Leaves `offset` where the data starts.
SafetensorsHeader ReadHeader(const InputFile& file, uint64_t& offset) {
  const Source source = SourceAt(file, offset);
  uint64_t length = 0;
  source(std::as_writable_bytes(std::span(&length, 1)));
  CheckHeaderLength(length);
  if (length > file.size() - offset) Fail(SW_INVALID_ARGUMENT, "the header is truncated");
  std::string text(length, '\0');
  source(std::as_writable_bytes(std::span(text)));
  SafetensorsHeader header = ParseSafetensorsHeader(text);
  CheckStrings(header);
  return header;
}

// Nothing for a dtype that Stridewise lacks.
std::optional<StoredArray> Describe(const Tensor& tensor) {
  if (tensor.offsets[1] < tensor.offsets[0]) {
    Fail(SW_INVALID_ARGUMENT, "the offsets of ", Quote(tensor.name), " are in the wrong order");
  }
  const auto* type = std::ranges::find(kTypes, tensor.dtype, &NamedType::name);
  if (type == kTypes.end()) return std::nullopt;
  CheckShape(tensor.shape, ItemSize(type->dtype));
  StoredArray stored = {type->dtype, Layout::RowMajor(tensor.shape)};
  if (std::cmp_not_equal(stored.size(), tensor.offsets[1] - tensor.offsets[0])) {
    Fail(SW_INVALID_ARGUMENT, Quote(tensor.name), " is ", Name(stored.dtype), " of shape ",
         ToString(tensor.shape), " and needs ", stored.size(), " bytes, but its offsets are ",
         ToString(tensor.offsets));
  }
  return stored;
}

// The format allows no byte to be shared or left over.
void CheckCoverage(const std::vector<Tensor>& tensors, uint64_t size) {
  std::vector<const Tensor*> order;
  order.reserve(tensors.size());
  for (const Tensor& tensor : tensors) order.push_back(&tensor);
  std::ranges::sort(order, [](auto* a, auto* b) { return a->offsets < b->offsets; });
  int64_t end = 0;
  for (size_t i = 0; i < order.size(); ++i) {
    if (order[i]->offsets[0] < end) {
      Fail(SW_INVALID_ARGUMENT, Quote(order[i]->name), " overlaps ", Quote(order[i - 1]->name));
    }
    if (order[i]->offsets[0] > end) {
      Fail(SW_INVALID_ARGUMENT, "there is a gap before ", Quote(order[i]->name));
    }
    end = order[i]->offsets[1];
  }
  if (std::cmp_not_equal(end, size)) {
    Fail(SW_INVALID_ARGUMENT, "the data is ", std::cmp_less(size, end) ? "truncated" : "too long",
         ": the tensors need ", end, " bytes, but there are ", size);
  }
}

Tensor EntryFor(const NamedArray& array) {
  const DType dtype = array.view->dtype();
  const auto* type = std::ranges::find(kTypes, dtype, &NamedType::dtype);
  if (type == kTypes.end()) {
    Fail(SW_WRONG_TYPE, ".safetensors cannot hold ", Name(dtype),
         dtype == DType::kComplex128 ? "; save it as .npz" : "");
  }
  if (array.name == kMetadataKey) {
    Fail(SW_INVALID_ARGUMENT, "the name ", Quote(kMetadataKey), " is reserved");
  }
  return {array.name.value_or(""), std::string(type->name), array.view->layout().shape};
}

Error RefusalOf(const Tensor& tensor) {
  return {SW_WRONG_TYPE, absl::StrCat("the dtype ", Quote(tensor.dtype), " of ", Quote(tensor.name),
                                      " is not one that Stridewise has")};
}

// Checks the header against the file, and leaves `start` where the data starts.
SafetensorsHeader ReadCheckedHeader(const InputFile& file, uint64_t& start) {
  SafetensorsHeader header = ReadHeader(file, start);
  std::ranges::for_each(header.tensors, Describe);
  CheckCoverage(header.tensors, file.size() - start);
  return header;
}

bool DescribesPrograms(const Metadata::value_type& pair) { return pair.first == kProgramsKey; }

Arrays LoadTensors(const InputFile& file, uint64_t start, const std::vector<Tensor>& tensors,
                   const LoadOptions& options) {
  Arrays arrays;
  std::vector<ArrayInFile> places;
  for (const Tensor& tensor : tensors) {
    arrays.push_back({tensor.name});
    if (std::optional<StoredArray> stored = Describe(tensor)) {
      places.push_back({start + tensor.offsets[0], *std::move(stored)});
    } else {
      arrays.back().refusal = RefusalOf(tensor);
    }
  }
  std::vector<Ref<View>> views = LoadArrays(file, places, options);
  auto view = views.begin();
  for (NamedArray& array : arrays) {
    if (!array.refusal) array.view = std::move(*view++);
  }
  return arrays;
}

}  // namespace

// The format has no signature, but the length of its header has at most 32 bits.
bool StartsSafetensors(std::string_view start) {
  constexpr size_t kJsonStart = sizeof(uint64_t);
  return start.find_first_not_of('\0', 4) == kJsonStart && start[kJsonStart] == '{';
}

bool SafetensorsHolds(DType dtype) {
  return std::ranges::find(kTypes, dtype, &NamedType::dtype) != kTypes.end();
}

Arrays LoadSafetensors(const InputFile& file, const LoadOptions& options) {
  uint64_t start = 0;
  const SafetensorsHeader header = ReadCheckedHeader(file, start);
  const auto load = [&] { return LoadTensors(file, start, header.tensors, options); };
  const auto programs = std::ranges::find_if(header.metadata, DescribesPrograms);
  if (programs != header.metadata.end())
    return LoadPrograms(programs->second, load, options.device);
  Arrays arrays = load();
  RequireAnArray(arrays);
  return arrays;
}

Arrays LoadNamedSafetensors(const InputFile& file, std::span<const std::string_view> names,
                            const LoadOptions& options) {
  uint64_t start = 0;
  const std::vector<Tensor> all = ReadCheckedHeader(file, start).tensors;
  std::map<std::string_view, const Tensor*> by_name;
  for (const Tensor& tensor : all) by_name.emplace(tensor.name, &tensor);
  std::vector<Tensor> chosen;
  for (const std::string_view name : names) {
    const auto found = by_name.find(name);
    if (found == by_name.end()) Fail(SW_INVALID_ARGUMENT, "it has no tensor ", Quote(name));
    chosen.push_back(*found->second);
  }
  return LoadTensors(file, start, chosen, options);
}

Metadata LoadSafetensorsMetadata(const InputFile& file) {
  uint64_t offset = 0;
  Metadata metadata = ReadHeader(file, offset).metadata;
  std::erase_if(metadata, DescribesPrograms);
  return metadata;
}

void SaveSafetensors(OutputFile& file, const Arrays& arrays, const Metadata& metadata) {
  SafetensorsHeader header = {.metadata = metadata};
  header.tensors.reserve(arrays.size());
  for (const NamedArray& array : arrays) header.tensors.push_back(EntryFor(array));
  CheckStrings(header);

  // With the widest elements first, all are aligned.
  const auto item_size = [&](size_t i) { return ItemSize(arrays[i].view->dtype()); };
  std::vector<size_t> order(arrays.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), item_size);
  int64_t end = 0;
  for (const size_t i : order) {
    const int64_t size = arrays[i].view->layout().count() * item_size(i);
    if (size > INT64_MAX - end) Fail(SW_OVERFLOW, "the arrays are too large for a file");
    header.tensors[i].offsets = {end, end + size};
    end += size;
  }

  std::string text = ToJson(header);
  text.append(-(sizeof(uint64_t) + text.size()) % kAlignment, ' ');
  const uint64_t length = text.size();
  CheckHeaderLength(length);
  file.Append(std::as_bytes(std::span(&length, 1)));
  file.Append(text);
  for (const size_t i : order) AppendPieces(file, Pieces(arrays[i].view));
}

}  // namespace sw::io
