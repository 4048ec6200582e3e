#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace reelflow::media {

// `rgb_frame` is [height, width, 3]. The file appears whole or not at all.
void write_png(const std::filesystem::path& path, int64_t width, int64_t height,
               std::span<const uint8_t> rgb_frame);

}  // namespace reelflow::media
