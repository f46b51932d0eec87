// The C++ wrapper of the public interface.

#include <gtest/gtest.h>

#include <array>
#include <stridewise/stridewise.hpp>

#include "tests/abi/expect_error.h"

namespace stridewise {
namespace {

using Integers = std::vector<int64_t>;
using Floats = std::vector<float>;

View Matrix() { return FromHost(GetDevice("local-sync"), {2, 3}, Floats{1, 2, 3, 4, 5, 6}); }

template <typename T>
void ExpectRoundTrip(sw_dtype dtype, T first, T second) {
  const View view = FromHost(nullptr, {2}, std::array{first, second});
  EXPECT_EQ(internal::Describe(view).dtype, dtype);
  EXPECT_EQ(ToHost<T>(view), (std::vector{first, second}));
}

TEST(Wrapper, TheElementTypeGivesTheDType) {
  ExpectRoundTrip(SW_BOOL, true, false);
  ExpectRoundTrip<int8_t>(SW_INT8, -1, 2);
  ExpectRoundTrip<uint16_t>(SW_UINT16, 65535, 2);
  ExpectRoundTrip(SW_INT64, -1LL, 2LL);
  ExpectRoundTrip(SW_FLOAT64, 0.1, 2.0);
  ExpectRoundTrip<std::complex<float>>(SW_COMPLEX64, {1, 2}, {3, 4});
  EXPECT_TRUE(ToHost<float>(FromHost(nullptr, {0, 3}, Floats())).empty());
}

TEST(Wrapper, EachArgumentTakesItsKindOfSlot) {
  const View x = Matrix();
  const List list = MakeList(nullptr, true, -1, 1U, 0.5F, std::complex(1.0, 2.0), "text",
                             std::string("text"), DType{SW_INT8}, Integers{1}, x, x.get());
  int64_t index = 0;
  for (const sw_kind expected :
       {SW_KIND_NULL, SW_KIND_BOOL, SW_KIND_INT64, SW_KIND_UINT64, SW_KIND_FLOAT64, SW_KIND_COMPLEX,
        SW_KIND_STRING, SW_KIND_STRING, SW_KIND_DTYPE, SW_KIND_LIST, SW_KIND_VIEW, SW_KIND_VIEW}) {
    sw_kind kind = -1;
    Check(sw_list_kind(list, index++, &kind));
    EXPECT_EQ(kind, expected) << "slot " << index - 1;
  }
  EXPECT_EQ(Shape(Op("reshape", x, Integers{3, -1})), (Integers{3, 2}));
  EXPECT_EQ(Shape(Op("concat", std::vector{x, x})), (Integers{4, 3}));
  EXPECT_EQ(ToHost<int64_t>(Op("astype", x, DType{SW_INT64})), (Integers{1, 2, 3, 4, 5, 6}));
}

TEST(Wrapper, FailuresAreThrown) {
  ExpectError(SW_NOT_FOUND, "abacus", [] { GetDevice("abacus"); });
  ExpectError(SW_NOT_FOUND, "summ", [] { Op("summ", Matrix()); });
  ExpectError(SW_WRONG_TYPE, "float32, not int32", [] { ToHost<int32_t>(Matrix()); });
  EXPECT_THROW(FromHost(nullptr, {3}, Floats{1, 2}), Error);
  EXPECT_THROW(MakeKernel("def broken(:"), Error);
}

TEST(Wrapper, AFusedFunctionReturnsSeveralResultsAndOwnsItsBody) {
  const auto traces = std::make_shared<int>(0);
  Function extremes = Fuse("extremes", [traces](const sw_list* arguments) {
    ++*traces;
    return std::vector{Op("min", ViewAt(arguments, 0)), Op("max", ViewAt(arguments, 0))};
  });
  Call(extremes, Matrix());
  const List results = Call(extremes, Matrix());
  EXPECT_EQ(ToHost<float>(ViewAt(results, 0)), Floats{1});
  EXPECT_EQ(ToHost<float>(ViewAt(results, 1)), Floats{6});
  EXPECT_EQ(*traces, 1);

  Function copy = Function::Retain(extremes);
  extremes = {};
  EXPECT_EQ(traces.use_count(), 2);
  Check(sw_op_find("sum", copy.out()));
  EXPECT_EQ(traces.use_count(), 1);
}

TEST(Wrapper, WhatABodyThrowsReachesTheCaller) {
  const Function own = Fuse("own", [](const sw_list*) -> View { throw std::logic_error("mine"); });
  ExpectError(SW_INVALID_ARGUMENT, "mine", [&] { Call(own, Matrix()); });
  const Function ours = Fuse("ours", [](const sw_list* arguments) { return ViewAt(arguments, 5); });
  ExpectError(SW_OUT_OF_RANGE, "5", [&] { Call(ours, Matrix()); });
}

}  // namespace
}  // namespace stridewise
