// Loops and choices, on the host and within a fused function.

#include "tests/abi/support.h"

namespace sw::test {
namespace {

// The callbacks count their calls in the user data.
template <Owned<sw_list> (*kBody)(const sw_list*, int*)>
sw_status* SW_CALL Callback(void* data, const sw_list* arguments, sw_list* results) {
  try {
    ++*static_cast<int*>(data);
    const Owned<sw_list> views = kBody(arguments, static_cast<int*>(data));
    for (int64_t i = 0; i < client::SizeOf(views); ++i) {
      Check(sw_list_set_object(results, SW_APPEND, ViewAt(views, i)));
    }
    return nullptr;
  } catch (const client::Failure& failure) {
    return sw_status_create(failure.code(), failure.what());
  }
}

Owned<sw_list> IsAboveOne(const sw_list* state, int* /*calls*/) {
  return ListOf(CallOp("greater", ListOf(ViewAt(state, 0), 1)));
}

Owned<sw_list> Halve(const sw_list* operands, int* /*calls*/) {
  return ListOf(CallOp("divide", ListOf(ViewAt(operands, 0), 2)));
}

Owned<sw_list> TripleAndAddOne(const sw_list* operands, int* /*calls*/) {
  return ListOf(CallOp("add", ListOf(CallOp("multiply", ListOf(ViewAt(operands, 0), 3)), 1)));
}

// The state is a number of the Collatz sequence, and the steps so far, which it counts in place.
Owned<sw_list> CollatzStep(const sw_list* state, int* calls) {
  const Owned<sw_view> x = ViewAt(state, 0);
  const Owned<sw_view> steps = ViewAt(state, 1);
  const Owned<sw_list> next = ListOf();
  Check(sw_cond(nullptr, Callback<TripleAndAddOne>, Callback<Halve>, calls,
                ListOf(CallOp("remainder", ListOf(x, 2)), x), next));
  return ListOf(ViewAt(next, 0), CallOp("add", ListOf(steps, 1), nullptr, steps));
}

Owned<sw_list> Collatz(const sw_list* state, int* calls) {
  Owned<sw_list> results = ListOf();
  Check(sw_while_loop(nullptr, Callback<IsAboveOne>, Callback<CollatzStep>, calls, state, results));
  return results;
}

Owned<sw_list> AddCounter(const sw_list* arguments, int* /*calls*/) {
  return ListOf(CallOp("add", ListOf(ViewAt(arguments, 1), ViewAt(arguments, 0))));
}

// Adds the numbers from -2 up to the second argument to the first.
Owned<sw_list> AddRange(const sw_list* arguments, int* calls) {
  const Owned<sw_list> sums = ListOf();
  Check(sw_fori_loop(nullptr, ListOf(-2, ViewAt(arguments, 1)), Callback<AddCounter>, calls,
                     ListOf(0), sums));
  const Owned<sw_list> cast = ListOf(ViewAt(sums, 0));
  Check(sw_list_set_dtype(cast, SW_APPEND, SW_FLOAT32));
  return ListOf(CallOp("add", ListOf(ViewAt(arguments, 0), CallOp("astype", cast))));
}

Owned<sw_list> Sum(const sw_list* arguments, int* /*calls*/) {
  return ListOf(CallOp("sum", ListOf(ViewAt(arguments, 1))));
}

Owned<sw_list> Shrink(const sw_list* state, int* calls) {
  Check(sw_fori_loop(nullptr, ListOf(0, 2), Callback<Sum>, calls, state, nullptr));
  return ListOf();
}

Owned<sw_function> Fused(sw_function_body body, int* calls) {
  Owned<sw_function> function;
  Check(sw_function_fuse("test", body, calls, nullptr, function.out()));
  return function;
}

class Control : public DriverTest {};

TEST_P(Control, NestedLoopsRunOnTheHostAndFused) {
  int calls = 0;
  const Owned<sw_function> fused = Fused(Callback<Collatz>, &calls);
  const Owned<sw_list> results = ListOf();
  for (const auto& [start, expected] : {std::pair(1.0F, 0.0F), {6.0F, 8.0F}, {27.0F, 111.0F}}) {
    const Owned<sw_view> steps = Upload(device, {0});
    Check(
        sw_function_call(fused, nullptr, ListOf(Upload(device, {start}), steps), nullptr, results));
    EXPECT_EQ(Download(ViewAt(results, 0)), Floats{1});
    EXPECT_EQ(Download(steps), Floats{expected});
  }
  EXPECT_EQ(calls, 5);

  calls = 0;
  const Owned<sw_view> steps = Upload(device, {0});
  EXPECT_EQ(Download(ViewAt(Collatz(ListOf(Upload(device, {6}), steps), &calls), 0)), Floats{1});
  EXPECT_EQ(Download(steps), Floats{8});
  EXPECT_EQ(calls, 9 + 8 + 8);
}

TEST_P(Control, ABoundMayBeAnArray) {
  int calls = 0;
  const Owned<sw_view> x = Upload(device, {0.5});
  const Owned<sw_list> index = ListOf(Upload(device, {0, 0, 0, 0, 0, 1}));
  const Owned<sw_list> arguments = ListOf(x, CallOp("argmax", index));
  EXPECT_EQ(Download(ViewAt(AddRange(arguments, &calls), 0)), Floats{7.5});
  const Owned<sw_list> results = ListOf();
  Check(sw_function_call(Fused(Callback<AddRange>, &calls), nullptr, arguments, nullptr, results));
  EXPECT_EQ(Download(ViewAt(results, 0)), Floats{7.5});
}

INSTANTIATE_TEST_SUITE_P(, Control, testing::Values("local-sync", "vulkan"), NameOfDriver);

TEST(ControlErrors, NameTheirCauseAndLeaveTheResults) {
  int calls = 0;
  const Owned<sw_list> state = ListOf(Upload(nullptr, {1, 2}));
  const Owned<sw_list> results = ListOf(42);
  const auto loop = [&](const sw_list* bounds, sw_function_body body) {
    return sw_fori_loop(nullptr, bounds, body, &calls, state, results);
  };
  const std::string words = "array 0, the body is given float32 of shape (2,), but it returns";
  EXPECT_TRUE(Fails(loop(ListOf(0, 2), Callback<Sum>), SW_INVALID_ARGUMENT, words));
  EXPECT_TRUE(
      Fails(sw_function_call(Fused(Callback<Shrink>, &calls), nullptr, state, nullptr, results),
            SW_INVALID_ARGUMENT, words));
  EXPECT_TRUE(Fails(loop(ListOf(0, 2.5), Callback<Sum>), SW_WRONG_TYPE, "must be an integer"));
  EXPECT_TRUE(Fails(loop(ListOf(2), Callback<Sum>), SW_INVALID_ARGUMENT, "a start and a stop"));
  EXPECT_TRUE(Fails(loop(ListOf(0, 2), nullptr), SW_INVALID_ARGUMENT, "'body' is null"));
  EXPECT_TRUE(Fails(sw_cond(nullptr, Callback<Halve>, Callback<Halve>, &calls, state, results),
                    SW_INVALID_ARGUMENT, "one element"));
  EXPECT_TRUE(Fails(
      sw_while_loop(nullptr, Callback<Halve>, Callback<Halve>, &calls, ListOf(state), results),
      SW_WRONG_TYPE, "not a list"));
  int64_t kept = 0;
  Check(sw_list_get_int64(results, 0, &kept));
  EXPECT_EQ(kept, 42);
}

}  // namespace
}  // namespace sw::test
