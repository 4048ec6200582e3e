#include "media/demuxer.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "media/bad_media.h"
#include "media/exif.h"

namespace reelflow::media {
namespace {

// Formats that hold their own frames. Playlists and scripts (hls, concat, dash, image2, ...) are left out.
constexpr const char* kFormats =
    "mov,matroska,avi,flv,asf,mpeg,mpegts,mpegvideo,ogg,mxf,yuv4mpegpipe,gif,apng,"
    "png_pipe,jpeg_pipe,mjpeg,webp_pipe,bmp_pipe,tiff_pipe";

int refuse_to_open(AVFormatContext*, AVIOContext**, const char*, int, AVDictionary**) {
  return AVERROR(EPERM);
}

bool is_footage(const AVStream* stream) {
  return stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
         (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0;
}

bool is_default_footage(const AVStream* stream) {
  return is_footage(stream) && (stream->disposition & AV_DISPOSITION_DEFAULT) != 0;
}

}  // namespace

Demuxer::Demuxer(std::filesystem::path path)
    : path_(std::move(path)), bytes_(open_bytes(path_, AVIO_FLAG_READ)) {
  if (avio_size(bytes_.get()) == 0) throw BadMedia(path_, "is empty", "copy or download it again");
  open_container();
  study_streams();
  choose_stream();
}

void Demuxer::open_container() {
  AVFormatContext* opened = allocated(avformat_alloc_context());
  opened->pb = bytes_.get();
  opened->io_open = refuse_to_open;
  opened->format_whitelist = av_strdup(kFormats);
  opened->protocol_whitelist = av_strdup("none");
  const ErrorListener listener(opened);
  // With no name, only the content decides the format. On failure FFmpeg frees the context.
  if (const int code = avformat_open_input(&opened, "", nullptr, nullptr); code < 0) {
    const std::string& heard = listener.first_error();
    if (heard.starts_with("Format not on whitelist")) {
      throw BadMedia(path_, "is a playlist or some other format that is not read",
                     "replace it with the clip itself, as mp4, mov, mkv or webm");
    }
    throw BadMedia(path_, fmt::format("is not a readable clip or picture ({})",
                                      heard.empty() ? describe_error(code) : heard));
  }
  container_.reset(opened);
}

void Demuxer::study_streams() {
  std::vector<AVDictionary*> options(container_->nb_streams);
  for (AVDictionary*& limit : options) av_dict_set_int(&limit, "max_pixels", kMostPixels, 0);
  const ErrorListener listener(container_.get());
  // Its failure only means that some stream stays unknown; the decoder says so if it is ours.
  avformat_find_stream_info(container_.get(), options.empty() ? nullptr : options.data());
  for (AVDictionary*& limit : options) av_dict_free(&limit);
  throw_if_damaged(listener);
}

void Demuxer::choose_stream() {
  const std::span streams(container_->streams, container_->nb_streams);
  auto chosen = std::ranges::find_if(streams, is_default_footage);
  if (chosen == streams.end()) chosen = std::ranges::find_if(streams, is_footage);
  if (chosen == streams.end()) throw BadMedia(path_, "has no video stream", "remove it from the folder");
  stream_ = *chosen;
  for (AVStream* stream : streams) {
    if (stream != stream_) stream->discard = AVDISCARD_ALL;
  }
}

bool Demuxer::holds_still() const {
  const std::string_view format = container_->iformat->name;
  return format.ends_with("_pipe") || format == "mjpeg";
}

Packet Demuxer::next() {
  if (started_ && holds_still()) return nullptr;
  Packet packet = new_packet();
  // Matroska, for one, passes over a damaged stretch and only logs it.
  const ErrorListener listener(container_.get());
  while (true) {
    av_packet_unref(packet.get());
    const int code = av_read_frame(container_.get(), packet.get());
    throw_if_damaged(listener);
    if (code == AVERROR_EOF) return nullptr;
    if (code < 0) throw_undecodable(path_, code, listener);
    if (packet->stream_index != stream_->index || packet->size == 0) continue;
    if ((packet->flags & AV_PKT_FLAG_CORRUPT) != 0) throw BadMedia(path_, "is damaged or cut short");
    if (holds_still()) exif_orientation_ = exif_orientation_in({packet->data, packet->data + packet->size});
    started_ = started_ || (packet->flags & AV_PKT_FLAG_KEY) != 0 || holds_still();
    if (started_) return packet;
  }
}

void Demuxer::throw_if_damaged(const ErrorListener& listener) const {
  if (!listener.first_error().empty()) throw_undecodable(path_, AVERROR_INVALIDDATA, listener);
}

void throw_undecodable(const std::filesystem::path& path, int code, const ErrorListener& listener) {
  const std::string& heard = listener.first_error();
  if (heard.find(fmt::format("{}", kMostPixels)) != std::string::npos) {
    throw BadMedia(path, "has more pixels than the limit of 8192x8192", "scale it down");
  }
  throw BadMedia(path, fmt::format("is damaged ({})", heard.empty() ? describe_error(code) : heard));
}

}  // namespace reelflow::media
