#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "jobs/prepare_clip.h"

namespace reelflow::jobs {

// What became of one input.
struct Outcome {
  std::string path;
  std::string caption;
  Fit fit;
  std::optional<int64_t> source_frames;
  std::filesystem::path preview;
  bool caption_cut = false;
};

// Writes a line for each input to `report`, and logs a summary of them and of what the scan passed over.
void report_outcomes(std::span<const Outcome> outcomes, const data::Scan& scan, const spec::ModelSpec& spec,
                     const std::filesystem::path& report);

}  // namespace reelflow::jobs
