// Programs that are exported, inspected and called from C.

#include "tests/abi/support.h"

namespace sw::test {
namespace {

using stridewise::Call;
using stridewise::DType;
using stridewise::Export;
using stridewise::MakeList;
using stridewise::Op;
using stridewise::Sizes;

Owned<sw_list> Spec(const char* name, sw_list* shape) {
  return MakeList(name, DType{SW_FLOAT32}, shape);
}

Owned<sw_list> ListAt(const sw_list* list, int64_t index) {
  Owned<sw_list> inner;
  Check(sw_list_get_object(list, index, SW_KIND_LIST, inner.out()));
  return inner;
}

int64_t IntegerAt(const sw_list* list, int64_t index) {
  int64_t value = 0;
  Check(sw_list_get_int64(list, index, &value));
  return value;
}

// The first half of the rows, times a float and their number; and that number.
Owned<sw_function> ExportHalf(sw_device* device) {
  const Owned<sw_list> parameters =
      MakeList(Spec("x", MakeList("rows", 2)), MakeList("rate", DType{SW_FLOAT64}, nullptr));
  return Export("half", device, parameters, [](const sw_list* arguments) {
    const Owned<sw_view> x = ViewAt(arguments, 0);
    EXPECT_EQ(stridewise::Shape(x), (Shape{SW_UNKNOWN_EXTENT, 2}));
    const Owned<sw_view> count = Op("floor_divide", ViewAt(Sizes(x), 0), 2);
    EXPECT_NE(Describe(count).flags & SW_VIEW_FLAG_SIZE, 0U);
    const Owned<sw_view> half = Op("view.slice", x, 0, 0, count, 1);
    EXPECT_EQ(IntegerAt(Sizes(half), 1), 2);
    const Owned<sw_view> factor = Op("multiply", count, ViewAt(arguments, 1));
    return std::vector{Op("multiply", half, factor), count};
  });
}

TEST(Program, RunsAtAnySize) {
  const Owned<sw_function> half = ExportHalf(nullptr);
  const Owned<sw_list> results = Call(half, Upload(nullptr, Counting(10), {5, 2}), 1.5);
  EXPECT_EQ(Download(ViewAt(results, 0)), (Floats{0, 3, 6, 9}));
  EXPECT_EQ(IntegerAt(results, 1), 2);
  EXPECT_EQ(Download(ViewAt(Call(half, Upload(nullptr, Counting(4), {2, 2}), 7), 0)),
            (Floats{0, 7}));
}

TEST(Program, WritesToDestinations) {
  const Owned<sw_view> target = Upload(nullptr, {9, 9}, {1, 2});
  const Owned<sw_list> arguments = MakeList(Upload(nullptr, Counting(6), {3, 2}), 2.0);
  Check(sw_function_call(ExportHalf(nullptr), nullptr, arguments, MakeList(target), nullptr));
  EXPECT_EQ(Download(target), (Floats{0, 2}));
}

TEST(Program, KeepsItsDTypesOnADeviceWithOtherDefaults) {
  const Owned<sw_function> ones = Export(
      "ones", GetDevice("small"), MakeList(Spec("x", MakeList("n"))), [](const sw_list* arguments) {
        return Op("add", Op("ones", Sizes(ViewAt(arguments, 0))), ViewAt(arguments, 0));
      });
  const Owned<sw_view> result = ViewAt(Call(ones, Upload(nullptr, Counting(3))), 0);
  ASSERT_EQ(Describe(result).dtype, SW_FLOAT32);
  EXPECT_EQ(Download(result), (Floats{1, 2, 3}));
}

TEST(Program, ShowsItsSignature) {
  Owned<sw_list> parameters;
  Owned<sw_list> results;
  Check(sw_program_signature(ExportHalf(nullptr), parameters.out(), results.out()));
  ASSERT_EQ(client::SizeOf(parameters), 2);
  EXPECT_EQ(client::StringAt(ListAt(parameters, 1), 0), "rate");
  EXPECT_EQ(client::StringAt(ListAt(ListAt(parameters, 0), 2), 0), "rows");
  const Owned<sw_list> shape = ListAt(ListAt(results, 0), 2);
  EXPECT_EQ(client::StringAt(shape, 0), "rows // 2");
  EXPECT_EQ(IntegerAt(shape, 1), 2);
  EXPECT_TRUE(
      Fails(sw_program_signature(stridewise::FindOp("add"), parameters.out(), results.out()),
            SW_WRONG_TYPE, "not an exported program"));
}

TEST(Program, RefusesBadSpecsAndResults) {
  const auto refuses = [](const sw_list* parameters, sw_code code, const char* words) {
    const sw_function_body body = [](void*, const sw_list*, sw_list* results) {
      return sw_list_set_string(results, SW_APPEND, "text");
    };
    Owned<sw_function> program;
    return Fails(sw_program_export("f", body, nullptr, nullptr, parameters, program.out()), code,
                 words);
  };
  const Owned<sw_list> x = Spec("x", MakeList("n"));
  EXPECT_TRUE(refuses(MakeList(x, x), SW_INVALID_ARGUMENT, "two parameters are named 'x'"));
  EXPECT_TRUE(refuses(MakeList("x"), SW_WRONG_TYPE, "a spec is a list"));
  EXPECT_TRUE(refuses(MakeList(Spec("x", nullptr)), SW_INVALID_ARGUMENT, "int64 or a float64"));
  EXPECT_TRUE(refuses(MakeList(x), SW_WRONG_TYPE, "result 0 is a string"));
}

TEST(Program, SizesMeanNothingAfterTheExport) {
  Owned<sw_view> size;
  Owned<sw_view> array;
  Export("leak", nullptr, MakeList(Spec("x", MakeList("n"))), [&](const sw_list* arguments) {
    array = ViewAt(arguments, 0);
    size = ViewAt(Sizes(array), 0);
    return array;
  });
  Owned<sw_list> shape;
  EXPECT_TRUE(Fails(sw_view_shape(array, shape.out()), SW_INVALID_STATE, "placeholder"));
  EXPECT_TRUE(Fails(sw_op_call("zeros", nullptr, MakeList(MakeList(size)), nullptr, nullptr),
                    SW_INVALID_STATE, "placeholder"));
}

}  // namespace
}  // namespace sw::test
