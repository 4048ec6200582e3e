#pragma once

#include <cstdint>
#include <optional>

namespace reelflow::media {

// Puts a stream's frames on a clock that starts at 0 and never runs backwards, whatever their timestamps
// lack. All times are in seconds.
class Timeline {
 public:
  // `usual_gap` stands in until the frames show their own. `may_jump`: the format lets its clock restart
  // anywhere, as a broadcast stream does, so a long gap is a splice and not a held frame.
  Timeline(double usual_gap, bool may_jump) : gap_(usual_gap), may_jump_(may_jump) {}

  // Takes frames in the order shown. A `duration` of 0 is unknown.
  void add_frame(std::optional<double> timestamp, double duration);
  // Takes a later frame that is not decoded, in any order.
  void add_packet(std::optional<double> timestamp, double duration);

  int64_t frames() const { return frames_; }
  double seconds() const { return end_; }
  // How many frames at the rate `fps` show what came before the newest frame. Each shows the frame nearest
  // in time, but a frame that is held long stays until its successor is due.
  int64_t slots_before_newest(double fps) const;

 private:
  // Where a timestamp falls. One that is missing or out of line gives `expected`.
  double place(std::optional<double> timestamp, double expected);

  double gap_;
  bool may_jump_;
  std::optional<double> origin_;  // The timestamp of time 0.
  double newest_ = 0;
  double end_ = 0;
  int64_t frames_ = 0;
};

// How many frames at the rate `fps` a clip fills. At its own rate, a clip keeps every frame.
int64_t frames_filled(int64_t source_frames, double seconds, double fps);

}  // namespace reelflow::media
