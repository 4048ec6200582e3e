#include "media/video_writer.h"

extern "C" {
#include <libavutil/opt.h>
}

#include <optional>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "media/encoding.h"
#include "media/filter_chain.h"

namespace reelflow::media {
namespace {

constexpr const char* kQuality = "14";  // x264's constant rate factor; 18 already looks lossless.
constexpr const char* kToYuv =
    "scale=flags=bicubic+accurate_rnd+full_chroma_inp+bitexact:out_color_matrix=bt709:out_range=tv,"
    "format=yuv420p";

Codec open_h264(int64_t width, int64_t height, double fps) {
  require(width % 2 == 0 && height % 2 == 0 && fps > 0, "a video has even sides and a positive rate");
  Codec encoder = new_encoder("libx264", width, height, AV_PIX_FMT_YUV420P);
  encoder->framerate = av_d2q(fps, 100'000);
  encoder->time_base = av_inv_q(encoder->framerate);
  encoder->colorspace = AVCOL_SPC_BT709;
  encoder->color_primaries = AVCOL_PRI_BT709;
  encoder->color_trc = AVCOL_TRC_BT709;
  encoder->color_range = AVCOL_RANGE_MPEG;
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  expect_success(av_opt_set(encoder->priv_data, "crf", kQuality, 0), "set the quality");
  // On small frames x264's macroblock tree depends on what the heap held, so the bytes would vary.
  expect_success(av_opt_set(encoder->priv_data, "mbtree", "0", 0), "turn off the macroblock tree");
  expect_success(avcodec_open2(encoder.get(), nullptr, nullptr), "start the H.264 encoder");
  return encoder;
}

}  // namespace

class VideoWriter::Output {
 public:
  Output(const fs::path& path, int64_t width, int64_t height, double fps)
      : path_(path), encoder_(open_h264(width, height, fps)), staged_(path) {
    bytes_ = open_bytes(staged_.path(), AVIO_FLAG_WRITE);
    AVFormatContext* muxer = nullptr;
    expect_success(
        avformat_alloc_output_context2(&muxer, nullptr, "mp4", file_address(staged_.path()).c_str()),
        "start an mp4");
    muxer_.reset(muxer);
    muxer->pb = bytes_.get();
    muxer->flags |= AVFMT_FLAG_BITEXACT;
    expect_success(av_opt_set(muxer->priv_data, "movflags", "faststart", 0), "put the index first");
    stream_ = allocated(avformat_new_stream(muxer, nullptr));
    stream_->time_base = encoder_->time_base;
    expect_success(avcodec_parameters_from_context(stream_->codecpar, encoder_.get()), "describe a stream");
    check_written(avformat_write_header(muxer, nullptr));
  }

  void add(std::span<const uint8_t> pixels) {
    const Frame rgb = rgb_frame_of(pixels, encoder_->width, encoder_->height);
    if (!to_yuv_) to_yuv_.emplace(*rgb, kToYuv);
    const Frame yuv = to_yuv_->apply(*rgb);
    yuv->pts = frames_++;
    encode(yuv.get());
  }

  void finish() {
    require(frames_ > 0, "a video has a frame");
    encode(nullptr);
    check_written(av_write_trailer(muxer_.get()));
    AVIOContext* bytes = bytes_.release();
    check_written(avio_closep(&bytes));
    staged_.commit();
  }

 private:
  struct FreeMuxer {
    void operator()(AVFormatContext* muxer) const noexcept { avformat_free_context(muxer); }
  };

  // Null asks for the frames that the encoder has held back.
  void encode(const AVFrame* frame) {
    expect_success(avcodec_send_frame(encoder_.get(), frame), "encode a frame");
    const Packet packet = new_packet();
    while (true) {
      const int code = avcodec_receive_packet(encoder_.get(), packet.get());
      if (code == AVERROR(EAGAIN) || code == AVERROR_EOF) return;
      expect_success(code, "finish a frame");
      packet->duration = 1;
      av_packet_rescale_ts(packet.get(), encoder_->time_base, stream_->time_base);
      check_written(av_interleaved_write_frame(muxer_.get(), packet.get()));
    }
  }

  void check_written(int code) const {
    if (code < 0) throw_file_error(path_, "written", AVUNERROR(code));
  }

  fs::path path_;
  Codec encoder_;
  Staged staged_;
  ByteStream bytes_;
  std::unique_ptr<AVFormatContext, FreeMuxer> muxer_;
  AVStream* stream_ = nullptr;
  std::optional<FilterChain> to_yuv_;
  int64_t frames_ = 0;
};

VideoWriter::VideoWriter(const fs::path& path, int64_t width, int64_t height, double fps)
    : output_(std::make_unique<Output>(path, width, height, fps)) {}

VideoWriter::~VideoWriter() = default;

void VideoWriter::add(std::span<const uint8_t> rgb_frame) {
  require(output_ != nullptr, "no frame is added to a finished video");
  output_->add(rgb_frame);
}

void VideoWriter::finish() {
  require(output_ != nullptr, "a video is finished once");
  std::exchange(output_, nullptr)->finish();
}

}  // namespace reelflow::media
