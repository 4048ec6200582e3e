#pragma once

#include <optional>

#include "media/demuxer.h"

namespace reelflow::media {

// How stored pixels are turned for display: these steps, in this order.
struct Orientation {
  bool transpose = false;
  bool mirror = false;  // Left for right.
  bool flip = false;    // Top for bottom.

  // Its number in EXIF, from 1 to 8.
  int exif_number() const;
  bool operator==(const Orientation&) const = default;
};

// From a display matrix or an EXIF tag. Empty for a turn that is not a multiple of 90 degrees.
std::optional<Orientation> orientation_of(const Demuxer& demuxer, const AVFrame& frame);

}  // namespace reelflow::media
