#pragma once

#include <string>
#include <vector>

#include "base/files.h"
#include "jobs/setup.h"

namespace reelflow::jobs {

struct VideoRequest {
  std::string prompt;
  int64_t seed = 0;
  fs::path to;  // Empty for a new file in the run's samples, named after the prompt.
};

// Writes an mp4 for each request and returns their paths. The text encoder, the denoiser and the
// autoencoder are in memory one at a time.
std::vector<fs::path> sample(const Setup& setup, const std::vector<VideoRequest>& requests);

}  // namespace reelflow::jobs
