#include "data/draw.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

namespace reelflow::data {
namespace {

TEST(Draw, EachEpochHasEverySampleOnce) {
  EXPECT_TRUE(rc::check([](int64_t seed, uint32_t epoch) {
    const int64_t size = *rc::gen::inRange(1, 200);
    std::vector<int64_t> samples = draw(seed, epoch * size, size, size);
    std::ranges::sort(samples);
    for (int64_t sample = 0; sample < size; ++sample) RC_ASSERT(samples[sample] == sample);
  }));
}

TEST(Draw, TheOrderIsTheSameHoweverItIsCutIntoBatches) {
  EXPECT_TRUE(rc::check([](int64_t seed, uint16_t cursor, uint8_t first, uint8_t second) {
    const int64_t size = *rc::gen::inRange(1, 50);
    std::vector<int64_t> pieces = draw(seed, cursor, first, size);
    for (const int64_t sample : draw(seed, cursor + first, second, size)) pieces.push_back(sample);
    RC_ASSERT(pieces == draw(seed, cursor, first + second, size));
  }));
}

TEST(Draw, EachEpochAndSeedHasItsOwnOrder) {
  EXPECT_NE(draw(0, 0, 50, 50), draw(0, 50, 50, 50));
  EXPECT_NE(draw(0, 0, 50, 50), draw(1, 0, 50, 50));
}

}  // namespace
}  // namespace reelflow::data
