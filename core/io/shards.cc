#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "core/io/elements.h"
#include "core/io/formats.h"

namespace sw::io {
namespace {

namespace fs = std::filesystem;
using Parser = nlohmann::json;

constexpr uint64_t kLongestIndex = 100'000'000;  // as for the header of a .safetensors file

struct ShardIndex {
  Metadata weight_map;  // each tensor's name and its shard's
  Metadata metadata;
  bool has_weight_map = false;
};

// Takes the parser's events one by one, which keeps the order and shows repeated keys.
class IndexCollector : public Parser::json_sax_t {
 public:
  explicit IndexCollector(ShardIndex& index) : index_(index) {}

  bool null() override { return NoString(); }
  bool binary(Parser::binary_t& /*value*/) override { return NoString(); }
  bool boolean(bool value) override { return NoString() && Add(value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return NoString() && Add(absl::StrCat(value)); }
  bool number_unsigned(uint64_t value) override { return NoString() && Add(absl::StrCat(value)); }
  bool number_float(double /*value*/, const std::string& text) override {
    return NoString() && Add(text);
  }
  bool string(std::string& value) override { return Add(std::move(value)); }

  bool key(std::string& key) override {
    if (depth_ == 1) section_ = key;
    if (depth_ == 2) key_ = key;
    return true;
  }

  bool start_object(size_t /*size*/) override {
    NoString();
    if (++depth_ != 2) return true;
    if (section_ == "metadata") pairs_ = &index_.metadata;
    if (section_ == "weight_map") pairs_ = &index_.weight_map;
    index_.has_weight_map = index_.has_weight_map || pairs_ == &index_.weight_map;
    return true;
  }
  bool start_array(size_t /*size*/) override { return NoString() && ++depth_ > 0; }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool parse_error(size_t position, const std::string& /*token*/,
                   const Parser::exception& /*error*/) override {
    Fail(SW_INVALID_ARGUMENT, "it is not valid JSON at its byte ", position);
  }

 private:
  bool NoString() const {
    if (pairs_ != &index_.weight_map) return true;
    Fail(SW_INVALID_ARGUMENT, "in 'weight_map', the shard of ", Quote(key_), " is no string");
  }

  bool Add(std::string value) {
    if (pairs_ != nullptr && depth_ == 2) pairs_->emplace_back(key_, std::move(value));
    return true;
  }

  bool Close() {
    if (--depth_ == 1) pairs_ = nullptr;
    return true;
  }

  ShardIndex& index_;
  int64_t depth_ = 0;
  std::string section_;
  std::string key_;
  Metadata* pairs_ = nullptr;  // null outside the two sections that are known
};

ShardIndex ReadIndex(const InputFile& file) {
  if (file.size() > kLongestIndex) {
    Fail(SW_INVALID_ARGUMENT, "an index of ", file.size(), " bytes exceeds the limit of ",
         kLongestIndex);
  }
  std::string text(file.size(), '\0');
  file.Read(0, std::as_writable_bytes(std::span(text)));
  ShardIndex index;
  IndexCollector collector(index);
  Parser::sax_parse(text, &collector);
  if (!index.has_weight_map) {
    Fail(SW_INVALID_ARGUMENT, "it is JSON, but lacks the 'weight_map' of a sharded model's index");
  }
  CheckPairs(index.weight_map);
  CheckPairs(index.metadata);
  return index;
}

// Symbolic links are followed all the same, since the Hugging Face cache is made of them.
std::unique_ptr<InputFile> OpenShard(const fs::path& folder, const fs::path& name) {
  const bool climbs = std::ranges::any_of(name, [](const fs::path& part) { return part == ".."; });
  if (name.empty() || name.has_root_path() || climbs) {
    Fail(SW_INVALID_ARGUMENT, "it must be a file within the folder of the index");
  }
  std::unique_ptr<InputFile> shard = OpenInput(folder / name);
  if (!StartsSafetensors(ReadStart(*shard))) {
    Fail(SW_INVALID_ARGUMENT, "it is not in the .safetensors format");
  }
  return shard;
}

std::string ShardInMessages(std::string_view name) { return "shard " + Quote(name); }

}  // namespace

Arrays LoadShards(const InputFile& index, const fs::path& folder, const LoadOptions& options) {
  const Metadata weight_map = ReadIndex(index).weight_map;
  std::map<std::string_view, std::vector<size_t>> positions_by_shard;
  for (size_t i = 0; i < weight_map.size(); ++i) {
    positions_by_shard[weight_map[i].second].push_back(i);
  }

  // First, so that a missing shard or too large a model is refused before any long work.
  uint64_t total = 0;
  for (const auto& entry : positions_by_shard) {
    total += Within(ShardInMessages(entry.first),
                    [&] { return OpenShard(folder, entry.first)->size(); });
  }
  if (!options.maps()) CheckFitsMemory(total, options.device, /*could_map=*/true);

  Arrays arrays(weight_map.size());
  for (const auto& [shard, positions] : positions_by_shard) {
    std::vector<std::string_view> names;
    for (const size_t i : positions) names.emplace_back(weight_map[i].first);
    Arrays loaded = Within(ShardInMessages(shard), [&] {
      return LoadNamedSafetensors(*OpenShard(folder, shard), names, options);
    });
    for (size_t i = 0; i < positions.size(); ++i) arrays[positions[i]] = std::move(loaded[i]);
  }
  RequireAnArray(arrays);
  return arrays;
}

Metadata LoadIndexMetadata(const InputFile& index) { return ReadIndex(index).metadata; }

}  // namespace sw::io
