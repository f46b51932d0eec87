// DLPack tensors that only a C producer can make.

#include <dlpack/dlpack.h>

#include "tests/abi/support.h"

namespace sw::test {
namespace {

// A 2 x 2 tensor that starts one element into its memory, and counts its deletions.
struct Producer {
  Floats memory = {0, 1, 2, 3, 4};
  Shape shape = {2, 2};
  int deleted = 0;
  DLManagedTensorVersioned managed = {
      .version = {DLPACK_MAJOR_VERSION, 0},
      .manager_ctx = &deleted,
      .deleter = [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
      .dl_tensor = {.data = memory.data(),
                    .device = {kDLCPU, 0},
                    .ndim = 2,
                    .dtype = {kDLFloat, 32, 1},
                    .shape = shape.data(),
                    .byte_offset = sizeof(float)}};

  Owned<sw_view> Import(sw_device* device = nullptr, uint32_t flags = 0) {
    Owned<sw_view> view;
    Check(sw_dlpack_import(&managed, device, flags, view.out()));
    return view;
  }
};

TEST(Dlpack, AnImportSharesMemoryUntilItsLastExportIsDeleted) {
  Producer producer;
  Owned<sw_view> view = producer.Import();
  producer.memory[4] = 9;
  EXPECT_EQ(Download(view), (Floats{1, 2, 3, 9}));
  DLManagedTensor* exported = nullptr;
  Check(sw_dlpack_export_legacy(view, nullptr, SW_DLPACK_COPY_NEVER, &exported));
  view = {};
  EXPECT_EQ(exported->dl_tensor.data, &producer.memory[1]);
  EXPECT_EQ(exported->dl_tensor.byte_offset, 0U);
  EXPECT_EQ(exported->dl_tensor.strides[0], 2);
  Check(sw_dlpack_import_legacy(exported, nullptr, 0, view.out()));
  EXPECT_EQ(producer.deleted, 0);
  view = {};
  EXPECT_EQ(producer.deleted, 1);
}

TEST(Dlpack, OddButValidTensorsImport) {
  Producer empty;
  empty.shape[0] = 0;
  empty.managed.dl_tensor.data = nullptr;
  EXPECT_EQ(Download(CallOp("sum", ListOf(empty.Import(), 0))), (Floats{0, 0}));
  EXPECT_EQ(empty.deleted, 1);

  Producer scalar;
  scalar.managed.dl_tensor.ndim = 0;
  scalar.managed.dl_tensor.shape = nullptr;
  scalar.managed.deleter = nullptr;
  EXPECT_EQ(Download(scalar.Import()), Floats{1});
}

TEST(Dlpack, ARefusedTensorStaysTheCallers) {
  const auto refuses = [](void (*spoil)(DLManagedTensorVersioned&), sw_code code,
                          const char* words) {
    Producer producer;
    spoil(producer.managed);
    Owned<sw_view> view;
    EXPECT_TRUE(Fails(sw_dlpack_import(&producer.managed, nullptr, 0, view.out()), code, words));
    EXPECT_EQ(producer.deleted, 0);
  };
  refuses([](auto& t) { t.version.major = 2; }, SW_UNSUPPORTED, "version 2.0");
  refuses([](auto& t) { t.dl_tensor.device.device_type = kDLMetal; }, SW_UNSUPPORTED, "type 8");
  refuses([](auto& t) { t.dl_tensor.dtype.lanes = 4; }, SW_WRONG_TYPE, "4 lanes");
  refuses([](auto& t) { t.dl_tensor.dtype.bits = 24; }, SW_WRONG_TYPE, "24 bits");
  refuses([](auto& t) { t.dl_tensor.ndim = -1; }, SW_INVALID_ARGUMENT, "rank -1");
  refuses([](auto& t) { t.dl_tensor.shape = nullptr; }, SW_INVALID_ARGUMENT, "shape is null");
  refuses([](auto& t) { t.dl_tensor.shape[0] = INT64_MAX; }, SW_INVALID_ARGUMENT, "overflows");
  refuses([](auto& t) { t.dl_tensor.data = nullptr; }, SW_INVALID_ARGUMENT, "data is null");
  refuses([](auto& t) { t.dl_tensor.byte_offset = UINT64_MAX; }, SW_INVALID_ARGUMENT, "overflow");
}

TEST(Dlpack, ReadOnlyStaysSo) {
  Producer producer;
  producer.managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  const Owned<sw_view> view = producer.Import();
  DLManagedTensorVersioned* exported = nullptr;
  Check(sw_dlpack_export(view, nullptr, 0, &exported));
  EXPECT_EQ(exported->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
  exported->deleter(exported);
  DLManagedTensor* legacy = nullptr;
  EXPECT_TRUE(Fails(sw_dlpack_export_legacy(view, nullptr, SW_DLPACK_COPY_NEVER, &legacy),
                    SW_UNSUPPORTED, "read-only"));
}

TEST_P(DriverTest, DlpackCopiesBothWays) {
  Producer producer;
  const Owned<sw_view> view = producer.Import(device, SW_DLPACK_COPY_ALWAYS);
  EXPECT_EQ(producer.deleted, 1);
  producer.memory.assign(5, -1);
  const sw_dlpack_device host = {kDLCPU, 0};
  DLManagedTensorVersioned* exported = nullptr;
  Check(sw_dlpack_export(view, &host, SW_DLPACK_COPY_ALWAYS, &exported));
  const auto* data = static_cast<float*>(exported->dl_tensor.data);
  EXPECT_EQ(Floats(data, data + 4), (Floats{1, 2, 3, 4}));
  EXPECT_EQ(exported->flags, DLPACK_FLAG_BITMASK_IS_COPIED);
  exported->deleter(exported);
}

}  // namespace
}  // namespace sw::test
