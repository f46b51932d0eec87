#include "tests/system/stress/model.h"

namespace stridewise::test {
namespace {

TEST_P(EachDriver, RandomCallsAgreeWithTheModel) {
  const Device other = GetDevice(GetParam() == std::string("local-sync") ? "mock" : "local-sync");
  const int64_t in_use = Query(device, "bytes_in_use");
  for (int64_t run = 0; run < Scaled(is_quick() ? 40 : 1); ++run) {
    Model model(device, other, run);
    int step = 0;
    try {
      for (; step < 500; ++step) model.Step();
      model.Finish();
    } catch (const std::exception& error) {
      FAIL() << "run " << run << ", step " << step << ", " << model.last_action() << ": "
             << error.what();
    }
    ASSERT_EQ(Query(device, "bytes_in_use"), in_use) << "after run " << run;
  }
}

}  // namespace
}  // namespace stridewise::test
