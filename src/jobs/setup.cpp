#include "jobs/setup.h"

#include <utility>

#include "base/error.h"
#include "jobs/run_folder.h"
#include "models/registry.h"
#include "recipe/recipe_file.h"
#include "recipe/resolve.h"

namespace reelflow::jobs {

Setup set_up(Layers layers) {
  const recipe::Recipe given = recipe::resolve(layers);
  recipe::require_setting(given.model, "model");
  Setup setup = {.model = models::open_model(given.model)};

  const spec::ModelSpec& spec = setup.model->spec();
  layers.insert(layers.begin(), {spec.defaults, given.lora.rank > 0 ? spec.lora_defaults : recipe::Values()});
  recipe::Recipe& recipe = setup.recipe = recipe::resolve(layers);
  if (!models::is_preset(recipe.model) && fs::is_directory(recipe.model))
    recipe.model = fs::canonical(recipe.model);

  for (const int64_t frames : recipe.video.frames) spec.geometry.check_frames(frames, "video.frames");
  spec.geometry.check_sides(recipe.video.size.width, recipe.video.size.height, "video.size");
  return setup;
}

Setup set_up_on_run(Layers layers) {
  const recipe::Recipe given = recipe::resolve(layers);
  const fs::path saved = RunFolder{given.output}.recipe();
  if (!given.output.empty() && fs::exists(saved)) {
    layers.insert(layers.begin(), recipe::read_recipe(saved));
  } else if (!given.output.empty() && given.model.empty()) {
    throw UserError({given.output, "holds no run", "give the `output` of a `reelflow train`"});
  }
  return set_up(std::move(layers));
}

}  // namespace reelflow::jobs
