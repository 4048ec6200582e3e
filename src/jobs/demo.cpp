#include "jobs/demo.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/log.h"
#include "base/random.h"
#include "jobs/sample.h"
#include "jobs/train.h"
#include "media/video_writer.h"
#include "recipe/resolve.h"

namespace reelflow::jobs {
namespace {

constexpr int kSide = 64;
constexpr int kFrames = 9;
constexpr double kFps = 8;
constexpr int kTakes = 8;

struct Colour {
  const char* name;
  std::array<uint8_t, 3> rgb;
};
constexpr std::array<Colour, 6> kColours = {{{"red", {240, 30, 30}},
                                             {"green", {30, 240, 30}},
                                             {"blue", {30, 30, 240}},
                                             {"yellow", {240, 240, 30}},
                                             {"cyan", {30, 240, 240}},
                                             {"magenta", {240, 30, 240}}}};

struct Direction {
  const char* name;
  int x;
  int y;
};
constexpr std::array<Direction, 4> kDirections = {
    {{"left", -1, 0}, {"right", 1, 0}, {"up", 0, -1}, {"down", 0, 1}}};

struct Scene {
  Colour colour;
  Direction direction;
  bool round;
  bool held_out;  // Each colour is never seen going one of the ways.

  std::string caption() const {
    return fmt::format("a {} {} moving {}", colour.name, round ? "circle" : "square", direction.name);
  }
};

std::vector<Scene> all_scenes() {
  std::vector<Scene> scenes;
  for (size_t colour = 0; colour < kColours.size(); ++colour) {
    for (size_t direction = 0; direction < kDirections.size(); ++direction) {
      for (const bool round : {false, true}) {
        scenes.push_back(
            {kColours[colour], kDirections[direction], round, colour % kDirections.size() == direction});
      }
    }
  }
  return scenes;
}

// Each take has its own size, lane and speed.
void write_clip(const Scene& scene, const RandomKey& take, const fs::path& path) {
  const double radius = 10 + 3 * take.uniform(0);
  const double lane = 24 * (take.uniform(1) - 0.5);
  const double travel = 30 + 8 * take.uniform(2);
  media::VideoWriter writer(path, kSide, kSide, kFps);
  for (int frame = 0; frame < kFrames; ++frame) {
    const double along = travel * (frame / (kFrames - 1.0) - 0.5);
    const double centre_x = (kSide - 1) / 2.0 + (scene.direction.x != 0 ? along * scene.direction.x : lane);
    const double centre_y = (kSide - 1) / 2.0 + (scene.direction.y != 0 ? along * scene.direction.y : lane);
    std::vector<uint8_t> rgb(size_t{3} * kSide * kSide, 16);
    for (int y = 0; y < kSide; ++y) {
      for (int x = 0; x < kSide; ++x) {
        const double dx = std::abs(x - centre_x);
        const double dy = std::abs(y - centre_y);
        if ((scene.round ? std::hypot(dx, dy) : std::max(dx, dy)) > radius) continue;
        std::ranges::copy(scene.colour.rgb, &rgb[size_t{3} * (y * kSide + x)]);
      }
    }
    writer.add(rgb);
  }
  writer.finish();
}

// Clips that are there already stay, so that a stopped demo resumes like any run.
void write_clips(const fs::path& folder) {
  log::info("Writing clips of moving shapes to {}", folder.string());
  for (const Scene& scene : all_scenes()) {
    for (int take = 0; take < kTakes && !scene.held_out; ++take) {
      std::string name = fmt::format("{} {}", scene.caption(), take);
      std::ranges::replace(name, ' ', '-');
      if (fs::exists(folder / (name + ".mp4"))) continue;
      write_file_atomically(folder / (name + ".txt"), scene.caption() + "\n");
      write_clip(scene, RandomKey(0).with(name), folder / (name + ".mp4"));
    }
  }
}

}  // namespace

std::vector<fs::path> demo(Layers layers) {
  layers.insert(layers.begin(), recipe::Values{{"model", "tiny"},
                                               {"output", "runs/demo"},
                                               {"train.steps", "2500"},
                                               {"train.lr", "1.5e-3"},
                                               {"train.schedule", "cosine"}});
  const fs::path clips = fs::path(recipe::resolve(layers).output) / "clips";
  layers.push_back(recipe::Values{{"data", clips}});
  const Setup setup = set_up(layers);
  write_clips(clips);
  train(setup);

  std::vector<VideoRequest> requests;
  for (const Scene& scene : all_scenes()) {
    if (scene.held_out) requests.push_back({scene.caption(), setup.recipe.seed + std::ssize(requests)});
  }
  log::info("No clip showed these colours going these ways:");
  return sample(setup, requests);
}

}  // namespace reelflow::jobs
