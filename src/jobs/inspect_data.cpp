#include "jobs/inspect_data.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "data/scan.h"
#include "data/store.h"
#include "jobs/prepare_clip.h"
#include "media/clip.h"

namespace reelflow::jobs {
namespace {

constexpr size_t kMostListed = 10;
// In the order of EXIF's numbers.
constexpr std::array kOrientations = {"upright",
                                      "mirrored",
                                      "turned 180 degrees",
                                      "flipped",
                                      "transposed",
                                      "turned 90 degrees clockwise",
                                      "transposed and turned 180 degrees",
                                      "turned 90 degrees anticlockwise"};

double rounded(double value) { return std::round(value * 1000) / 1000; }

double rate_of(const media::Footage& footage) {
  return static_cast<double>(footage.frames) / footage.seconds;
}

// "832x480 (12)", the commonest first.
std::vector<std::string> commonest(const std::map<std::string, int64_t>& counts) {
  std::vector<std::pair<std::string, int64_t>> ranked(counts.begin(), counts.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& counted) { return counted.second; });
  std::vector<std::string> listed;
  for (size_t rank = 0; rank < std::min(ranked.size(), kMostListed); ++rank) {
    listed.push_back(fmt::format("{} ({})", ranked[rank].first, ranked[rank].second));
  }
  if (ranked.size() > kMostListed) listed.push_back(fmt::format("{} others", ranked.size() - kMostListed));
  return listed;
}

}  // namespace

OrderedJson describe_clip(const fs::path& path) {
  media::Clip clip(path);
  const media::Picture picture = clip.picture();
  const media::Footage footage = std::move(clip).measure();
  const bool still = footage.frames == 1;
  OrderedJson described = {{"kind", still ? "still" : "clip"},
                           {"width", picture.width},
                           {"height", picture.height},
                           {"frames", footage.frames}};
  if (!still) described.update({{"seconds", rounded(footage.seconds)}, {"fps", rounded(rate_of(footage))}});
  described.update({{"codec", picture.codec},
                    {"pixel_format", picture.pixel_format},
                    {"pixel_aspect", rounded(picture.pixel_aspect)},
                    {"shown", kOrientations.at(picture.orientation - 1)},
                    {"hdr", picture.hdr}});
  if (!footage.later_damage.empty()) described["problem"] = "after these frames it " + footage.later_damage;
  return described;
}

OrderedJson describe_data_folder(const fs::path& path) {
  const data::Scan scan = data::scan_folder(path);
  std::vector<data::Input> captioned;
  std::vector<std::string> problems;
  for (const data::Input& input : scan.inputs) {
    if (input.verdict.kept()) {
      captioned.push_back(input);
    } else {
      problems.push_back(fmt::format("{}: {}", input.path, input.verdict.reason));
    }
  }

  int64_t clips = 0;
  int64_t stills = 0;
  double seconds = 0;
  std::map<std::string, int64_t> sizes;
  std::map<std::string, int64_t> rates;
  for (size_t place = 0; const ClipFacts& facts : measure_clips(path, captioned)) {
    const std::string& name = captioned[place++].path;
    if (!facts.failure.empty()) {
      problems.push_back(fmt::format("{}: {}", name, facts.failure));
      continue;
    }
    ++sizes[fmt::format("{}x{}", facts.size.width, facts.size.height)];
    ++(facts.footage.frames == 1 ? stills : clips);
    if (facts.footage.frames == 1) continue;
    seconds += facts.footage.seconds;
    ++rates[fmt::format("{:.0f} fps", rate_of(facts.footage))];
  }
  const size_t unusable = problems.size();
  problems.resize(std::min(unusable, kMostListed));
  return {{"kind", "data folder"},
          {"clips", clips},
          {"stills", stills},
          {"seconds", rounded(seconds)},
          {"sizes", commonest(sizes)},
          {"rates", commonest(rates)},
          {"unusable", unusable},
          {"first_problems", problems},
          {"captions_without_clip", scan.lone_captions.size()}};
}

OrderedJson describe_store(const fs::path& path) {
  OrderedJson described = {{"kind", "store"}, {"format", data::Store::format_at(path)}};
  int64_t shards = 0;
  uintmax_t bytes = 0;
  std::vector<std::string> damaged;
  for (const data::TableLayout& layout : data::kTables) {
    std::set<std::string> keys;
    for (const fs::path& shard : data::list_shards(path / layout.folder)) {
      ++shards;
      bytes += fs::file_size(shard);
      try {
        for (const data::StoredEntry& entry : data::read_shard_index(shard)) keys.insert(entry.key);
      } catch (const data::DamagedShard&) {
        damaged.push_back(shard);
      }
    }
    described[layout.folder] = keys.size();
  }
  described.update({{"shards", shards}, {"bytes", bytes}, {"unreadable_shards", damaged}});
  return described;
}

bool is_store(const fs::path& path) { return data::Store::lies_at(path); }

}  // namespace reelflow::jobs
