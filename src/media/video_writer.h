#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace reelflow::media {

// Writes an H.264 mp4 that plays anywhere. The file appears in finish(), and otherwise not at all.
class VideoWriter {
 public:
  // Both sides are even.
  VideoWriter(const std::filesystem::path& path, int64_t width, int64_t height, double fps);
  ~VideoWriter();

  void add(std::span<const uint8_t> rgb_frame);  // [height, width, 3]
  void finish();

 private:
  class Output;
  std::unique_ptr<Output> output_;
};

}  // namespace reelflow::media
