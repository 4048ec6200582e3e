#include "media/orientation.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

namespace reelflow::media {
namespace {

constexpr std::array<Orientation, 8> kExifOrientations = {{
    {},
    {.mirror = true},
    {.mirror = true, .flip = true},
    {.flip = true},
    {.transpose = true},
    {.transpose = true, .mirror = true},
    {.transpose = true, .mirror = true, .flip = true},
    {.transpose = true, .flip = true},
}};

// The matrix takes (x, y) to (a x + c y, b x + d y).
std::optional<Orientation> orientation_from(const int32_t* matrix) {
  const double a = matrix[0], b = matrix[1], c = matrix[3], d = matrix[4];
  const double straight = std::abs(a) + std::abs(d);
  const double across = std::abs(b) + std::abs(c);
  if (std::min(straight, across) > 0.01 * std::max(straight, across)) return std::nullopt;
  if (across > straight) return Orientation{.transpose = true, .mirror = c < 0, .flip = b < 0};
  return Orientation{.mirror = a < 0, .flip = d < 0};
}

}  // namespace

int Orientation::exif_number() const {
  return static_cast<int>(std::ranges::find(kExifOrientations, *this) - kExifOrientations.begin()) + 1;
}

std::optional<Orientation> orientation_of(const Demuxer& demuxer, const AVFrame& frame) {
  if (const AVFrameSideData* own = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX)) {
    return orientation_from(reinterpret_cast<const int32_t*>(own->data));
  }
  if (const int32_t* matrix = display_matrix_of(demuxer.stream())) return orientation_from(matrix);
  // Some decoders, such as WebP's, pass the tag on without making a matrix of it.
  const AVDictionaryEntry* tag = av_dict_get(frame.metadata, "Orientation", nullptr, 0);
  const int64_t number = tag != nullptr ? std::strtol(tag->value, nullptr, 10) : demuxer.exif_orientation();
  return number >= 1 && number <= std::ssize(kExifOrientations) ? kExifOrientations[number - 1]
                                                                : Orientation{};
}

}  // namespace reelflow::media
