#pragma once

#include <memory>

#include "models/model.h"
#include "nn/model_files.h"

namespace reelflow::models::wan {

std::unique_ptr<Model> open(std::shared_ptr<nn::ModelFiles> files);

// Presets, with fresh weights. The first three take Wan 2.1's encoders from the hub when they need them.
std::unique_ptr<Model> wan_1_3b();
std::unique_ptr<Model> wan_14b();
// Two narrow blocks, for benchmarks of overhead.
std::unique_ptr<Model> wan_shallow();
// Small enough to train on a laptop, with encoders that have no weights.
std::unique_ptr<Model> tiny();

}  // namespace reelflow::models::wan
