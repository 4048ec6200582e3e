#include "media/converter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace reelflow::media {
namespace {

// swscale widens its kernel as it shrinks, so this is antialiased. The flags also make the result the
// same on every processor.
constexpr const char* kScaling = "bicubic+accurate_rnd+full_chroma_int+full_chroma_inp+bitexact";

// To linear light, to BT.709's primaries, through Hable's curve, and back. It follows the scaling,
// because it costs far more for each pixel.
std::string tone_mapping_for(const AVFrame& frame) {
  return fmt::format(
      "format=gbrp16le,setparams=range=pc:colorspace=gbr:color_primaries={},"
      "zscale=t=linear:npl=100:p=bt709,format=gbrpf32le,tonemap=hable:desat=0,zscale=t=bt709,format=gbrp",
      static_cast<int>(frame.color_primaries == AVCOL_PRI_UNSPECIFIED ? AVCOL_PRI_BT2020
                                                                      : frame.color_primaries));
}

}  // namespace

bool is_hdr(const AVFrame& frame) {
  return frame.color_trc == AVCOL_TRC_SMPTE2084 || frame.color_trc == AVCOL_TRC_ARIB_STD_B67;
}

bool can_tone_map() { return avfilter_get_by_name("zscale") != nullptr; }

Converter::Converter(Orientation orientation, double aspect, int64_t width, int64_t height)
    : orientation_(orientation),
      width_(width),
      height_(height),
      cover_width_(std::max<int64_t>(width, std::llround(static_cast<double>(height) * aspect))),
      cover_height_(std::max<int64_t>(height, std::llround(static_cast<double>(width) / aspect))) {}

std::string Converter::filters_for(const AVFrame& frame) const {
  // Turned after scaling, when there are fewer pixels to move.
  const bool transpose = orientation_.transpose;
  std::string filters =
      fmt::format("scale={}:{}:flags={}:in_color_matrix=auto,", transpose ? cover_height_ : cover_width_,
                  transpose ? cover_width_ : cover_height_, kScaling);
  if (is_hdr(frame)) filters += tone_mapping_for(frame) + ",scale,";
  filters += "format=rgb24";
  if (transpose) filters += ",transpose=cclock_flip";
  if (orientation_.mirror) filters += ",hflip";
  if (orientation_.flip) filters += ",vflip";
  return filters;
}

void Converter::append(const AVFrame& frame, std::vector<uint8_t>& pixels) {
  const decltype(chain_input_) input(frame.width, frame.height, frame.format, frame.colorspace,
                                     frame.color_range, frame.color_trc);
  if (!chain_ || input != chain_input_) chain_.emplace(frame, filters_for(frame));
  chain_input_ = input;

  const Frame cover = chain_->apply(frame);
  const int64_t top = (cover_height_ - height_) / 2;
  const int64_t left = (cover_width_ - width_) / 2;
  for (int64_t row = top; row < top + height_; ++row) {
    const uint8_t* first = cover->data[0] + row * cover->linesize[0] + left * 3;
    pixels.insert(pixels.end(), first, first + width_ * 3);
  }
}

}  // namespace reelflow::media
