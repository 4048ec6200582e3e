#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace reelflow::recipe {

struct Size {
  int64_t width = 0;
  int64_t height = 0;
  bool operator==(const Size&) const = default;
};

struct Bytes {
  int64_t count = 0;
};

enum class Device { kAuto, kCpu, kCuda };
enum class Precision { kAuto, kFp32, kBf16 };
enum class Kernels { kAuto, kAten, kFused };
enum class Recompute { kAuto, kNone, kKeepAttention, kAll };
enum class Timesteps { kUniform, kLogitNormal, kMode };
enum class Schedule { kConstant, kCosine };
enum class Sampler { kUniPc, kEuler };
enum class Weights { kAuto, kLive, kEma };

// Every setting, typed. Names, defaults, limits and help are in recipe/settings.cpp. An empty optional
// is `auto`.
struct Recipe {
  std::string model;
  std::string data;
  std::string output;
  std::string store;
  int64_t seed{};
  Device device{};
  Precision precision{};
  Kernels kernels{};

  struct Video {
    Size size;
    std::vector<int64_t> frames;  // Ascending.
    double fps{};
  } video;

  struct Prepare {
    bool preview{};
  } prepare;

  struct Lora {
    int64_t rank{};  // 0 trains every weight.
    std::optional<double> alpha;
    double scale() const { return alpha && rank > 0 ? *alpha / static_cast<double>(rank) : 1.0; }
  } lora;

  struct Train {
    int64_t steps{};
    double epochs{};
    int64_t batch{};
    double lr{};
    int64_t warmup{};
    double warmup_from{};
    Schedule schedule{};
    double final_lr{};
    double beta1{};
    double beta2{};
    double epsilon{};
    double weight_decay{};
    double clip{};
    double ema{};
    double caption_dropout{};
    std::string from;
  } train;

  struct Flow {
    Timesteps timesteps{};
    double shift{};
    double logit_mean{};
    double logit_std{};
    double mode_scale{};
  } flow;

  struct Memory {
    std::optional<Bytes> limit;
    Recompute recompute{};
  } memory;

  struct Checkpoint {
    int64_t every{};
    double minutes{};
    int64_t keep{};
  } checkpoint;

  // Which weights of a run `sample` and `export` take.
  struct Pick {
    std::optional<int64_t> step;
    Weights weights{};
  };

  struct Sample : Pick {
    std::string prompt;
    std::string negative;
    std::optional<Size> size;
    std::optional<int64_t> frames;
    int64_t steps{};
    double guidance{};
    double shift{};
    Sampler sampler{};
    std::optional<int64_t> seed;
    std::string to;
  } sample;

  struct Export : Pick {
    std::string to;
  } exported;

  struct Init {
    std::optional<double> hours;
    std::string to;
  } init;
};

}  // namespace reelflow::recipe
