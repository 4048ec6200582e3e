#include "media/ffmpeg.h"

#include <fmt/core.h>

#include <array>
#include <cstdio>
#include <mutex>

#include "base/error.h"
#include "base/text.h"

namespace reelflow::media {
namespace {

thread_local ErrorListener* listener = nullptr;

}  // namespace

std::string describe_error(int code) {
  if (code == AVERROR(ENOMEM)) throw std::bad_alloc();
  std::array<char, AV_ERROR_MAX_STRING_SIZE> words{};
  av_strerror(code, words.data(), words.size());
  return words.data();
}

void expect_success(int code, std::string_view action) {
  if (code < 0) throw FfmpegFailure(fmt::format("FFmpeg failed to {}: {}", action, describe_error(code)));
}

std::string file_address(const std::filesystem::path& path) { return "file:" + path.string(); }

ByteStream open_bytes(const std::filesystem::path& path, int access) {
  silence_ffmpeg();
  AVIOContext* opened = nullptr;
  if (const int code = avio_open(&opened, file_address(path).c_str(), access); code < 0) {
    throw_file_error(path, access == AVIO_FLAG_READ ? "read" : "written", AVUNERROR(code));
  }
  return ByteStream(opened);
}

void silence_ffmpeg() {
  static std::once_flag once;
  std::call_once(once, av_log_set_callback, &ErrorListener::hear);
}

ErrorListener::ErrorListener(const void* speaker) : speaker_(speaker) {
  require(listener == nullptr, "a thread has one error listener at a time");
  listener = this;
}

ErrorListener::~ErrorListener() { listener = nullptr; }

void ErrorListener::hear(void* speaker, int level, const char* format, va_list arguments) {
  if (level > AV_LOG_ERROR || listener == nullptr || !listener->first_error_.empty()) return;
  if (listener->speaker_ != nullptr && listener->speaker_ != speaker) return;
  std::array<char, 200> words{};
  std::vsnprintf(words.data(), words.size(), format, arguments);
  listener->first_error_ = trim(words.data());
}

int64_t duration_of(const AVFrame& frame) {
#if LIBAVUTIL_VERSION_MAJOR >= 58
  return frame.duration;
#else
  return frame.pkt_duration;
#endif
}

const int32_t* display_matrix_of(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const AVPacketSideData* found = av_packet_side_data_get(
      stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data, AV_PKT_DATA_DISPLAYMATRIX);
  return found != nullptr ? reinterpret_cast<const int32_t*>(found->data) : nullptr;
#else
  return reinterpret_cast<const int32_t*>(
      av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr));
#endif
}

std::string source_filter_for(const AVFrame& frame) {
  std::string filter = fmt::format("buffer=video_size={}x{}:pix_fmt={}:time_base=1:pixel_aspect=1",
                                   frame.width, frame.height, frame.format);
#if LIBAVFILTER_VERSION_MAJOR >= 10
  filter += fmt::format(":colorspace={}:range={}", static_cast<int>(frame.colorspace),
                        static_cast<int>(frame.color_range));
#endif
  return filter;
}

}  // namespace reelflow::media
