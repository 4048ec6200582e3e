#pragma once

#include <vector>

#include "data/dataset.h"
#include "models/encoders.h"
#include "recipe/recipe.h"
#include "spec/model_spec.h"

namespace reelflow::jobs {

// Encodes into `recipe.store` whatever of `recipe.data` it lacks, writes the report, and logs a summary.
// The encoders are freed by the time it returns.
data::Dataset prepare(const recipe::Recipe& recipe, const spec::ModelSpec& spec,
                      const models::Encoders& encoders, const ops::Placement& placement);

// The shapes in pixels that prepare would give the usable clips, from a quick look at each. Writes nothing.
std::vector<spec::Extent> survey(const recipe::Recipe& recipe, const spec::ModelSpec& spec);

}  // namespace reelflow::jobs
