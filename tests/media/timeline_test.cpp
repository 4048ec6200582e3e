#include "media/timeline.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <cmath>

namespace reelflow::media {
namespace {

TEST(Timeline, AtItsOwnRateAClipFillsEachFrameOnceEvenWithRoundedTimestamps) {
  EXPECT_TRUE(rc::check([] {
    const double fps = *rc::gen::element(8.0, 16.0, 24000.0 / 1001, 25.0, 60.0);
    const int64_t frames = *rc::gen::inRange(1, 300);
    const double start = *rc::gen::inRange(-1000, 100000) / 7.0;
    const auto to_milliseconds = [](double time) { return std::round(time * 1000) / 1000; };
    Timeline timeline(1 / fps, false);
    for (int64_t frame = 0; frame < frames; ++frame) {
      timeline.add_frame(to_milliseconds(start + static_cast<double>(frame) / fps), to_milliseconds(1 / fps));
      RC_ASSERT(timeline.slots_before_newest(fps) == frame);
    }
    RC_ASSERT(frames_filled(timeline.frames(), timeline.seconds(), fps) == frames);
  }));
}

TEST(Timeline, NeverRunsBackwardsWhateverTheTimestamps) {
  EXPECT_TRUE(rc::check([](const std::vector<int16_t>& ticks, bool may_jump) {
    Timeline timeline(0.04, may_jump);
    int64_t slots = 0;
    for (const int16_t tick : ticks) {
      timeline.add_frame(tick % 5 == 0 ? std::nullopt : std::optional(tick / 1000.0), 0);
      RC_ASSERT(timeline.slots_before_newest(16) >= slots);
      RC_ASSERT(timeline.seconds() > 0.0);
      slots = timeline.slots_before_newest(16);
    }
  }));
}

TEST(Timeline, AFrameWithoutATimestampFollowsTheOneBefore) {
  Timeline timeline(0.25, false);
  timeline.add_frame(std::nullopt, 0);
  timeline.add_frame(7.0, 0);
  timeline.add_frame(7.5, 0);
  timeline.add_frame(std::nullopt, 0);
  EXPECT_EQ(timeline.seconds(), 0.25 + 3 * 0.5);
}

TEST(Timeline, ALongGapIsAHeldFrameButInABroadcastASplice) {
  for (const bool may_jump : {false, true}) {
    Timeline timeline(1, may_jump);
    for (const double timestamp : {0.0, 1.0, 100.0, 101.0, 5.0, 6.0}) timeline.add_frame(timestamp, 1);
    EXPECT_EQ(timeline.seconds(), may_jump ? 6 : 104);
  }
}

}  // namespace
}  // namespace reelflow::media
