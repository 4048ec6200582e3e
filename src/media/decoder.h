#pragma once

#include <cstdint>

#include "media/demuxer.h"

namespace reelflow::media {

// A stream's frames in the order shown. Damage throws BadMedia rather than being concealed.
class Decoder {
 public:
  explicit Decoder(Demuxer& demuxer);

  // Null at the end.
  Frame next();
  // Whether each packet so far has given one frame, so that counting packets would count frames.
  bool has_frame_for_each_packet() const;
  // Leaves the remaining packets in the demuxer; next() still gives the frames under way.
  void stop_reading() { reading_ = false; }

 private:
  Demuxer& demuxer_;
  Codec codec_;
  bool reading_ = true;
  int64_t frames_under_way_ = 0;
};

}  // namespace reelflow::media
