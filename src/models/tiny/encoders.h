#pragma once

#include "models/encoders.h"
#include "spec/model_spec.h"

namespace reelflow::models::tiny {

// Encoders that need no download. A latent cell is the mean colour of its pixels in each of its frames, so
// it has 3 * stride.frames channels. A word is a fixed random vector, wherever it stands.
Encoders weightless_encoders(const spec::Extent& stride, const spec::TextShape& text);

}  // namespace reelflow::models::tiny
