#pragma once

#include "base/files.h"
#include "jobs/setup.h"

namespace reelflow::jobs {

// Prepares if needed, resumes if it can, trains and exports. Returns what it exported. On a stop request
// it saves, then throws Stopped.
fs::path train(const Setup& setup);

}  // namespace reelflow::jobs
