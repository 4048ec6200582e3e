#pragma once

#include <ATen/core/Tensor.h>

namespace reelflow::models::wan {

// From timesteps [rows] to fp32 [rows, features]: cosines, then sines.
at::Tensor time_features(const at::Tensor& timesteps, int64_t features);
// From (t, h, w) [tokens, 3] to the cosine and sine of each pair's angle, fp32 [tokens, head_width / 2, 2].
at::Tensor rope_angles(const at::Tensor& positions, int64_t head_width);

}  // namespace reelflow::models::wan
