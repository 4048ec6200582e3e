#include "jobs/prepare_clip.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/json.h"
#include "base/lookahead.h"
#include "base/progress.h"
#include "data/buckets.h"
#include "media/bad_media.h"
#include "media/timeline.h"

namespace reelflow::jobs {
namespace {

ClipFacts measure_clip(const std::filesystem::path& path) try {
  media::Clip clip(path);
  const recipe::Size size{clip.picture().width, clip.picture().height};
  return {.size = size, .footage = std::move(clip).measure()};
} catch (const UserError& error) {
  return ClipFacts::from_error(error);
}

std::string why_too_short(int64_t filled, const recipe::Recipe::Video& video) {
  const auto shortest = std::ranges::upper_bound(video.frames, 1);
  if (shortest == video.frames.end()) return "is a clip, and video.frames admits only stills";
  return fmt::format("is too short: it fills {} of the {} frames that video.frames needs at {:g} fps", filled,
                     *shortest, video.fps);
}

}  // namespace

ClipFacts ClipFacts::from_error(const UserError& error) {
  return {.failure = fmt::format("{}; {}", error.problem().cause, error.problem().remedy)};
}

std::string ClipFacts::to_note() const {
  if (!failure.empty()) return json_line({{"failure", failure}});
  return json_line({{"width", size.width},
                    {"height", size.height},
                    {"frames", footage.frames},
                    {"seconds", footage.seconds},
                    {"later_damage", footage.later_damage}});
}

ClipFacts ClipFacts::from_note(const std::string& note) {
  const Json facts = Json::parse(note);
  if (facts.contains("failure")) return {.failure = facts.at("failure")};
  return {.size = {facts.at("width"), facts.at("height")},
          .footage = {facts.at("frames"), facts.at("seconds"), facts.at("later_damage")}};
}

DecodedClip ClipRules::decode(const std::filesystem::path& path) const try {
  media::Clip clip(path);
  const recipe::Size size{clip.picture().width, clip.picture().height};
  const auto bucket = data::bucket_for(size, video.size, geometry);
  if (!bucket) return {.facts = {.size = size, .footage = std::move(clip).measure()}};
  auto [footage, pixels] =
      std::move(clip).read({bucket->width, bucket->height, video.fps, video.frames.back()});
  return {{.size = size, .footage = std::move(footage)}, std::move(pixels)};
} catch (const media::BadMedia& error) {
  return {.facts = ClipFacts::from_error(error)};
}

Fit ClipRules::fit(const ClipFacts& facts) const {
  if (!facts.failure.empty()) return {.verdict = {data::Status::kFailed, facts.failure}};
  const media::Footage& footage = facts.footage;
  const bool still = footage.frames == 1;
  const auto skipped = [&](std::string reason) {
    return Fit{.verdict = {data::Status::kSkipped, std::move(reason)},
               .unused_seconds = still ? 0 : footage.seconds};
  };

  const auto bucket = data::bucket_for(facts.size, video.size, geometry);
  if (!bucket) {
    return skipped(fmt::format("is too small: {}x{}, and the model needs {}x{}", facts.size.width,
                               facts.size.height, geometry.width_multiple(), geometry.height_multiple()));
  }
  if (still) {
    if (video.frames.front() != 1) return skipped("is a still; add 1 to video.frames to admit stills");
    return {.pixels = {1, bucket->height, bucket->width}};
  }
  const int64_t filled = media::frames_filled(footage.frames, footage.seconds, video.fps);
  const auto length = data::length_for(filled, video.frames);
  if (!length) return skipped(why_too_short(filled, video));
  return {
      .verdict = {.reason =
                      footage.later_damage.empty() ? "" : "past the frames used, it " + footage.later_damage},
      .pixels = {*length, bucket->height, bucket->width},
      .unused_seconds = std::max(footage.seconds - static_cast<double>(*length) / video.fps, 0.0)};
}

std::vector<ClipFacts> measure_clips(const std::filesystem::path& folder,
                                     const std::vector<data::Input>& inputs) {
  Lookahead<ClipFacts> measured(0, std::ssize(inputs), reading_threads(),
                                [&](int64_t place) { return measure_clip(folder / inputs[place].path); });
  Progress progress("Measuring clips", std::ssize(inputs));
  std::vector<ClipFacts> facts;
  while (facts.size() < inputs.size()) {
    progress.update(std::ssize(facts));
    facts.push_back(measured.next());
  }
  return facts;
}

// Each holds a decoded clip, so their number bounds the memory.
int64_t reading_threads() { return std::clamp<int64_t>(std::thread::hardware_concurrency(), 2, 8); }

data::Scan scan_data(const recipe::Recipe& recipe) {
  return data::scan_folder(
      recipe.data, {recipe.output, recipe.store, std::filesystem::path(recipe.store) / kPreviewFolder});
}

}  // namespace reelflow::jobs
