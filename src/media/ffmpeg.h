#pragma once

#include <cstdint>  // First: FFmpeg's headers need its macros.

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavfilter/avfilter.h>
#include <libavformat/avformat.h>
}

#include <filesystem>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>

// Owners for FFmpeg's objects, its errors, and every difference between its versions 5.1 to 8.
namespace reelflow::media {

template <auto Free>
struct Release {
  template <typename Object>
  void operator()(Object* object) const noexcept {
    Free(&object);
  }
};

using Frame = std::unique_ptr<AVFrame, Release<av_frame_free>>;
using Packet = std::unique_ptr<AVPacket, Release<av_packet_free>>;
using Codec = std::unique_ptr<AVCodecContext, Release<avcodec_free_context>>;
using ByteStream = std::unique_ptr<AVIOContext, Release<avio_closep>>;

template <typename Object>
Object* allocated(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

inline Frame new_frame() { return Frame(allocated(av_frame_alloc())); }
inline Packet new_packet() { return Packet(allocated(av_packet_alloc())); }

// FFmpeg's words for a negative result. Lack of memory is no fault of a file, and throws std::bad_alloc.
std::string describe_error(int code);

struct FfmpegFailure : std::runtime_error {
  using runtime_error::runtime_error;
};
// For calls that should not fail; throws FfmpegFailure.
void expect_success(int code, std::string_view action);

// The address of a local file, whatever its name looks like.
std::string file_address(const std::filesystem::path& path);
// `access` is AVIO_FLAG_READ or AVIO_FLAG_WRITE.
ByteStream open_bytes(const std::filesystem::path& path, int access);

// Keeps FFmpeg's messages off the terminal.
void silence_ffmpeg();

// Some damage is only logged. While it lives, this hears the errors logged on this thread: those of
// `speaker`, or with none, all.
class ErrorListener {
 public:
  explicit ErrorListener(const void* speaker = nullptr);
  ErrorListener(const ErrorListener&) = delete;
  ErrorListener& operator=(const ErrorListener&) = delete;
  ~ErrorListener();

  const std::string& first_error() const { return first_error_; }

 private:
  friend void silence_ffmpeg();
  static void hear(void* speaker, int level, const char* format, va_list arguments);

  const void* speaker_;
  std::string first_error_;
};

// In the stream's time base; 0 if unknown.
int64_t duration_of(const AVFrame& frame);
// Nine values, or null.
const int32_t* display_matrix_of(const AVStream& stream);
// The filter that feeds a graph with frames like this one.
std::string source_filter_for(const AVFrame& frame);

}  // namespace reelflow::media
