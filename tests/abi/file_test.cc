#include <cerrno>
#include <filesystem>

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

TEST(FileTest, RefusesBadArguments) {
  const Owned<sw_view> x = Upload(nullptr, Counting(1));
  const auto save = [](const sw_list* arrays) { return sw_file_save("a.npz", arrays, nullptr, 0); };
  Owned<sw_list> out;
  EXPECT_TRUE(Fails(sw_file_load(nullptr, nullptr, 0, 0, out.out()), SW_INVALID_ARGUMENT, "path"));
  EXPECT_TRUE(Fails(sw_file_load("a.npy", nullptr, SW_SAVE_COMPRESSED, 0, out.out()),
                    SW_INVALID_ARGUMENT, "flags"));
  EXPECT_TRUE(Fails(save(ListOf(x)), SW_INVALID_ARGUMENT, "pairs"));
  EXPECT_TRUE(Fails(save(ListOf(x, x)), SW_WRONG_TYPE, "string"));
  const Owned<sw_list> twice = ListOf(nullptr, x, nullptr, x);
  for (const int slot : {0, 2}) Check(sw_list_set_string(twice, slot, "x"));
  EXPECT_TRUE(Fails(save(twice), SW_INVALID_ARGUMENT, "'x' occurs twice"));
}

}  // namespace
}  // namespace sw::test
