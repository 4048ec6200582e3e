#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "base/error.h"
#include "data/scan.h"
#include "media/clip.h"
#include "recipe/recipe.h"
#include "spec/model_spec.h"

// What prepare learns of one clip, and what it then makes of it.
namespace reelflow::jobs {

constexpr const char* kPreviewFolder = "previews";  // In the store.

// All that decoding showed. The store keeps it, so that a later run can judge the clip without decoding.
struct ClipFacts {
  std::string failure;  // If not empty, the rest is unknown.
  recipe::Size size;
  media::Footage footage;

  static ClipFacts from_error(const UserError& error);
  std::string to_note() const;
  static ClipFacts from_note(const std::string& note);
};

struct DecodedClip {
  ClipFacts facts;
  std::vector<uint8_t> pixels;  // RGB. If the clip is usable, they start with the frames of its Fit.
};

struct Fit {
  data::Verdict verdict;
  spec::Extent pixels;  // If kept.
  double unused_seconds = 0;
};

// The settings that decide what a clip becomes.
struct ClipRules {
  recipe::Recipe::Video video;
  spec::Geometry geometry;

  DecodedClip decode(const std::filesystem::path& path) const;
  Fit fit(const ClipFacts& facts) const;
};

// Quicker than decoding, but blind to damage past the first frames.
std::vector<ClipFacts> measure_clips(const std::filesystem::path& folder,
                                     const std::vector<data::Input>& inputs);

// How many clips to read at once.
int64_t reading_threads();

// The inputs of `recipe.data`, without what earlier runs wrote there.
data::Scan scan_data(const recipe::Recipe& recipe);

}  // namespace reelflow::jobs
