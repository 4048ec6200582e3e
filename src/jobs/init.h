#pragma once

#include "base/files.h"
#include "jobs/setup.h"

namespace reelflow::jobs {

// Writes a commented recipe that suits the data and this machine, and returns its path. What the user gave
// is kept as it is.
fs::path init(Layers layers);

}  // namespace reelflow::jobs
