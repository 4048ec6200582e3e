#pragma once

#include <memory>
#include <string>

#include "nn/model_files.h"

namespace reelflow::nn {

// Whether `model` has the form OWNER/NAME.
bool is_hub_id(const std::string& model);

// A model on the Hugging Face hub, through the local cache. The network is used only for what that lacks.
std::shared_ptr<ModelFiles> open_hub_model(const std::string& id);

}  // namespace reelflow::nn
