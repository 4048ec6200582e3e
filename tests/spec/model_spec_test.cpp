#include "spec/model_spec.h"

#include <gtest/gtest.h>

#include "support/user_error.h"

namespace reelflow::spec {
namespace {

const Geometry kWan = {.stride = {4, 8, 8}, .patch = {1, 2, 2}, .channels = 16, .longest_axis = 1024};

TEST(Geometry, CountsTokensAsWanDoes) {
  EXPECT_EQ(kWan.tokens_of({81, 480, 832}), (Extent{21, 30, 52}));
  EXPECT_EQ(kWan.tokens_of({81, 720, 1280}).volume(), 75'600);
  EXPECT_EQ(kWan.tokens_of({1, 480, 832}).volume(), 1'560);
}

TEST(Geometry, RefusesAShapeAndOffersTheNearest) {
  EXPECT_NO_THROW(kWan.check_frames(81, "frames"));
  EXPECT_THAT([] { kWan.check_frames(80, "frames"); }, refused_with("try 77"));
  EXPECT_THAT([] { kWan.check_frames(-3, "frames"); }, refused_with("try 1"));
  EXPECT_THAT([] { kWan.check_frames(4097, "frames"); }, refused_with("try 4093"));
  EXPECT_THAT([] { kWan.check_sides(1920, 1080, "size"); }, refused_with("try 1920x1088"));
}

}  // namespace
}  // namespace reelflow::spec
