#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "media/filter_chain.h"
#include "media/orientation.h"

namespace reelflow::media {

bool is_hdr(const AVFrame& frame);
bool can_tone_map();

// From decoded frames to upright RGB: tone-mapped if HDR, scaled to cover a size, and cropped about the
// centre.
class Converter {
 public:
  // `aspect` is width over height of the upright picture as displayed.
  Converter(Orientation orientation, double aspect, int64_t width, int64_t height);

  // Appends [height, width, 3] bytes.
  void append(const AVFrame& frame, std::vector<uint8_t>& pixels);

 private:
  std::string filters_for(const AVFrame& frame) const;

  Orientation orientation_;
  int64_t width_;
  int64_t height_;
  int64_t cover_width_;
  int64_t cover_height_;
  std::optional<FilterChain> chain_;
  std::tuple<int, int, int, int, int, int> chain_input_;  // A stream may change any of these midway.
};

}  // namespace reelflow::media
