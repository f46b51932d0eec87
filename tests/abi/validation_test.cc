// Plants bugs with handles and memory through the C interface, and sees validation report them.

#include <gtest/gtest.h>

#include <cstdlib>
#include <vector>

#include "tests/abi/mock_driver.h"
#include "tools/cli/client.h"

namespace sw::test {
namespace {

using client::Check;
using client::Owned;
using Messages = std::vector<std::string>;

// As a binding does: it looks up the ops first, and its user then configures.
class Validated : public testing::Environment {
  void SetUp() override {
    Owned<sw_list> names;
    Owned<sw_function> op;
    Check(sw_op_names(names.out()));
    Check(sw_op_find("add", op.out()));
    Check(sw_configure("validate", "1"));
    MockDriver::Register("mock");
  }
};
const testing::Environment* const kEnvironment = testing::AddGlobalTestEnvironment(new Validated);

std::string Outcome(sw_status* status) {
  std::string text = std::to_string(sw_status_code(status)) + " " + sw_status_message(status);
  sw_status_release(status);
  return text;
}

sw_view* NewView(sw_device* device = nullptr, int64_t count = 3) {
  sw_view* view = nullptr;
  Check(sw_view_allocate(device, SW_FLOAT32, 1, &count, &view));
  return view;
}

sw_buffer* BufferOf(const sw_view* view) {
  sw_view_info info{sizeof info};
  Check(sw_view_describe(view, &info));
  return info.buffer;
}

class LogTest : public testing::Test {
 protected:
  void SetUp() override {
    const auto keep = [](void* log, sw_log_level, const char* message) {
      static_cast<Messages*>(log)->emplace_back(message);
    };
    sw_set_log_callback(keep, &log_);
  }
  void TearDown() override {
    sw_set_log_callback(nullptr, nullptr);
    EXPECT_EQ(log_, Messages());
  }
  Messages TakeLog() { return std::exchange(log_, {}); }

