#include "spec/model_spec.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"

namespace reelflow::spec {

Extent Geometry::latent_of(const Extent& pixels) const {
  return {(pixels.frames - 1) / stride.frames + 1, pixels.height / stride.height,
          pixels.width / stride.width};
}

Extent Geometry::tokens_of_latent(const Extent& latent) const {
  return {latent.frames / patch.frames, latent.height / patch.height, latent.width / patch.width};
}

void Geometry::check_frames(int64_t frames, const std::string& setting) const {
  const int64_t most = (longest_axis - 1) * stride.frames + 1;
  if (frames >= 1 && frames <= most && (frames - 1) % stride.frames == 0) return;
  const int64_t nearest = (std::clamp<int64_t>(frames, 1, most) - 1) / stride.frames * stride.frames + 1;
  throw UserError(
      {.subject = setting,
       .cause = fmt::format("the model takes {}n+1 frames up to {}, not {}", stride.frames, most, frames),
       .remedy = fmt::format("try {}", nearest)});
}

void Geometry::check_sides(int64_t width, int64_t height, const std::string& setting) const {
  const auto nearest = [&](int64_t side, int64_t multiple) {
    return std::clamp<int64_t>((side + multiple / 2) / multiple, 1, longest_axis) * multiple;
  };
  const int64_t good_width = nearest(width, width_multiple());
  const int64_t good_height = nearest(height, height_multiple());
  if (width == good_width && height == good_height) return;
  throw UserError({.subject = setting,
                   .cause = fmt::format("the model takes sides in multiples of {} up to {}, not {}x{}",
                                        width_multiple(), width_multiple() * longest_axis, width, height),
                   .remedy = fmt::format("try {}x{}", good_width, good_height)});
}

double ModelSpec::training_flops(int64_t tokens, bool frozen_base) const {
  const auto linear =
      2 * static_cast<double>(tokens * block.video_weights + text.length * block.text_weights);
  const auto attention =
      4 * static_cast<double>(tokens * (tokens + text.length)) * static_cast<double>(width);
  return static_cast<double>(blocks) * ((frozen_base ? 2 : 3) * linear + 3 * attention);
}

}  // namespace reelflow::spec
