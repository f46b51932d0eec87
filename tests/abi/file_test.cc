#include <cerrno>
#include <filesystem>
#include <fstream>

#include "tests/abi/support.h"

namespace sw::test {
namespace {

TEST(FileTest, SavesAndLoadsNamedArraysAndMetadata) {
  const std::string path = testing::TempDir() + "stridewise-file-test.safetensors";
  const Owned<sw_list> arrays = ListOf(nullptr, Upload(nullptr, Counting(6), {2, 3}));
  const Owned<sw_list> metadata = ListOf();
  Check(sw_list_set_string(arrays, 0, "x"));
  for (const char* text : {"key", "value"}) Check(sw_list_set_string(metadata, SW_APPEND, text));
  Check(sw_file_save(path.c_str(), arrays, metadata, 0));

  Owned<sw_list> loaded;
  Check(sw_file_load(path.c_str(), nullptr, 0, SW_DEFAULT_MAX_EXPANDED_BYTES, loaded.out()));
  EXPECT_EQ(client::StringAt(loaded, 0), "x");
  EXPECT_EQ(Download(ViewAt(loaded, 1)), Counting(6));
  Owned<sw_list> strings;
  Check(sw_file_load_metadata(path.c_str(), strings.out()));
  EXPECT_EQ(client::StringAt(strings, 1), "value");

  std::filesystem::remove(path);
  sw_list* absent = loaded;
  sw_status* status = sw_file_load(path.c_str(), nullptr, 0, 0, &absent);
  EXPECT_EQ(errno, ENOENT);
  EXPECT_TRUE(Fails(status, SW_IO_ERROR, path));
  EXPECT_EQ(absent, nullptr);
}

TEST(FileTest, SavesAndLoadsAProgram) {
  const std::string path = testing::TempDir() + "stridewise-program-test";
  const Owned<sw_view> weights = Upload(nullptr, Counting(3));
  const auto x =
      stridewise::MakeList("x", stridewise::DType{SW_FLOAT32}, stridewise::MakeList("rows", 3));
  const auto body = [](void* captured, const sw_list* arguments, sw_list* results) {
    const auto factors = ListOf(ViewAt(arguments, 0), static_cast<sw_view*>(captured));
    return sw_op_call("matmul", nullptr, factors, nullptr, results);
  };
  Owned<sw_function> program;
  Check(sw_program_export("apply", body, weights.get(), nullptr, ListOf(x), program.out()));
  Check(sw_file_save(path.c_str(), ListOf(nullptr, program), nullptr, 0));

  Owned<sw_list> members;
  Owned<sw_function> loaded;
  Check(sw_file_load((path + ".stridewise").c_str(), nullptr, 0, 0, members.out()));
  std::filesystem::remove(path + ".stridewise");
  Check(sw_list_get_object(members, 1, SW_KIND_FUNCTION, loaded.out()));
  const auto results = stridewise::Call(loaded, Upload(nullptr, Counting(6), {2, 3}));
  EXPECT_EQ(Download(ViewAt(results, 0)), (Floats{5, 14}));

  EXPECT_TRUE(
      Fails(sw_file_save(path.c_str(), ListOf(nullptr, stridewise::FindOp("add")), nullptr, 0),
            SW_WRONG_TYPE, "'add' is no program"));
}

TEST(FileTest, MapsOnlyOnRequest) {
  const std::string path = testing::TempDir() + "stridewise-mapping-test.npy";
  const Floats values = Counting(1 << 19);
  for (const uint32_t flags : {0U, SW_LOAD_NO_MMAP, SW_LOAD_MMAP}) {
    Check(sw_file_save(path.c_str(), ListOf(nullptr, Upload(nullptr, values)), nullptr, 0));
    Owned<sw_list> loaded;
    Check(sw_file_load(path.c_str(), nullptr, flags, 0, loaded.out()));
    std::fstream(path, std::ios::in | std::ios::out).seekp(-4, std::ios::end).write("\0\0\0", 4);
    EXPECT_EQ(Download(ViewAt(loaded, 1)).back(), flags == SW_LOAD_MMAP ? 0 : values.back());
  }
  std::filesystem::remove(path);
}

sw_file_stream StreamOf(std::string& bytes) {
  return {.struct_size = sizeof(sw_file_stream),
          .user_data = &bytes,
          .size = bytes.size(),
          .read = [](void* text, uint64_t offset, void* data, uint64_t size) -> sw_status* {
            static_cast<std::string*>(text)->copy(static_cast<char*>(data), size, offset);
            return nullptr;
          },
          .write = [](void* text, const void* data, uint64_t size) -> sw_status* {
            static_cast<std::string*>(text)->append(static_cast<const char*>(data), size);
            return nullptr;
          }};
}

TEST(FileTest, AStringSaysWhyAMemberIsNoArray) {
  const Owned<sw_view> x = Upload(nullptr, Counting(2));
  const Owned<sw_list> arrays = ListOf(nullptr, x, nullptr, x);
  Check(sw_list_set_string(arrays, 0, "text"));
  Check(sw_list_set_string(arrays, 2, "x"));
  std::string bytes;
  sw_file_stream stream = StreamOf(bytes);
  Check(sw_file_save_stream(&stream, arrays, nullptr, 0));
  bytes.replace(bytes.find("<f4"), 3, "<U1");

  stream = StreamOf(bytes);
  Owned<sw_list> loaded;
  Check(sw_file_load_stream(&stream, nullptr, 0, SW_DEFAULT_MAX_EXPANDED_BYTES, loaded.out()));
  EXPECT_EQ(client::StringAt(loaded, 1),
            "member 'text.npy': the dtype '<U1' holds strings, not numbers");
  EXPECT_EQ(Download(ViewAt(loaded, 3)), Counting(2));
  EXPECT_TRUE(Fails(sw_file_save_stream(&stream, loaded, nullptr, 0), SW_WRONG_TYPE, "string"));
}

TEST(FileTest, PassesOnAStreamsFailure) {
  sw_file_stream stream = {.struct_size = sizeof stream, .name = "remote", .size = 9};
  Owned<sw_list> out;
  EXPECT_TRUE(Fails(sw_file_load_metadata_stream(nullptr, out.out()), SW_INVALID_ARGUMENT, "null"));
  EXPECT_TRUE(Fails(sw_file_load_metadata_stream(&stream, out.out()), SW_INVALID_ARGUMENT, "read"));
  EXPECT_TRUE(
      Fails(sw_file_save_stream(&stream, ListOf(), nullptr, 0), SW_INVALID_ARGUMENT, "write"));
  stream.read = [](void*, uint64_t, void*, uint64_t) {
    return sw_status_create(SW_TIMEOUT, "slow");
  };
  EXPECT_TRUE(Fails(sw_file_load_stream(&stream, nullptr, 0, 0, out.out()), SW_TIMEOUT,
                    "cannot load 'remote': slow"));
}

TEST(FileTest, RefusesBadArguments) {
  const Owned<sw_view> x = Upload(nullptr, Counting(1));
  const auto save = [](const sw_list* arrays) { return sw_file_save("a.npz", arrays, nullptr, 0); };
  Owned<sw_list> out;
  EXPECT_TRUE(Fails(sw_file_load(nullptr, nullptr, 0, 0, out.out()), SW_INVALID_ARGUMENT, "path"));
  EXPECT_TRUE(Fails(sw_file_load("a.npy", nullptr, SW_SAVE_COMPRESSED, 0, out.out()),
                    SW_INVALID_ARGUMENT, "flags"));
  EXPECT_TRUE(Fails(sw_file_load("a.npy", nullptr, SW_LOAD_MMAP | SW_LOAD_NO_MMAP, 0, out.out()),
                    SW_INVALID_ARGUMENT, "contradict"));
  EXPECT_TRUE(Fails(save(ListOf(x)), SW_INVALID_ARGUMENT, "pairs"));
  EXPECT_TRUE(Fails(save(ListOf(x, x)), SW_WRONG_TYPE, "string"));
  const Owned<sw_list> twice = ListOf(nullptr, x, nullptr, x);
  for (const int slot : {0, 2}) Check(sw_list_set_string(twice, slot, "x"));
  EXPECT_TRUE(Fails(save(twice), SW_INVALID_ARGUMENT, "'x' occurs twice"));
}

}  // namespace
}  // namespace sw::test
