#pragma once

#include "data/dataset.h"
#include "models/encoders.h"
#include "recipe/recipe.h"
#include "spec/model_spec.h"

namespace reelflow::jobs {

// Encodes into `recipe.store` whatever of `recipe.data` it lacks, writes the report, and logs a summary.
// The encoders are freed by the time it returns.
data::Dataset prepare(const recipe::Recipe& recipe, const spec::ModelSpec& spec,
                      const models::Encoders& encoders, const ops::Placement& placement);

}  // namespace reelflow::jobs
