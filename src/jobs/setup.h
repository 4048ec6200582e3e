#pragma once

#include <memory>
#include <vector>

#include "models/model.h"
#include "recipe/settings.h"

namespace reelflow::jobs {

// What the user gave, lowest priority first.
using Layers = std::vector<recipe::Values>;

// A recipe, with its model opened and the model's defaults filled in.
struct Setup {
  recipe::Recipe recipe;
  std::shared_ptr<const models::Model> model;
};

Setup set_up(Layers layers);
// The same for commands that act on a run: the recipe saved in `output` lies under the user's settings.
Setup set_up_on_run(Layers layers);

}  // namespace reelflow::jobs
