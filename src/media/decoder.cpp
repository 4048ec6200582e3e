#include "media/decoder.h"

#include <fmt/core.h>

#include "base/stop.h"
#include "media/bad_media.h"

namespace reelflow::media {

Decoder::Decoder(Demuxer& demuxer) : demuxer_(demuxer) {
  const AVCodecParameters* parameters = demuxer.stream().codecpar;
  const AVCodec* kind = avcodec_find_decoder(parameters->codec_id);
  if (kind == nullptr) {
    throw BadMedia(demuxer.path(),
                   fmt::format("has a codec that this FFmpeg cannot decode ({})",
                               avcodec_get_name(parameters->codec_id)),
                   "convert it to H.264");
  }
  codec_.reset(allocated(avcodec_alloc_context3(kind)));
  expect_success(avcodec_parameters_to_context(codec_.get(), parameters), "describe a stream");
  codec_->pkt_timebase = demuxer.stream().time_base;
  codec_->max_pixels = kMostPixels;
  // Made strict, H.264 would refuse a sound clip cut from an open group of pictures, and TIFF any tag that
  // it does not know. Both report real damage anyway.
  const bool strict = kind->id != AV_CODEC_ID_H264 && kind->id != AV_CODEC_ID_TIFF;
  codec_->err_recognition = AV_EF_CRCCHECK | (strict ? AV_EF_EXPLODE : 0);
  // Callers decode several clips at once. Threads within one clip would lose some reports of damage.
  codec_->thread_count = 1;
  const ErrorListener listener;
  if (const int code = avcodec_open2(codec_.get(), kind, nullptr); code < 0) {
    throw_undecodable(demuxer.path(), code, listener);
  }
}

Frame Decoder::next() {
  Frame frame = new_frame();
  const auto attempt = [&](auto step) {
    const ErrorListener listener;
    const int code = step();
    const bool refused = code < 0 && code != AVERROR(EAGAIN) && code != AVERROR_EOF;
    // GIF's decoder only logs its damage. Others log harmless oddities as errors too.
    const bool logged = codec_->codec_id == AV_CODEC_ID_GIF && !listener.first_error().empty();
    if (refused || logged) throw_undecodable(demuxer_.path(), code, listener);
    return code;
  };
  while (const int code = attempt([&] { return avcodec_receive_frame(codec_.get(), frame.get()); })) {
    if (code == AVERROR_EOF) return nullptr;
    throw_if_stop_requested();
    const Packet packet = reading_ ? demuxer_.next() : nullptr;
    if (packet && (packet->flags & AV_PKT_FLAG_DISCARD) == 0) ++frames_under_way_;
    attempt([&] { return avcodec_send_packet(codec_.get(), packet.get()); });
  }
  if (frame->decode_error_flags != 0 || (frame->flags & AV_FRAME_FLAG_CORRUPT) != 0) {
    throw BadMedia(demuxer_.path(), "is damaged (part of a frame is missing)");
  }
  --frames_under_way_;
  return frame;
}

bool Decoder::has_frame_for_each_packet() const {
  return frames_under_way_ >= 0 && frames_under_way_ <= codec_->has_b_frames;
}

}  // namespace reelflow::media
