#include "media/clip.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/stop.h"
#include "media/bad_media.h"
#include "media/converter.h"
#include "media/decoder.h"
#include "media/timeline.h"

extern "C" {
#include <libavutil/pixdesc.h>
}

namespace reelflow::media {
namespace {

// Enough to see whether a stream has packets that give no frame.
constexpr int64_t kFewestDecoded = 32;
constexpr double kUsualGap = 1.0 / 25;

Timeline timeline_for(const Demuxer& demuxer) {
  const AVRational rate = av_guess_frame_rate(&demuxer.container(), &demuxer.stream(), nullptr);
  return {rate.num > 0 && rate.den > 0 ? 1 / av_q2d(rate) : kUsualGap,
          (demuxer.container().iformat->flags & AVFMT_TS_DISCONT) != 0};
}

}  // namespace

class Clip::Reader {
 public:
  explicit Reader(const std::filesystem::path& path)
      : demuxer_(path), decoder_(demuxer_), timeline_(timeline_for(demuxer_)), first_(next_frame()) {
    if (!first_) throw BadMedia(path, "has no frame that can be decoded");
    const auto orientation = orientation_of(demuxer_, *first_);
    if (!orientation) {
      throw BadMedia(path, "is tagged with a turn that is not a multiple of 90 degrees", "encode it upright");
    }
    orientation_ = *orientation;
    describe_picture();
  }

  const Picture& picture() const { return picture_; }

  Excerpt read(const Window& window) {
    const double aspect = static_cast<double>(picture_.width) / static_cast<double>(picture_.height);
    Converter converter(orientation_, aspect, window.width, window.height);
    const int64_t frame_bytes = window.height * window.width * 3;
    std::vector<uint8_t> pixels;
    pixels.reserve(window.most_frames * frame_bytes);
    int64_t filled = 0;
    const auto show_until = [&](const AVFrame& frame, int64_t slots) {
      if (filled >= slots) return;
      convert(converter, frame, pixels);
      pixels.resize(slots * frame_bytes);
      for (++filled; filled < slots; ++filled) {
        std::copy_n(&pixels[(filled - 1) * frame_bytes], frame_bytes, &pixels[filled * frame_bytes]);
      }
    };
    const auto within_window = [&](int64_t slots) {
      return std::clamp<int64_t>(slots, 1, window.most_frames);
    };

    Frame shown = std::move(first_);
    while (filled < window.most_frames) {
      Frame next = next_frame();
      if (!next) break;
      show_until(*shown, within_window(timeline_.slots_before_newest(window.fps)));
      shown = std::move(next);
    }
    Footage footage = measure();
    const int64_t slots = within_window(frames_filled(footage.frames, footage.seconds, window.fps));
    show_until(*shown, slots);
    pixels.resize(slots * frame_bytes);
    return {std::move(footage), std::move(pixels)};
  }

  Footage measure() {
    while (timeline_.frames() < kFewestDecoded && next_frame()) continue;
    const bool by_packets = decoder_.has_frame_for_each_packet();
    if (by_packets) {
      decoder_.stop_reading();
      while (next_frame()) continue;
    }
    std::string later_damage;
    try {
      while (by_packets ? count_packet() : next_frame() != nullptr) throw_if_stop_requested();
    } catch (const BadMedia& error) {
      later_damage = error.problem().cause;
    }
    return {timeline_.frames(), timeline_.seconds(), later_damage};
  }

 private:
  void describe_picture() {
    const AVRational ratio =
        av_guess_sample_aspect_ratio(&demuxer_.container(), &demuxer_.stream(), first_.get());
    picture_.pixel_aspect = ratio.num > 0 && ratio.den > 0 ? av_q2d(ratio) : 1;
    picture_.width = std::max<int64_t>(std::llround(first_->width * picture_.pixel_aspect), 1);
    picture_.height = first_->height;
    if (orientation_.transpose) std::swap(picture_.width, picture_.height);
    picture_.codec = avcodec_get_name(demuxer_.stream().codecpar->codec_id);
    picture_.pixel_format = av_get_pix_fmt_name(static_cast<AVPixelFormat>(first_->format));
    picture_.orientation = orientation_.exif_number();
    picture_.hdr = is_hdr(*first_);
  }

  void convert(Converter& converter, const AVFrame& frame, std::vector<uint8_t>& pixels) const {
    if (is_hdr(frame) && !can_tone_map()) {
      throw BadMedia(demuxer_.path(), "is HDR, and this FFmpeg was built without the zscale filter",
                     "install a full build, such as Debian's or Ubuntu's");
    }
    try {
      converter.append(frame, pixels);
    } catch (const FfmpegFailure& failure) {
      throw BadMedia(demuxer_.path(), fmt::format("cannot be converted to RGB ({})", failure.what()),
                     "convert it to H.264");
    }
  }

  double seconds_of(int64_t ticks) const {
    return static_cast<double>(ticks) * av_q2d(demuxer_.stream().time_base);
  }
  std::optional<double> time_of(int64_t ticks) const {
    return ticks == AV_NOPTS_VALUE ? std::nullopt : std::optional(seconds_of(ticks));
  }

  Frame next_frame() {
    Frame frame = decoder_.next();
    if (frame) timeline_.add_frame(time_of(frame->best_effort_timestamp), seconds_of(duration_of(*frame)));
    return frame;
  }

  bool count_packet() {
    const Packet packet = demuxer_.next();
    if (packet && (packet->flags & AV_PKT_FLAG_DISCARD) == 0) {
      timeline_.add_packet(time_of(packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts),
                           seconds_of(packet->duration));
    }
    return packet != nullptr;
  }

  Demuxer demuxer_;
  Decoder decoder_;
  Timeline timeline_;
  Frame first_;
  Orientation orientation_;
  Picture picture_;
};

Clip::Clip(const std::filesystem::path& path) : reader_(std::make_unique<Reader>(path)) {}
Clip::~Clip() = default;

const Picture& Clip::picture() const { return reader_->picture(); }
Excerpt Clip::read(const Window& window) && { return reader_->read(window); }
Footage Clip::measure() && { return reader_->measure(); }

std::string ffmpeg_build() { return fmt::format("{} {}", av_version_info(), avcodec_configuration()); }

}  // namespace reelflow::media
