// Statuses, handles, lists, buffers and views, and what they make of bad input.

#include <array>
#include <climits>

#include "tests/abi/support.h"

namespace sw::test {
namespace {

void SW_CALL Count(void* counter) { ++*static_cast<int*>(counter); }

TEST(Handles, NullAndWrongKindsAreNamed) {
  const Owned<sw_list> list = ListOf();
  auto* not_a_view = reinterpret_cast<sw_view*>(list.get());
  sw_view* out = not_a_view;
  EXPECT_TRUE(
      Fails(sw_view_slice(nullptr, 0, 0, 1, 1, &out), SW_INVALID_ARGUMENT, "'view' is null"));
  EXPECT_EQ(out, nullptr);
  EXPECT_TRUE(
      Fails(sw_view_slice(not_a_view, 0, 0, 1, 1, &out), SW_WRONG_TYPE, "a list, not a view"));
  EXPECT_TRUE(Fails(sw_list_create(nullptr), SW_INVALID_ARGUMENT, "null"));
  std::array<uint64_t, 8> junk{};
  EXPECT_TRUE(
      Fails(sw_list_set_object(list, SW_APPEND, junk.data()), SW_WRONG_TYPE, "not a Stride"));
  EXPECT_EQ(client::SizeOf(list), 0);
  int logged = 0;
  sw_set_log_callback([](void* count, sw_log_level, const char*) { ++*static_cast<int*>(count); },
                      &logged);
  sw_release(junk.data());
  sw_set_log_callback(nullptr, nullptr);
  EXPECT_EQ(logged, IsValidating() ? 1 : 0);
  EXPECT_EQ(sw_kind_of(nullptr), SW_KIND_NULL);
  EXPECT_EQ(sw_kind_of(list), SW_KIND_LIST);
}

TEST(Names, UnknownOnesAreNamed) {
  Owned<sw_device> device;
  EXPECT_TRUE(
      Fails(sw_device_get("metal", device.out()), SW_NOT_FOUND, "'metal'; the drivers are"));
  EXPECT_TRUE(Fails(sw_device_get("../lib/x", device.out()), SW_NOT_FOUND, "unknown driver"));
  EXPECT_TRUE(Fails(sw_device_get("local-sync:1", device.out()), SW_NOT_FOUND, "has 1"));
  EXPECT_TRUE(Fails(sw_device_get("local-sync:x", device.out()), SW_INVALID_ARGUMENT, "index"));
  EXPECT_TRUE(
      Fails(sw_op_call("plus", nullptr, nullptr, nullptr, nullptr), SW_NOT_FOUND, "'plus'"));
  sw_dtype dtype = 0;
  EXPECT_TRUE(Fails(sw_dtype_parse("long", &dtype), SW_WRONG_TYPE, "'long'"));
  const char* name = nullptr;
  EXPECT_TRUE(Fails(sw_dtype_name(SW_DTYPE(2, 24), &name), SW_WRONG_TYPE, "24 bits"));
  EXPECT_TRUE(Fails(sw_configure("colour", "red"), SW_NOT_FOUND, "'colour'"));
  EXPECT_TRUE(Fails(sw_setting_get("colour", &name), SW_NOT_FOUND, "'colour'"));
}

TEST(Settings, ChooseTheDefaultDevice) {
  Check(sw_configure("device", "local-sync"));
  Owned<sw_device> device;
  Check(sw_device_get(nullptr, device.out()));
  Check(sw_configure("device", nullptr));
  EXPECT_EQ(device.get(), GetDevice("local-sync:0").get());
}

TEST(Structs, OlderAndNewerSizesWork) {
  const Owned<sw_view> view = Upload(nullptr, {1, 2});
  sw_view_info older{.struct_size = offsetof(sw_view_info, rank), .rank = -7};
  Check(sw_view_describe(view, &older));
  EXPECT_EQ(older.dtype, sw_dtype{SW_FLOAT32});
  EXPECT_EQ(older.rank, -7);
  struct {
    sw_view_info info{.struct_size = sizeof(sw_view_info) + sizeof(uint64_t)};
    uint64_t future = 9;
  } newer;
  Check(sw_view_describe(view, &newer.info));
  EXPECT_EQ(newer.info.rank, 1);
  EXPECT_EQ(newer.future, 0U);
  sw_view_info unset{};
  EXPECT_TRUE(Fails(sw_view_describe(view, &unset), SW_INVALID_ARGUMENT, "struct_size"));
}

TEST(Lists, FindValuesByNameButNotNamesAmongValues) {
  const Owned<sw_list> list = stridewise::MakeList(nullptr, "b", "a", 1, "b", 2, "b", 3, "c");
  int64_t index = 0;
  Check(sw_list_find(list, "b", &index));
  EXPECT_EQ(index, 5);
  EXPECT_TRUE(Fails(sw_list_find(list, "c", &index), SW_NOT_FOUND, "no value named 'c'"));
  EXPECT_TRUE(Fails(sw_list_find(list, nullptr, &index), SW_INVALID_ARGUMENT, "'name'"));
}

TEST(Lists, NeverReinterpret) {
  const Owned<sw_list> list = ListOf(7);
  double real = 1;
  EXPECT_TRUE(Fails(sw_list_get_float64(list, 0, &real), SW_WRONG_TYPE, "an int64, not a float64"));
  int64_t value = 0;
  EXPECT_TRUE(Fails(sw_list_get_int64(list, 1, &value), SW_OUT_OF_RANGE, "index 1"));
  EXPECT_TRUE(Fails(sw_list_set_int64(list, -1, 0), SW_OUT_OF_RANGE, "index -1"));
  void* handle = nullptr;
  EXPECT_TRUE(Fails(sw_list_get_object(list, 0, SW_KIND_INT64, static_cast<void*>(&handle)),
                    SW_WRONG_TYPE, "no kind of handle"));
  EXPECT_TRUE(Fails(sw_list_resize(list, INT64_MAX), SW_OUT_OF_MEMORY, "memory"));
  Check(sw_list_get_int64(list, 0, &value));
  EXPECT_EQ(value, 7);
}

TEST(Lists, CannotHoldThemselves) {
  const Owned<sw_list> inner = ListOf();
  const Owned<sw_list> outer = ListOf(ListOf(inner));
  EXPECT_TRUE(Fails(sw_list_set_object(inner, SW_APPEND, inner), SW_INVALID_ARGUMENT, "itself"));
  EXPECT_TRUE(Fails(sw_list_set_object(inner, SW_APPEND, outer), SW_INVALID_ARGUMENT, "itself"));
  Check(sw_list_resize(outer, 0));
  Check(sw_list_set_object(inner, SW_APPEND, outer));
}

TEST(Lists, ADeepNestIsReleasedWhole) {
  int deleted = 0;
  Owned<sw_buffer> buffer;
  Check(sw_buffer_wrap(nullptr, &deleted, sizeof deleted, 0, Count, &deleted, buffer.out()));
  Owned<sw_list> nest = ListOf(buffer);
  buffer = {};
  for (int depth = 0; depth < 500'000; ++depth) nest = ListOf(nest);
  EXPECT_EQ(deleted, 0);
  nest = {};
  EXPECT_EQ(deleted, 1);
}

TEST(Buffers, WrappedMemoryIsSharedAndDeletedOnceAfterItsLastView) {
  Floats memory = {1, 2, 3};
  int deleted = 0;
  Owned<sw_buffer> buffer;
  EXPECT_TRUE(Fails(sw_buffer_wrap(nullptr, nullptr, 12, 0, Count, &deleted, buffer.out()),
                    SW_INVALID_ARGUMENT, "null"));
  Check(sw_buffer_wrap(nullptr, memory.data(), 12, 0, Count, &deleted, buffer.out()));
  Owned<sw_view> view;
  Check(sw_view_create(buffer, SW_FLOAT32, 1, Shape{2}.data(), Shape{-2}.data(), 8, 0, view.out()));
  buffer = {};
  CallOp("add", ListOf(view, 10), nullptr, view);
  EXPECT_EQ(memory, (Floats{11, 2, 13}));
  EXPECT_EQ(deleted, 0);
  view = {};
  EXPECT_EQ(deleted, 1);
}

TEST(Buffers, ReadOnlyOnesRefuseEveryWrite) {
  Floats memory = {1, 2};
  Owned<sw_buffer> buffer;
  Check(
      sw_buffer_wrap(nullptr, memory.data(), 8, SW_FLAG_READ_ONLY, nullptr, nullptr, buffer.out()));
  Owned<sw_view> view;
  Check(sw_view_create(buffer, SW_FLOAT32, 1, Shape{2}.data(), nullptr, 0, 0, view.out()));
  void* data = nullptr;
  for (sw_status* status :
       {sw_buffer_write(buffer, 0, "x", 1), sw_buffer_fill(nullptr, buffer, 0, 1, "x", 1),
        sw_buffer_copy(nullptr, buffer, 0, buffer, 4, 4),
        sw_buffer_map(buffer, 0, 4, SW_ACCESS_WRITE, &data),
        sw_op_call("copy", nullptr, ListOf(0), ListOf(view), nullptr)}) {
    EXPECT_TRUE(Fails(status, SW_READ_ONLY, "read-only"));
  }
  EXPECT_EQ(memory, (Floats{1, 2}));
}

TEST(Views, AreCheckedAgainstTheirBuffer) {
  Owned<sw_buffer> buffer;
  Check(sw_buffer_allocate(nullptr, 24, buffer.out()));
  const auto create = [&](const Shape& shape, const Shape& strides, uint64_t offset) {
    Owned<sw_view> view;
    return sw_view_create(buffer, SW_FLOAT32, static_cast<int32_t>(shape.size()), shape.data(),
                          strides.empty() ? nullptr : strides.data(), offset, 0, view.out());
  };
  Check(create({2, 3}, {}, 0));
  Check(create({1, 6}, {INT64_MIN, -1}, 20));
  Check(create({0, 9}, {INT64_MAX, INT64_MAX}, 24));
  EXPECT_TRUE(Fails(create({2, 3}, {}, 1), SW_OUT_OF_RANGE, "outside its buffer of 24 bytes"));
  EXPECT_TRUE(Fails(create({2}, {-1}, 3), SW_OUT_OF_RANGE, "outside"));
  EXPECT_TRUE(Fails(create({1}, {}, UINT64_MAX - 1), SW_OUT_OF_RANGE, "outside"));
  EXPECT_TRUE(Fails(create({2}, {INT64_MIN}, 0), SW_INVALID_ARGUMENT, "overflows"));
  EXPECT_TRUE(Fails(create({5}, {int64_t{1} << 62}, 0), SW_INVALID_ARGUMENT, "overflows"));
  EXPECT_TRUE(Fails(create({1 << 30, 1 << 30, 4}, {0, 0, 0}, 0), SW_INVALID_ARGUMENT, "overflows"));
  EXPECT_TRUE(Fails(create({-1}, {}, 0), SW_INVALID_ARGUMENT, "negative"));
  EXPECT_TRUE(Fails(create(Shape(33, 1), {}, 0), SW_INVALID_ARGUMENT, "rank 33"));
}

TEST_P(DriverTest, ViewsShareMemory) {
  const Owned<sw_view> matrix = Upload(device, Counting(6), {2, 3});
  Owned<sw_view> transposed;
  Owned<sw_view> reversed;
  Owned<sw_view> reshaped;
  Owned<sw_view> repeated;
  Check(sw_view_transpose(matrix, 2, nullptr, transposed.out()));
  Check(sw_view_slice(transposed, 0, INT64_MAX, INT64_MIN, -2, reversed.out()));
  EXPECT_EQ(Download(reversed), (Floats{2, 5, 0, 3}));
  EXPECT_TRUE(Fails(sw_view_reshape(reversed, 1, Shape{-1}.data(), reshaped.out()),
                    SW_INVALID_ARGUMENT, "needs a copy"));
  Check(sw_view_reshape(reversed, 3, Shape{2, 1, -1}.data(), reshaped.out()));
  Check(sw_view_broadcast(reshaped, 3, Shape{2, 2, 2}.data(), repeated.out()));
  CallOp("multiply", ListOf(matrix, 2), nullptr, matrix);
  EXPECT_EQ(Download(repeated), (Floats{4, 10, 4, 10, 0, 6, 0, 6}));
  EXPECT_TRUE(Fails(sw_op_call("copy", nullptr, ListOf(0), ListOf(repeated), nullptr),
                    SW_INVALID_ARGUMENT, "overlaps itself"));
}

TEST_P(DriverTest, BytesAreFilledCopiedAndMappedExactly) {
  Owned<sw_buffer> buffer;
  Check(sw_buffer_allocate(device, 13, buffer.out()));
  Check(sw_buffer_write(buffer, 0, "abcdefghijklm", 13));
  Check(sw_buffer_fill(nullptr, buffer, 3, 4, "XY", 2));
  Check(sw_buffer_copy(nullptr, buffer, 0, buffer, 2, 7));
  void* data = nullptr;
  Check(sw_buffer_map(buffer, 11, 2, SW_ACCESS_WRITE, &data));
  static_cast<char*>(data)[1] = '!';
  Check(sw_buffer_unmap(buffer, data));
  EXPECT_TRUE(Fails(sw_buffer_unmap(buffer, data), SW_INVALID_ARGUMENT, "no mapping"));
  EXPECT_TRUE(Fails(sw_buffer_write(buffer, 12, "no", 2), SW_OUT_OF_RANGE, "13 bytes"));
  EXPECT_TRUE(
      Fails(sw_buffer_fill(nullptr, buffer, 2, UINT64_MAX, "x", 1), SW_OUT_OF_RANGE, "past"));
  std::string text(13, ' ');
  Check(sw_buffer_read(buffer, 0, text.data(), 13));
  EXPECT_EQ(text, "ababcXYXYjkl!");
}

TEST_P(DriverTest, LargeTransfersGoInPieces) {
  const Floats values = Counting(9'000'001);
  Owned<sw_view> there;
  Check(sw_view_to_device(Upload(GetDevice("small"), values), device, there.out()));
  EXPECT_TRUE(Download(there) == values);
}

}  // namespace
}  // namespace sw::test
