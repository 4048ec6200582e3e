#pragma once

#include <filesystem>
#include <string>

#include "media/ffmpeg.h"

namespace reelflow::media {

constexpr int64_t kMostPixels = 8192 * 8192;

// The packets of a file's video stream. It opens that one file, and no other file or address that the
// file may name. Damage throws BadMedia.
class Demuxer {
 public:
  explicit Demuxer(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  AVFormatContext& container() const { return *container_; }
  AVStream& stream() const { return *stream_; }
  // A picture format. What follows its first picture, such as a depth map, is not part of the picture.
  bool holds_still() const;
  // Of a still that has been read; see media/exif.h.
  int64_t exif_orientation() const { return exif_orientation_; }

  // Null at the end. Starts at the first key frame, as nothing before it can be shown.
  Packet next();

 private:
  void open_container();
  void study_streams();
  void choose_stream();
  void throw_if_damaged(const ErrorListener& listener) const;

  std::filesystem::path path_;
  ByteStream bytes_;
  std::unique_ptr<AVFormatContext, Release<avformat_close_input>> container_;
  AVStream* stream_ = nullptr;
  bool started_ = false;
  int64_t exif_orientation_ = 0;
};

// Throws BadMedia for a failed decode, in the words that FFmpeg logged if it logged any.
[[noreturn]] void throw_undecodable(const std::filesystem::path& path, int code,
                                    const ErrorListener& listener);

}  // namespace reelflow::media
