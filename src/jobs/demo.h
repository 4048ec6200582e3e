#pragma once

#include <vector>

#include "base/files.h"
#include "jobs/setup.h"

namespace reelflow::jobs {

// Writes captioned clips of moving shapes, trains `tiny` on them, and samples prompts that it never saw.
// Returns the sampled videos.
std::vector<fs::path> demo(Layers layers);

}  // namespace reelflow::jobs
