#include "media/timeline.h"

#include <algorithm>
#include <cmath>

namespace reelflow::media {
namespace {

// A frame takes over this share of a gap early. Just under a half, so that rounded timestamps cannot
// decide the ties that common pairs of rates give, such as 24 and 16.
constexpr double kEarly = 0.45;
constexpr double kLongestStepBack = 0.5;
constexpr double kLongestGapInBroadcast = 10;
constexpr double kMostSlots = 1e15;

int64_t slots_before(double time, double gap, double fps) {
  return static_cast<int64_t>(
      std::clamp(std::ceil(time * fps - kEarly * std::min(gap * fps, 1.0)), 0.0, kMostSlots));
}

}  // namespace

double Timeline::place(std::optional<double> timestamp, double expected) {
  if (!timestamp) return expected;
  const double step = origin_ ? *timestamp - *origin_ - newest_ : 0;
  const bool spliced = step < -kLongestStepBack || (may_jump_ && step > kLongestGapInBroadcast);
  if (!origin_ || spliced) origin_ = *timestamp - expected;
  return *timestamp - *origin_;
}

void Timeline::add_frame(std::optional<double> timestamp, double duration) {
  const double time = std::max(place(timestamp, end_), newest_);
  if (time > newest_) gap_ = time - newest_;
  newest_ = time;
  end_ = time + (duration > 0 ? duration : gap_);
  ++frames_;
}

void Timeline::add_packet(std::optional<double> timestamp, double duration) {
  double time = timestamp && origin_ ? *timestamp - *origin_ : end_;
  if (may_jump_ && std::abs(time - end_) > kLongestGapInBroadcast) time = end_;
  end_ = std::max(end_, time + (duration > 0 ? duration : gap_));
  ++frames_;
}

int64_t Timeline::slots_before_newest(double fps) const { return slots_before(newest_, gap_, fps); }

int64_t frames_filled(int64_t source_frames, double seconds, double fps) {
  return slots_before(seconds, seconds / static_cast<double>(source_frames), fps);
}

}  // namespace reelflow::media
