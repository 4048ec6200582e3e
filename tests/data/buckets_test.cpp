#include "data/buckets.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

namespace reelflow::data {
namespace {

using recipe::Size;

const spec::Geometry kWan{.stride = {4, 8, 8}, .patch = {1, 2, 2}, .longest_axis = 1024};
constexpr Size k480p{832, 480};

TEST(Buckets, CommonSizesGetTheSizeThatTheModelWasTrainedAt) {
  for (const Size size : {k480p, {854, 480}, {1280, 720}, {1920, 1080}, {3840, 2160}}) {
    EXPECT_EQ(bucket_for(size, k480p, kWan), k480p) << size.width;
    EXPECT_EQ(bucket_for({size.height, size.width}, k480p, kWan), (Size{480, 832})) << size.width;
  }
  EXPECT_EQ(bucket_for({1080, 1080}, k480p, kWan), (Size{624, 624}));
}

TEST(Buckets, APictureThatTheModelTakesKeepsItsSize) {
  EXPECT_TRUE(rc::check([] {
    const Size picture{16 * *rc::gen::inRange<int64_t>(1, 53), 16 * *rc::gen::inRange<int64_t>(1, 31)};
    RC_ASSERT(bucket_for(picture, k480p, kWan) == picture);
  }));
}

TEST(Buckets, NoPictureIsEnlargedOrLargerThanAskedAndEachKeepsItsAspect) {
  EXPECT_TRUE(rc::check([] {
    const auto side = rc::gen::resize(100, rc::gen::inRange<int64_t>(16, 5000));
    const auto cells = rc::gen::inRange<int64_t>(1, 80);
    const Size picture{*side, *side};
    const Size largest{16 * *cells, 16 * *cells};
    const auto [width, height] = bucket_for(picture, largest, kWan).value();
    RC_ASSERT(width % 16 + height % 16 == 0);
    RC_ASSERT(width <= picture.width && height <= picture.height);
    RC_ASSERT(width * height <= largest.width * largest.height);
    // What is cropped is under one multiple of 16, unless the other side can shrink no further.
    const int64_t overhang = std::abs(width * picture.height - height * picture.width);
    RC_ASSERT(overhang <= 16 * std::max(picture.width, picture.height) || std::min(width, height) == 16);
  }));
}

TEST(Buckets, APictureSmallerThanATokenHasNone) {
  EXPECT_EQ(bucket_for({15, 1000}, k480p, kWan), std::nullopt);
  EXPECT_EQ(bucket_for({1000, 15}, k480p, kWan), std::nullopt);
}

TEST(Buckets, NoSideIsLongerThanTheModelHasPositionsFor) {
  EXPECT_EQ(bucket_for({100'000, 16}, k480p, kWan), (Size{16 * 1024, 16}));
}

TEST(Lengths, AClipGetsTheLongestThatItFillsAndNeverBecomesAStill) {
  const std::vector<int64_t> allowed = {1, 33, 81};
  EXPECT_EQ(length_for(500, allowed), 81);
  EXPECT_EQ(length_for(81, allowed), 81);
  EXPECT_EQ(length_for(80, allowed), 33);
  EXPECT_EQ(length_for(32, allowed), std::nullopt);
  EXPECT_EQ(length_for(0, allowed), std::nullopt);
}

}  // namespace
}  // namespace reelflow::data