 private:
  Messages log_;
};

TEST_F(LogTest, TheSettingIsFixedByTheFirstHandle) {
  sw_release(NewView());
  Check(sw_configure("validate", "1"));
  Check(sw_configure("validate", "on"));
  EXPECT_TRUE(
      Outcome(sw_configure("validate", "0")).starts_with("10 the setting 'validate' is fixed"));
  EXPECT_EQ(Outcome(sw_configure("validate", "maybe")),
            R"(1 the setting 'validate' is "0" or "1", not "maybe")");
}

TEST_F(LogTest, UseAfterRelease) {
  sw_view* view = NewView();
  sw_buffer* buffer = BufferOf(view);
  sw_release(view);
  for (int i = 0; i < 100; ++i) sw_release(NewView());
  sw_view_info info{sizeof info};
  EXPECT_EQ(Outcome(sw_view_describe(view, &info)),
            "16 use after release: 'view' is a view that sw_view_allocate made");
  EXPECT_EQ(Outcome(sw_buffer_write(buffer, 0, "x", 1)),
            "16 use after release: 'buffer' is a buffer that sw_view_allocate made");
  sw_retain(view);
  EXPECT_EQ(TakeLog(), Messages{"validation: sw_retain: use after release of a view that "
                                "sw_view_allocate made"});
}

TEST_F(LogTest, DoubleReleaseLeavesOthersReferencesAlone) {
  const Messages twice = {
      "validation: sw_release: double release of a view that sw_view_allocate made"};
  Owned<sw_list> list;
  Check(sw_list_create(list.out()));
  sw_view* view = NewView();
  Check(sw_list_set_object(list, SW_APPEND, view));
  sw_release(view);
  sw_release(view);
  EXPECT_EQ(TakeLog(), twice);

  Check(sw_list_get_object(list, 0, SW_KIND_VIEW, static_cast<void*>(&view)));
  Check(sw_list_resize(list, 0));
  sw_retain(BufferOf(view));
  sw_release(BufferOf(view));
  sw_release(BufferOf(view));
  EXPECT_EQ(TakeLog(), Messages{"validation: sw_release: release of a borrowed handle, a buffer "
                                "that sw_view_allocate made"});
  Check(sw_buffer_write(BufferOf(view), 0, "x", 1));
  sw_release(view);
  sw_release(view);
  EXPECT_EQ(TakeLog(), twice);
}

TEST_F(LogTest, ADeviceOutlivesItsReferencesAndABodyBorrowsItsLists) {
  sw_device* device = nullptr;
  Check(sw_device_get("local-task", &device));
  sw_release(device);
  sw_release(NewView(device));
  const auto body = [](void*, const sw_list* arguments, sw_list* results) {
    sw_release(const_cast<sw_list*>(arguments));
    return sw_list_resize(results, client::SizeOf(arguments));
  };
  Owned<sw_function> function;
  Check(sw_function_fuse("f", body, nullptr, nullptr, function.out()));
  Check(sw_function_call(function, nullptr, nullptr, nullptr, nullptr));
  EXPECT_EQ(TakeLog().size(), 1U);
  sw_release(device);
  EXPECT_EQ(TakeLog().size(), 1U);
}

TEST_F(LogTest, AStatusIsReleasedOnce) {
  sw_status* status = sw_status_create(SW_TIMEOUT, "late");
  sw_status_release(status);
  EXPECT_EQ(sw_status_code(status), SW_VALIDATION_FAILED);
  sw_status_release(status);
  EXPECT_EQ(TakeLog(), (Messages{"validation: use after release of a status",
                                 "validation: double release of a status"}));
}

[[noreturn]] void LeakAndExit() {
  NewView();
  sw_buffer* buffer = nullptr;
  Check(sw_buffer_allocate(nullptr, 10, &buffer));
  sw_status_create(SW_TIMEOUT, "late");
  std::exit(0);
}

TEST(LeakDeathTest, EachIsNamedAtExit) {
  EXPECT_EXIT(LeakAndExit(), testing::ExitedWithCode(0),
              "^stridewise: validation: leak: a view of float32 with shape \\(3,\\) on "
              "local-task:0, which sw_view_allocate made\n"
              "[^\n]* a buffer of 10 bytes on local-task:0, which sw_buffer_allocate made\n"
              "[^\n]* the status \"late\", which a call made\n$");
}

// Destroyed late, since it is made before main.
Owned<sw_buffer> static_buffer;

[[noreturn]] void ReleaseLateAndExit() {
  static sw_view* view = NewView();
  std::atexit([] { sw_release(view); });
  Check(sw_buffer_allocate(nullptr, 10, static_buffer.out()));
  std::exit(0);
}

TEST(LeakDeathTest, NeitherALateReleaseNorAnInheritedHandleIsOne) {
  sw_view* inherited = NewView();
  EXPECT_EXIT(ReleaseLateAndExit(), testing::ExitedWithCode(0), "^$");
  sw_release(inherited);
}

// The host cannot address the mock's memory, so there copies do the work.
class GuardTest : public LogTest, public testing::WithParamInterface<const char*> {
 protected:
  GuardTest() {
    Check(sw_device_get(GetParam(), device.out()));
    Check(sw_queue_get_default(device, queue.out()));
    const auto poke = [](void* const* arguments, int64_t, int64_t) {
      static_cast<float*>(arguments[0])[*static_cast<const int32_t*>(arguments[1])] = 1;
    };
    const sw_native_kernel_source source = {
        .struct_size = sizeof source, .function = poke, .signature = "float32* x, int32 i"};
    Check(sw_kernel_create_native(&source, poke_.out()));
  }

  void Poke(sw_view* view, int64_t index) {
    Owned<sw_list> arguments;
    Check(sw_list_create(arguments.out()));
    Check(sw_list_set_object(arguments, SW_APPEND, view));
    Check(sw_list_set_int64(arguments, SW_APPEND, index));
    const int64_t grid = 1;
    Check(sw_kernel_dispatch(poke_, nullptr, arguments, 1, &grid, nullptr));
  }

