#pragma once

#include <cstdint>
#include <span>

namespace reelflow::media {

// The Orientation tag of a whole PNG or TIFF file, which FFmpeg before version 8 does not read. 0 if the
// file has none, or is of another format.
int64_t exif_orientation_in(std::span<const uint8_t> file);

}  // namespace reelflow::media
