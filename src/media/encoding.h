#pragma once

#include <cstdint>
#include <span>

#include "media/ffmpeg.h"

// What the writers of videos and of pictures share.
namespace reelflow::media {

// Not opened yet. An encoder that this FFmpeg lacks is a UserError.
Codec new_encoder(const char* name, int64_t width, int64_t height, AVPixelFormat format);

// A view of RGB bytes [height, width, 3].
Frame rgb_frame_of(std::span<const uint8_t> pixels, int64_t width, int64_t height);

}  // namespace reelflow::media
