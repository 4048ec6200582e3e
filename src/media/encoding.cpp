#include "media/encoding.h"

#include <fmt/core.h>

#include "base/error.h"

namespace reelflow::media {

Codec new_encoder(const char* name, int64_t width, int64_t height, AVPixelFormat format) {
  silence_ffmpeg();
  const AVCodec* codec = avcodec_find_encoder_by_name(name);
  if (codec == nullptr) {
    throw UserError({.subject = "FFmpeg",
                     .cause = fmt::format("its libraries were built without the {} encoder", name),
                     .remedy = "install a full build, such as Debian's or Ubuntu's"});
  }
  Codec encoder(allocated(avcodec_alloc_context3(codec)));
  encoder->width = static_cast<int>(width);
  encoder->height = static_cast<int>(height);
  encoder->pix_fmt = format;
  encoder->time_base = {1, 1};
  // The same frames give the same bytes, however many cores there are.
  encoder->thread_count = 1;
  encoder->flags |= AV_CODEC_FLAG_BITEXACT;
  return encoder;
}

Frame rgb_frame_of(std::span<const uint8_t> pixels, int64_t width, int64_t height) {
  require(std::ssize(pixels) == height * width * 3, "a frame has three bytes for each pixel");
  Frame frame = new_frame();
  frame->format = AV_PIX_FMT_RGB24;
  frame->width = static_cast<int>(width);
  frame->height = static_cast<int>(height);
  frame->data[0] = const_cast<uint8_t*>(pixels.data());  // FFmpeg copies a frame that it does not own.
  frame->linesize[0] = frame->width * 3;
  return frame;
}

}  // namespace reelflow::media
