// The names gpu, cpu and auto, and lists of names, among drivers that only pose as GPUs.

#include <gtest/gtest.h>

#include <cstring>
#include <deque>
#include <string>
#include <utility>

#include "example_table.h"
#include "tools/cli/client.h"

namespace sw::client {
namespace {

struct Pose {
  const char* name;
  const char* type = "gpu";
  const char* uuid = nullptr;
  int64_t preference = 0;
  int64_t integrated = 0;
  bool starts = true;
  sw_driver_table table{};
};

const sw_plugin_host* the_host = nullptr;

const Pose& PoseOf(void* self) { return *static_cast<const Pose*>(self); }

void Register(const Pose& given) {
  static auto* const poses = new std::deque<Pose>();
  Pose& pose = poses->emplace_back(given);
  sw_driver_table& table = pose.table = *ExampleTable();
  table.name = pose.name;
  table.self = &pose;
  table.initialize = [](void* /*self*/, const sw_plugin_host* host, uint32_t* out_count) {
    return ExampleTable()->initialize(ExampleTable()->self, the_host = host, out_count);
  };
  table.device_query = [](void* self, uint32_t index, const char* key, int64_t* out_value) {
    const bool is_preference = std::strcmp(key, "preference") == 0;
    if (!is_preference && std::strcmp(key, "integrated") != 0) {
      return ExampleTable()->device_query(ExampleTable()->self, index, key, out_value);
    }
    *out_value = is_preference ? PoseOf(self).preference : PoseOf(self).integrated;
    return 1;
  };
  table.device_query_string = [](void* self, uint32_t index, const char* key) {
    if (std::strcmp(key, "type") == 0) return PoseOf(self).type;
    if (std::strcmp(key, "uuid") == 0) return PoseOf(self).uuid;
    return ExampleTable()->device_query_string(ExampleTable()->self, index, key);
  };
  table.device_create = [](void* self, uint32_t index, sw_driver_device** out_device) {
    if (!PoseOf(self).starts) return the_host->status_create(SW_UNAVAILABLE, "it is broken");
    return ExampleTable()->device_create(ExampleTable()->self, index, out_device);
  };
  Check(sw_driver_register(&table));
}

std::string Chosen(const char* name) {
  const char* chosen = nullptr;
  Check(sw_device_name(stridewise::GetDevice(name), &chosen));
  return chosen;
}

std::string Refusal(const char* name) {
  sw_device* device = nullptr;
  sw_status* status = sw_device_get(name, &device);
  std::string message = status != nullptr ? sw_status_message(status) : "";
  sw_status_release(status);
  return message;
}

// The preferences are above those of any real GPU's driver.
TEST(ChoiceTest, GpuIsTheBestDriverOfADiscreteGpuThatStarts) {
  const char* const first = "00000000000000000000000000000001";
  const char* const second = "00000000000000000000000000000002";
  Register({.name = "a-software", .type = "cpu", .preference = 900});
  Register({.name = "b-integrated", .preference = 800, .integrated = 1});
  Register({.name = "c-broken", .uuid = first, .preference = 700, .starts = false});
  Register({.name = "d-slow", .uuid = first, .preference = 500});
  Register({.name = "e-fast", .uuid = first, .preference = 600});
  Register({.name = "f-other", .uuid = second, .preference = 400});
  EXPECT_EQ(Chosen("gpu"), "e-fast:0");
  EXPECT_EQ(Chosen("auto"), "e-fast:0");
  EXPECT_EQ(Chosen("gpu:1"), "f-other:0");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "no device 'gpu:99'", Refusal("gpu:99"));
  Owned<sw_list> gpus;
  Check(sw_driver_devices("gpu", gpus.out()));
  for (const auto& [index, name] : {std::pair(0, "e-fast:0"), std::pair(1, "f-other:0")}) {
    Owned<sw_device> listed;
    Check(sw_list_get_object(gpus, index, SW_KIND_DEVICE, listed.out()));
    EXPECT_EQ(listed.get(), stridewise::GetDevice(name).get());
  }

  Register({.name = "g-late", .preference = 1000});
  EXPECT_EQ(Chosen("gpu"), "e-fast:0");
}

TEST(ChoiceTest, AListGivesTheFirstThatStarts) {
  Register({.name = "failing", .type = "cpu", .starts = false});
  EXPECT_EQ(Chosen("nonesuch, failing,local-sync,failing"), "local-sync:0");
  const std::string refusal = Refusal("nonesuch,failing");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "unknown driver 'nonesuch'", refusal);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "it is broken", refusal);
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "empty name", Refusal(",local-sync"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "empty name", Refusal("local-sync,"));
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "'gpu:l' is not of the form", Refusal("gpu:l,cpu"));
}

TEST(ChoiceTest, ADriverMayBeNamedLikeAKind) {
  Register({.name = "cpu", .type = "cpu"});
  EXPECT_EQ(Chosen("cpu:0"), "cpu:0");
}

}  // namespace
}  // namespace sw::client
