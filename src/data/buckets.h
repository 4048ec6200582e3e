#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "recipe/recipe.h"
#include "spec/model_spec.h"

namespace reelflow::data {

// The size that a picture is trained at: sides that the model takes, an area up to that of `largest`, and
// no side enlarged. Among those it weighs area against what cropping loses. Empty if the picture is too
// small for any.
std::optional<recipe::Size> bucket_for(recipe::Size picture, recipe::Size largest,
                                       const spec::Geometry& geometry);

// The longest of `allowed` (ascending) that a clip of `filled` frames fills. A clip never becomes a still.
std::optional<int64_t> length_for(int64_t filled, const std::vector<int64_t>& allowed);

}  // namespace reelflow::data