  // Unlike NewView, an op takes memory for its own queue.
  Owned<sw_view> Empty(int64_t count) {
    Owned<sw_list> list;
    Check(sw_list_create(list.out()));
    Check(sw_list_set_int64(list, SW_APPEND, count));
    Check(sw_list_set_dtype(list, SW_APPEND, SW_FLOAT32));
    Check(sw_op_call("empty", queue, list, nullptr, list));
    Owned<sw_view> view;
    Check(sw_list_get_object(list, 0, SW_KIND_VIEW, static_cast<void*>(view.out())));
    return view;
  }

  static bool IsPoisoned(sw_view* view, size_t count) {
    std::vector<uint32_t> bits(count);
    Check(sw_view_read(view, bits.data(), count * sizeof(float)));
    return bits == std::vector<uint32_t>(count, UINT32_MAX);
  }

  static std::string Damage(int size, int byte) {
    return "a buffer of " + std::to_string(size) + " bytes on " + GetParam() +
           ":0 has been written past its end, at byte " + std::to_string(byte);
  }

  Owned<sw_device> device;
  Owned<sw_queue> queue;

 private:
  Owned<sw_function> poke_;
};

TEST_P(GuardTest, FreshAndRecycledMemoryIsPoisoned) {
  for (const int64_t count : {1, 1, 4096, 4096, 30'001, 30'001}) {
    sw_view* view = NewView(device, count);
    EXPECT_TRUE(IsPoisoned(view, count));
    Poke(view, count - 1);
    sw_release(view);
    const Owned<sw_view> empty = Empty(count);
    EXPECT_TRUE(IsPoisoned(empty, count));
    Poke(empty, 0);
  }
  Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
}

TEST_P(GuardTest, AWaitReportsAnOverrunOnce) {
  const Owned<sw_view> view = Empty(64);
  Poke(view, 64);
  EXPECT_EQ(Outcome(sw_queue_synchronize(queue, SW_WAIT_FOREVER)), "16 " + Damage(256, 256));
  Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
}

TEST_P(GuardTest, AReleaseReportsAnOverrun) {
  Owned<sw_view> view = Empty(3);
  Poke(view, 5);
  EXPECT_TRUE(IsPoisoned(view, 3));
  view = {};
  EXPECT_EQ(TakeLog(), Messages{"validation: " + Damage(12, 20)});
}

TEST_P(GuardTest, NothingWaitsForAQueueThatIsHeld) {
  Check(sw_device_trim(device));
  Owned<sw_semaphore> go;
  Check(sw_semaphore_create(0, go.out()));
  Check(sw_queue_wait(queue, go, 1));
  Poke(Empty(3), 3);
  const Owned<sw_view> reused = Empty(4);
  Poke(Empty(5), 5);
  sw_view* other = NewView(device);
  EXPECT_TRUE(IsPoisoned(other, 3));
  sw_release(other);
  EXPECT_TRUE(IsPoisoned(Empty(5000), 5000));
  Check(sw_semaphore_signal(go, 1));
  Check(sw_device_synchronize(device, SW_WAIT_FOREVER));
  EXPECT_TRUE(IsPoisoned(reused, 4));
  EXPECT_EQ(TakeLog(),
            (Messages{"validation: " + Damage(12, 12), "validation: " + Damage(20, 20)}));
}

TEST_P(GuardTest, GuardsCountAgainstNoBudget) {
  Check(sw_device_trim(device));
  Check(sw_device_set_memory_budget(device, 4096));
  const Owned<sw_view> view = Empty(1024);
  EXPECT_EQ(client::Query(device, "bytes_in_use"), 4096);
  Check(sw_device_set_memory_budget(device, 0));
}

INSTANTIATE_TEST_SUITE_P(Drivers, GuardTest, testing::Values("local-task", "mock"));

}  // namespace
}  // namespace sw::test
