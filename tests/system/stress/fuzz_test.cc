// Runs the fuzzers' targets without libFuzzer: on their seeds, and on damaged copies of those.

#include "tests/system/fuzz/targets.h"
#include "tests/system/stress/support.h"

namespace stridewise::test {
namespace {

TEST(Fuzzers, TakeTheirSeedsAndSurviveDamagedOnes) {
  for (const fuzz::Target& target : fuzz::AllTargets()) {
    SCOPED_TRACE(target.name);
    const std::vector<std::string> seeds = target.seeds();
    for (const std::string& seed : seeds) EXPECT_TRUE(target.run(seed)) << seed;
    Random random(0);
    int refused = 0;
    for (int64_t round = Scaled(1000); round > 0; --round) {
      std::string input = random.Among(seeds);
      do {
        random.Among(input) =
            random.OneIn(2) ? random.Among(input) : static_cast<char>(random.Between(0, 255));
      } while (random.OneIn(2));
      if (random.OneIn(10)) input.resize(random.Between(0, std::ssize(input)));
      if (!target.run(input)) ++refused;
    }
    EXPECT_GT(refused, 0);
  }
}

}  // namespace
}  // namespace stridewise::test
