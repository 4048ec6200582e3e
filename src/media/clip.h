#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace reelflow::media {

// What the first frame shows.
struct Picture {
  int64_t width = 0;  // As displayed: upright, with square pixels.
  int64_t height = 0;
  std::string codec;
  std::string pixel_format;
  int orientation = 1;  // As EXIF numbers them.
  double pixel_aspect = 1;
  bool hdr = false;
};

// How long a clip is, counted from its stream and never taken from a header. A still has one frame.
struct Footage {
  int64_t frames = 0;
  double seconds = 0;
  std::string later_damage;  // What stopped the count, beyond the frames that were asked for.
};

// The start of a clip, at a size and a rate.
struct Window {
  int64_t width = 0;
  int64_t height = 0;
  double fps = 0;
  int64_t most_frames = 0;
};

struct Excerpt {
  Footage footage;
  // RGB [frames, height, width, 3]: as many frames as the footage fills, up to the most asked for, and at
  // least one.
  std::vector<uint8_t> pixels;
};

// Reads a clip or still once, on the caller's thread, in memory that does not grow with its length.
// Anything wrong with its content throws BadMedia.
class Clip {
 public:
  explicit Clip(const std::filesystem::path& path);
  ~Clip();

  const Picture& picture() const;
  Excerpt read(const Window& window) &&;
  Footage measure() &&;

 private:
  class Reader;
  std::unique_ptr<Reader> reader_;
};

// Changes when the FFmpeg in use does, and with it what can be read.
std::string ffmpeg_build();

}  // namespace reelflow::media
