#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "base/error.h"
#include "engine/optimizer.h"
#include "engine/weights.h"
#include "recipe/settings.h"

namespace reelflow::engine {

// All that a run needs to go on, but for its tensors.
struct RunState {
  int64_t step = 0;     // Steps done.
  int64_t cursor = 0;   // Samples drawn.
  int64_t updates = 0;  // Steps that reached the weights.
  int64_t weights_seed = 0;
  std::string model_fingerprint;
  std::string data_fingerprint;
  std::string base_digest;  // Empty unless the run is a LoRA on weights that are not its model's.
  recipe::Values settings;
};

// One checkpoint folder. A file that is damaged is a UserError when it is read.
class Checkpoint {
 public:
  enum class Part { kWeights, kMoments, kEma };

  explicit Checkpoint(std::filesystem::path folder);
  static bool is_one(const std::filesystem::path& folder);
  static void write(const std::filesystem::path& folder, const RunState& state,
                    const TrainedTensors& tensors);
  // Stores a LoRA run's own base beside its checkpoints, once for all of them. Returns its digest.
  static std::string write_base(const std::filesystem::path& checkpoints, const nn::NamedTensors& base);

  const std::filesystem::path& folder() const { return folder_; }
  const RunState& state() const { return state_; }
  recipe::Recipe recipe() const;
  bool has(Part part) const;
  // Empty if the checkpoint has no such part.
  nn::NamedTensors read(Part part) const;
  // `auto` is the moving average if there is one.
  Part choose(recipe::Weights wanted) const;
  // What a denoiser needs to become this checkpoint.
  Weights weights(Part part) const;

 private:
  std::filesystem::path folder_;
  RunState state_;
  std::map<std::string, std::string> digests_;
};

// A checkpoint that a later release wrote. It is not damaged, and must not be passed over as if it were.
class NewerFormat : public UserError {
 public:
  using UserError::UserError;
};

std::filesystem::path checkpoint_folder(const std::filesystem::path& checkpoints, int64_t step);
// Ascending.
std::vector<int64_t> checkpoint_steps(const std::filesystem::path& checkpoints);
void keep_newest_checkpoints(const std::filesystem::path& checkpoints, int64_t count);

}  // namespace reelflow::engine
