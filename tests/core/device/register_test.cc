// Drivers that are part of the program.

#include <gtest/gtest.h>

#include <array>
#include <cstddef>

#include "example_table.h"
#include "tools/cli/client.h"

namespace sw::client {
namespace {

sw_driver_table& NewTable(const char* name) {
  static std::array<sw_driver_table, 32> tables;
  static size_t used = 0;
  sw_driver_table& table = tables.at(used++) = *ExampleTable();
  table.name = name;
  return table;
}

void ExpectRefusal(const sw_driver_table* table, const std::string& reason) {
  sw_status* status = sw_driver_register(table);
  EXPECT_EQ(sw_status_code(status), SW_INVALID_ARGUMENT);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, reason, sw_status_message(status));
  sw_status_release(status);
}

bool IsListed(const std::string& driver) {
  Owned<sw_list> names;
  Check(sw_driver_names(names.out()));
  for (int64_t i = 0; i < SizeOf(names); ++i) {
    if (StringAt(names, i) == driver) return true;
  }
  return false;
}

using stridewise::GetDevice;

TEST(RegisterTest, TheDriverIsListedAndRunsKernels) {
  EXPECT_FALSE(IsListed("built-in"));
  Check(sw_driver_register(&NewTable("built-in")));
  EXPECT_TRUE(IsListed("built-in"));

  Owned<sw_buffer> buffer;
  std::array<uint16_t, 3> words{};
  const uint16_t pattern = 0xBEEF;
  Check(sw_buffer_allocate(GetDevice("built-in"), sizeof words, buffer.out()));
  Check(sw_buffer_fill(nullptr, buffer, 0, sizeof words, &pattern, sizeof pattern));
  Check(sw_buffer_read(buffer, 0, words.data(), sizeof words));
  EXPECT_EQ(words, (std::array{pattern, pattern, pattern}));
  EXPECT_EQ(Query(GetDevice("built-in:0"), "dispatches"), 1);
}

TEST(RegisterTest, ItStartsOnFirstUseAndOnlyOnce) {
  static int starts = 0;
  sw_driver_table& table = NewTable("lazy");
  table.initialize = [](void* /*self*/, const sw_plugin_host* host, uint32_t* /*out_count*/) {
    ++starts;
    return host->status_create(SW_UNAVAILABLE, "not today");
  };
  Check(sw_driver_register(&table));
  EXPECT_TRUE(IsListed("lazy"));
  EXPECT_EQ(starts, 0);
  EXPECT_THROW(GetDevice("lazy"), Failure);
  EXPECT_THROW(GetDevice("lazy"), Failure);
  EXPECT_EQ(starts, 1);
}

TEST(RegisterTest, ItWinsOverAPluginThatIsNotLoaded) {
  Check(sw_driver_register(&NewTable("local-task")));
  EXPECT_EQ(Query(GetDevice("local-task"), "host_memory"), 0);
}

TEST(RegisterTest, ANameInUseIsRefused) {
  Check(sw_driver_register(&NewTable("twice")));
  ExpectRefusal(&NewTable("twice"), "'twice' is in use");

  GetDevice("local-sync");
  ExpectRefusal(&NewTable("local-sync"), "'local-sync' is in use");
  EXPECT_EQ(Query(GetDevice("local-sync"), "host_memory"), 1);
}

TEST(RegisterTest, TheEntriesForTensorsComeTogether) {
  sw_driver_table& table = NewTable("half-an-exchange");
  table.device_wait_streams = [](void* /*self*/, uint32_t /*index*/) -> sw_status* {
    return nullptr;
  };
  ExpectRefusal(&table, "needs all of memory_import_address");
}

TEST(RegisterTest, ABadTableIsRefused) {
  ExpectRefusal(nullptr, "table");
  for (const char* name : {"", "a:0", "../a", static_cast<const char*>(nullptr)}) {
    ExpectRefusal(&NewTable(name), "needs a name");
  }
  sw_driver_table& table = NewTable("bad");
  ++table.abi_version;
  ExpectRefusal(&table, "ABI version 2");
  --table.abi_version;
  table.struct_size = offsetof(sw_driver_table, queue_wait);
  ExpectRefusal(&table, "bytes");
  EXPECT_FALSE(IsListed("bad"));
}

TEST(RegisterTest, EachRequiredEntryIsChecked) {
  const auto expect_required = [](auto entry, const std::string& name) {
    sw_driver_table& table = NewTable("incomplete");
    table.*entry = nullptr;
    ExpectRefusal(&table, "required entry " + name);
  };
  expect_required(&sw_driver_table::initialize, "initialize");
  expect_required(&sw_driver_table::device_query, "device_query");
  expect_required(&sw_driver_table::device_query_string, "device_query_string");
  expect_required(&sw_driver_table::device_create, "device_create");
  expect_required(&sw_driver_table::memory_allocate, "memory_allocate");
  expect_required(&sw_driver_table::memory_free, "memory_free");
  expect_required(&sw_driver_table::executable_create, "executable_create");
  expect_required(&sw_driver_table::executable_destroy, "executable_destroy");
  expect_required(&sw_driver_table::queue_create, "queue_create");
  expect_required(&sw_driver_table::queue_destroy, "queue_destroy");
  expect_required(&sw_driver_table::queue_submit, "queue_submit");
  expect_required(&sw_driver_table::queue_wait, "queue_wait");
}

}  // namespace
}  // namespace sw::client
