#pragma once

#include <memory>
#include <string>

#include "models/model.h"

namespace reelflow::models {

bool is_preset(const std::string& name);
// `name` is a preset, else a Diffusers folder, else a hub id.
std::unique_ptr<Model> open_model(const std::string& name);

}  // namespace reelflow::models
