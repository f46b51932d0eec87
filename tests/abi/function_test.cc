// Ops by name, introspection and fused functions.

#include <array>
#include <functional>

#include "stridewise/trace.h"
#include "tests/abi/support.h"

namespace sw::test {
namespace {

using Body = std::function<Owned<sw_list>(const sw_list* arguments)>;

// For a body that returns views.
Owned<sw_function> Fuse(const Body& body) {
  const auto call = [](void* data, const sw_list* arguments, sw_list* results) -> sw_status* {
    try {
      const Owned<sw_list> views = (*static_cast<Body*>(data))(arguments);
      for (int64_t i = 0; i < client::SizeOf(views); ++i) {
        Check(sw_list_set_object(results, SW_APPEND, ViewAt(views, i)));
      }
      return nullptr;
    } catch (const client::Failure& failure) {
      return sw_status_create(failure.code(), failure.what());
    }
  };
  Owned<sw_function> function;
  Check(sw_function_fuse(
      "test", call, new Body(body), [](void* data) { delete static_cast<Body*>(data); },
      function.out()));
  return function;
}

Owned<sw_list> Call(sw_function* function, const sw_list* arguments,
                    const sw_list* destinations = nullptr) {
  Owned<sw_list> results = ListOf();
  Check(sw_function_call(function, nullptr, arguments, destinations, results));
  return results;
}

TEST(Ops, TakeNoBoolForANumber) {
  const Owned<sw_view> x = Upload(nullptr, Counting(4), {2, 2});
  const auto refuses = [](const char* op, const sw_list* arguments, const std::string& name) {
    return Fails(sw_op_call(op, nullptr, arguments, nullptr, ListOf()), SW_WRONG_TYPE, name);
  };
  EXPECT_TRUE(refuses("var", ListOf(x, 1, true), "'correction' must be a real number"));
  EXPECT_TRUE(refuses("std", ListOf(x, 1, false), "'correction'"));
  EXPECT_TRUE(refuses("sum", ListOf(x, true), "'axis'"));
  EXPECT_TRUE(refuses("sum", ListOf(x, ListOf(true)), "'axis'"));
  EXPECT_TRUE(refuses("sort", ListOf(x, true), "'axis'"));
  EXPECT_TRUE(refuses("pad", ListOf(x, ListOf(ListOf(true, 1))), "'pad_width'"));
  EXPECT_TRUE(refuses("tril", ListOf(x, true), "'k'"));
  EXPECT_TRUE(refuses("arange", ListOf(0, 5, true), "'step'"));
  EXPECT_TRUE(refuses("repeat", ListOf(x, true), "repeats"));
  EXPECT_TRUE(refuses("random_integers", ListOf(2, 1, 0, true), "'high'"));
  EXPECT_TRUE(refuses("random_integers", ListOf(2, 1, 0, 9, true), "'offset'"));
  EXPECT_TRUE(refuses("random_normal", ListOf(2, true), "'seed'"));
  // An operand stands for an array, which may hold bools.
  EXPECT_EQ(Download(CallOp("multiply", ListOf(x, true))), Counting(4));
}

TEST(Ops, DescribeThemselves) {
  Owned<sw_function> sum;
  Check(sw_op_find("sum", sum.out()));
  sw_function_info info{.struct_size = sizeof info};
  Check(sw_function_describe(sum, &info));
  EXPECT_STREQ(info.name, "sum");
  std::string signature;
  sw_parameter_info parameter{.struct_size = sizeof parameter};
  for (int32_t i = 0; i < info.parameter_count; ++i) {
    Check(sw_function_parameter(sum, i, &parameter));
    signature += std::string(parameter.name) + "=" +
                 (parameter.default_value == nullptr ? "" : parameter.default_value) + " ";
  }
  EXPECT_EQ(signature, "x= axis=None dtype=None keepdims=False ");
  EXPECT_TRUE(Fails(sw_function_parameter(sum, 4, &parameter), SW_OUT_OF_RANGE, "parameter 4"));
  Check(sw_function_parameter(sum, 2, &parameter));
  EXPECT_EQ(parameter.flags, 0);
  Check(sw_function_parameter(sum, 3, &parameter));
  EXPECT_EQ(parameter.flags, SW_PARAMETER_FLAG_KEYWORD_ONLY);
  EXPECT_EQ(info.flags, 0);
}

TEST(Ops, SomeRefuseDestinations) {
  const Owned<sw_view> x = Upload(nullptr, {1, 2});
  const Owned<sw_view> out = Upload(nullptr, {3, 4});
  const auto expect_refusal = [&](const char* name, const sw_list* arguments) {
    Owned<sw_function> op;
    Check(sw_op_find(name, op.out()));
    sw_function_info info{.struct_size = sizeof info};
    Check(sw_function_describe(op, &info));
    EXPECT_EQ(info.flags, SW_FUNCTION_FLAG_NO_DESTINATIONS) << name;
    EXPECT_TRUE(Fails(sw_function_call(op, nullptr, arguments, ListOf(out), nullptr),
                      SW_INVALID_ARGUMENT, "takes no destination"))
        << name;
  };
  const Owned<sw_list> indices = ListOf(x);
  Check(sw_op_call("argsort", nullptr, indices, nullptr, indices));
  expect_refusal("empty", ListOf(2));
  expect_refusal("empty_like", ListOf(x));
  expect_refusal("index_put", ListOf(x, indices, 5));
  expect_refusal("index_add", ListOf(x, ViewAt(indices, 0), 5));
  EXPECT_EQ(Download(x), (Floats{1, 2}));
  EXPECT_EQ(Download(out), (Floats{3, 4}));
}

TEST(Ops, BadArgumentsAreNamedAndChangeNothing) {
  const Owned<sw_view> x = Upload(nullptr, Counting(6), {2, 3});
  const Owned<sw_list> results = ListOf(42);
  const auto call = [&](const char* name, const sw_list* arguments, const sw_list* out = nullptr) {
    return sw_op_call(name, nullptr, arguments, out, results);
  };
  EXPECT_TRUE(Fails(call("add", ListOf(x)), SW_WRONG_TYPE, "add: argument 'x2' is missing"));
  EXPECT_TRUE(Fails(call("abs", ListOf(x, x)), SW_WRONG_TYPE, "at most 1"));
  EXPECT_TRUE(Fails(call("sum", ListOf(x, 1.5)), SW_WRONG_TYPE, "'axis' must be an integer"));
  EXPECT_TRUE(Fails(call("sum", ListOf(x, 2)), SW_OUT_OF_RANGE, "axis 2"));
  EXPECT_TRUE(Fails(call("sum", ListOf(x, ListOf(0, -2))), SW_INVALID_ARGUMENT, "twice"));
  EXPECT_TRUE(Fails(call("add", ListOf(x, Upload(nullptr, {1, 2})), ListOf(x)), SW_INVALID_ARGUMENT,
                    "(2, 3) and (2,)"));
  EXPECT_TRUE(Fails(call("sum", ListOf(x), ListOf(x)), SW_INVALID_ARGUMENT, "destination"));
  EXPECT_TRUE(Fails(call("abs", ListOf(x), ListOf(1)), SW_WRONG_TYPE, "not a view"));
  EXPECT_EQ(Download(x), Counting(6));
  int64_t kept = 0;
  Check(sw_list_get_int64(results, 0, &kept));
  EXPECT_EQ(kept, 42);
}

TEST(Ops, OneListMayServeForArgumentsAndResults) {
  const Owned<sw_list> list = ListOf(Upload(nullptr, {1, 2}), 3);
  Check(sw_op_call("multiply", nullptr, list, nullptr, list));
  EXPECT_EQ(client::SizeOf(list), 1);
  EXPECT_EQ(Download(ViewAt(list, 0)), (Floats{3, 6}));
}

// On the small mock this also splits dispatches and spills constants.
TEST(Ops, ApplyToViewsWithoutLists) {
  const auto find = [](const char* name) {
    Owned<sw_function> op;
    Check(sw_op_find(name, op.out()));
    return op;
  };
  const Owned<sw_view> x = Upload(nullptr, {1, 2, 3});
  const std::array<sw_view*, 3> arguments = {x, x, nullptr};
  Owned<sw_view> sum;
  Check(sw_op_apply(find("add"), nullptr, 2, arguments.data(), nullptr, sum.out()));
  EXPECT_EQ(Download(sum), (Floats{2, 4, 6}));
  Check(sw_op_apply(find("multiply"), nullptr, 2, arguments.data(), sum, nullptr));
  EXPECT_EQ(Download(sum), (Floats{1, 4, 9}));
  Owned<sw_view> total;
  Check(sw_op_apply(find("sum"), nullptr, 2, &arguments[1], nullptr, total.out()));
  EXPECT_EQ(Download(total), Floats{6});

  const auto apply = [&](const char* name, int32_t count, sw_view* const* views) {
    return sw_op_apply(find(name), nullptr, count, views, nullptr, nullptr);
  };
  EXPECT_TRUE(Fails(apply("add", 1, arguments.data()), SW_WRONG_TYPE, "'x2' is missing"));
  EXPECT_TRUE(Fails(apply("add", 3, arguments.data()), SW_WRONG_TYPE, "at most 2"));
  EXPECT_TRUE(Fails(apply("sum", 2, arguments.data()), SW_WRONG_TYPE, "'axis' must be"));
  EXPECT_TRUE(Fails(apply("unique_all", 1, arguments.data()), SW_WRONG_TYPE, "gives one array"));
  EXPECT_TRUE(Fails(apply("add", 2, nullptr), SW_INVALID_ARGUMENT, "'arguments' is null"));
  EXPECT_TRUE(Fails(apply("add", -1, arguments.data()), SW_INVALID_ARGUMENT, "-1 arguments"));
}

TEST_P(DriverTest, ManyInputsAndWorkgroupsFitAnyDevice) {
  constexpr int kInputs = 40;
  constexpr size_t kCount = 10'001;
  const Owned<sw_function> weigh = Fuse([](const sw_list* arguments) {
    Owned<sw_view> total = ViewAt(arguments, 0);
    for (int i = 1; i < kInputs; ++i) {
      total = CallOp("add", ListOf(total, CallOp("multiply", ListOf(ViewAt(arguments, i), i))));
    }
    return ListOf(total, CallOp("max", ListOf(total)));
  });
  const Owned<sw_list> arguments = ListOf();
  for (int i = 0; i < kInputs; ++i) {
    Check(sw_list_set_object(arguments, SW_APPEND, Upload(device, Counting(kCount))));
  }
  Floats expected = Counting(kCount);
  for (float& value : expected) value *= 781;  // 1 + (1 + ... + 39)
  const Owned<sw_list> results = Call(weigh, arguments);
  EXPECT_TRUE(Download(ViewAt(results, 0)) == expected);
  EXPECT_EQ(Download(ViewAt(results, 1)), Floats{expected.back()});
}

TEST_P(DriverTest, DestinationsAreWrittenAfterAllReads) {
  const Owned<sw_function> pass = Fuse(
      [](const sw_list* arguments) { return ListOf(ViewAt(arguments, 0), ViewAt(arguments, 1)); });
  const Owned<sw_function> swap_within = Fuse([&](const sw_list* arguments) {
    return Call(pass, arguments, ListOf(ViewAt(arguments, 1), ViewAt(arguments, 0)));
  });
  const Owned<sw_view> a = Upload(device, {1, 2});
  const Owned<sw_view> b = Upload(device, {3, 4});
  EXPECT_EQ(ViewAt(Call(pass, ListOf(a, b), ListOf(b, a)), 0).get(), b.get());
  EXPECT_EQ(Download(a), (Floats{3, 4}));
  EXPECT_EQ(Download(b), (Floats{1, 2}));
  Call(swap_within, ListOf(a, b));
  EXPECT_EQ(Download(a), (Floats{1, 2}));
  EXPECT_EQ(Download(b), (Floats{3, 4}));
}

TEST(Fused, FloatsAreRunTimeValuesAndIntegersAreNot) {
  int traces = 0;
  const Owned<sw_function> scale = Fuse([&](const sw_list* arguments) {
    ++traces;
    return ListOf(CallOp("multiply", arguments));
  });
  const Owned<sw_view> x = Upload(nullptr, {1, 2});
  EXPECT_EQ(Download(ViewAt(Call(scale, ListOf(x, 0.5)), 0)), (Floats{0.5, 1}));
  EXPECT_EQ(Download(ViewAt(Call(scale, ListOf(x, 4.0)), 0)), (Floats{4, 8}));
  EXPECT_EQ(traces, 1);
  EXPECT_EQ(Download(ViewAt(Call(scale, ListOf(x, 2)), 0)), (Floats{2, 4}));
  EXPECT_EQ(Download(ViewAt(Call(scale, ListOf(x, 3)), 0)), (Floats{3, 6}));
  EXPECT_EQ(traces, 3);
}

TEST(Fused, TheBodyMayAddArguments) {
  const Owned<sw_view> x = Upload(nullptr, {1, 2});
  const Owned<sw_view> weights = Upload(nullptr, {10, 20});
  int traces = 0;
  const Owned<sw_function> affine = Fuse([&](const sw_list* arguments) {
    ++traces;
    const double half = 0.5;
    Owned<sw_view> bias;
    Owned<sw_view> factor;
    Check(sw_trace_add_floats(1, &half, bias.out()));
    Check(sw_trace_add_view(weights, factor.out()));
    return ListOf(
        CallOp("add", ListOf(CallOp("multiply", ListOf(ViewAt(arguments, 0), factor)), bias)));
  });
  EXPECT_EQ(Download(ViewAt(Call(affine, ListOf(x)), 0)), (Floats{10.5, 40.5}));
  EXPECT_EQ(Download(ViewAt(Call(affine, ListOf(x, 2.0, x)), 0)), (Floats{3, 6}));
  EXPECT_EQ(traces, 1);
  Owned<sw_view> placeholder;
  EXPECT_TRUE(Fails(sw_trace_add_view(x, placeholder.out()), SW_INVALID_STATE, "not tracing"));
}

TEST(Fused, APausedTraceRunsCallsAtOnce) {
  const Owned<sw_view> x = Upload(nullptr, {1, 2});
  Floats seen;
  const Owned<sw_function> peek = Fuse([&](const sw_list* /*arguments*/) {
    Check(sw_trace_set_paused(1));
    seen = Download(CallOp("negative", ListOf(x)));
    Check(sw_trace_set_paused(0));
    EXPECT_EQ(Describe(CallOp("negative", ListOf(x))).buffer, nullptr);
    return ListOf();
  });
  Call(peek, ListOf());
  EXPECT_EQ(seen, (Floats{-1, -2}));
}

TEST(Fused, PlaceholdersHaveNoValues) {
  Owned<sw_view> escaped;
  const Owned<sw_function> peek = Fuse([&](const sw_list* arguments) {
    escaped = ViewAt(arguments, 0);
    Download(escaped);
    return ListOf();
  });
  const Owned<sw_list> arguments = ListOf(Upload(nullptr, {1}));
  EXPECT_TRUE(Fails(sw_function_call(peek, nullptr, arguments, nullptr, nullptr), SW_INVALID_STATE,
                    "test: cannot read an array while tracing"));
  EXPECT_EQ(Describe(escaped).buffer, nullptr);
  EXPECT_TRUE(Fails(sw_op_call("abs", nullptr, ListOf(escaped), nullptr, nullptr), SW_INVALID_STATE,
                    "placeholder"));
}

TEST(Fused, WhatAMaskChoosesHasAnUnknownExtentAndCanBeWrittenBack) {
  const Owned<sw_function> scale_positive = Fuse([](const sw_list* arguments) {
    const Owned<sw_view> x = ViewAt(arguments, 0);
    const Owned<sw_list> mask = ListOf(CallOp("greater", ListOf(x, 0)));
    const Owned<sw_view> chosen = CallOp("index", ListOf(x, mask));
    EXPECT_EQ(Describe(chosen).shape[0], SW_UNKNOWN_EXTENT);
    EXPECT_TRUE(Fails(sw_op_call("sort", nullptr, ListOf(chosen), nullptr, nullptr),
                      SW_INVALID_STATE, "depends on the values"));
    CallOp("index_put", ListOf(x, mask, CallOp("multiply", ListOf(chosen, 10))));
    return ListOf();
  });
  const Owned<sw_view> x = Upload(nullptr, {1, -2, 3});
  Call(scale_positive, ListOf(x));
  EXPECT_EQ(Download(x), (Floats{10, -2, 30}));
}

TEST(Fused, EndlessRecursionIsAnError) {
  Owned<sw_function> again;
  again = Fuse([&](const sw_list* arguments) { return Call(again, arguments); });
  EXPECT_TRUE(Fails(sw_function_call(again, nullptr, nullptr, nullptr, nullptr),
                    SW_INVALID_ARGUMENT, "nesting exceeds"));
}

}  // namespace
}  // namespace sw::test
