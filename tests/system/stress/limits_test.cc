// Deep lists and long traces, on a small stack. At these sizes, quadratic work would never end.

#include <pthread.h>

#include "tests/system/stress/support.h"

namespace stridewise::test {
namespace {

void OnSmallStack(std::function<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  ASSERT_EQ(pthread_attr_setstacksize(&attributes, 256 << 10), 0);
  const auto run = [](void* function) -> void* {
    EXPECT_NO_THROW((*static_cast<std::function<void()>*>(function))());
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, run, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

std::string RefusalOf(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.code() == SW_INVALID_ARGUMENT ? error.what() : "another code";
  }
  return "no error";
}

// `link` gives, for each step, the list that gets its successor.
void BuildAndReleaseNest(int64_t depth, const std::function<int64_t(int64_t)>& link) {
  bool is_deleted = false;
  List all = MakeList();
  std::vector<List> lists(depth + 1);
  for (List& list : lists) {
    list = MakeList();
    Check(sw_list_set_object(all, SW_APPEND, list));
  }
  for (int64_t step = 0; step < depth; ++step) {
    Check(sw_list_set_object(lists[link(step)], SW_APPEND, lists[link(step) + 1]));
  }
  EXPECT_EQ(CodeOf(sw_list_set_object(lists.back(), SW_APPEND, lists[0])), SW_INVALID_ARGUMENT);
  Buffer buffer;
  const auto mark = [](void* flag) { *static_cast<bool*>(flag) = true; };
  Check(sw_buffer_wrap(nullptr, nullptr, 0, 0, mark, &is_deleted, buffer.out()));
  Check(sw_list_set_object(lists.back(), SW_APPEND, std::exchange(buffer, {})));
  List outermost = lists[0];
  all = {};
  lists.clear();
  EXPECT_FALSE(is_deleted);
  outermost = {};
  EXPECT_TRUE(is_deleted);
}

TEST(Limits, ADeepNestIsBuiltFromEitherEnd) {
  OnSmallStack([] {
    const int64_t depth = Scaled(100'000);
    BuildAndReleaseNest(depth, [](int64_t step) { return step; });
    BuildAndReleaseNest(depth, [&](int64_t step) { return depth - 1 - step; });
  });
}

TEST(Limits, SharedSublistsAreSearchedOnce) {
  OnSmallStack([] {
    const List bottom = MakeList();
    List top = bottom;
    for (int level = 0; level < 5000; ++level) top = MakeList(MakeList(top), MakeList(top));
    EXPECT_EQ(CodeOf(sw_list_set_object(bottom, SW_APPEND, top)), SW_INVALID_ARGUMENT);
    const List holder = MakeList();
    const List outer = MakeList(holder);
    for (int64_t i = Scaled(100'000); i > 0; --i) Check(sw_list_set_object(holder, SW_APPEND, top));
  });
}

TEST(Limits, FusedFunctionsRefuseListsThatAreTooDeepOrTooLarge) {
  OnSmallStack([] {
    const auto nest = [](int levels, bool doubles) {
      List list = MakeList();
      while (--levels > 0) list = doubles ? MakeList(list, list) : MakeList(list);
      return list;
    };
    const Function takes = Fuse("takes", [](const sw_list*) { return 0; });
    Call(takes, nest(64, false));
    for (const bool doubles : {false, true}) {
      const List list = nest(doubles ? 60 : 65, doubles);
      const Function gives = Fuse("gives", [&](const sw_list*) { return List(list); });
      const char* limit = doubles ? "limit of 250000" : "limit of 64";
      EXPECT_PRED_FORMAT2(testing::IsSubstring, limit, RefusalOf([&] { Call(takes, list); }));
      EXPECT_PRED_FORMAT2(testing::IsSubstring, limit, RefusalOf([&] { Call(gives); }));
    }
  });
}

TEST(Limits, AnEndlessTraceIsRefused) {
  const Function endless = Fuse("endless", [](const sw_list* arguments) {
    View x = ViewAt(arguments, 0);
    while (x != nullptr) x = Slice(x, 0, 3);
    return x;
  });
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "limit of 250000 steps",
                      RefusalOf([&] { Call(endless, Counting(nullptr, 3)); }));
}

TEST_P(EachDriver, AChainOfTenThousandOpsFitsASmallStack) {
  OnSmallStack([&] {
    const Function chain = Fuse("chain", [](const sw_list* arguments) {
      View x = ViewAt(arguments, 0);
      for (int step = 0; step < 5000; ++step) x = Op("bitwise_xor", Op("multiply", x, 3), 5);
      return x;
    });
    Ints expected = {0, 1, 2};
    for (int32_t& value : expected) {
      for (int step = 0; step < 5000; ++step) value = static_cast<int32_t>((value * 3U) ^ 5U);
    }
    EXPECT_EQ(ToHost<int32_t>(ViewAt(Call(chain, Counting(device, 3)), 0)), expected);
  });
}

}  // namespace
}  // namespace stridewise::test
