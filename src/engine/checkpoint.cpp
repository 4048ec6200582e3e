#include "engine/checkpoint.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "recipe/resolve.h"

namespace reelflow::engine {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RunState, step, cursor, updates, weights_seed, model_fingerprint,
                                   data_fingerprint, base_digest, settings)

namespace {

constexpr int64_t kFormatVersion = 1;
constexpr const char* kStateFile = "state.json";
constexpr const char* kBaseFile = "base.safetensors";
constexpr std::string_view kFolderPrefix = "step-";

std::string file_of(Checkpoint::Part part) {
  constexpr std::array kFiles = {"weights.safetensors", "moments.safetensors", "ema.safetensors"};
  return kFiles.at(static_cast<size_t>(part));
}

[[noreturn]] void refuse_damaged(const fs::path& file) {
  throw UserError({file, "is damaged", "restore it from a copy, or use an earlier checkpoint"});
}

nn::NamedTensors read_checked(const fs::path& file, const std::string& digest) {
  if (file_digest(file) != digest) refuse_damaged(file);
  return nn::read_safetensors(file).tensors;
}

}  // namespace

Checkpoint::Checkpoint(fs::path folder) : folder_(std::move(folder)) {
  const Json json = read_json(folder_ / kStateFile);
  try {
    if (const auto version = json.at("version").get<int64_t>(); version > kFormatVersion) {
      throw NewerFormat({folder_, fmt::format("has format version {}, from a later reelflow", version),
                         "upgrade reelflow"});
    }
    json.at("run").get_to(state_);
    json.at("files").get_to(digests_);
  } catch (const Json::exception&) {
    refuse_damaged(folder_ / kStateFile);
  }
  if (!has(Part::kWeights)) refuse_damaged(folder_ / kStateFile);
}

bool Checkpoint::is_one(const fs::path& folder) { return fs::exists(folder / kStateFile); }

void Checkpoint::write(const fs::path& folder, const RunState& state, const TrainedTensors& tensors) {
  Staged staged(folder);
  make_folders(staged.path());
  Json json = {{"version", kFormatVersion}, {"run", state}};
  const auto write_part = [&](Part part, const nn::NamedTensors& named) {
    if (!named.empty())
      json["files"][file_of(part)] = nn::write_safetensors(staged.path() / file_of(part), named);
  };
  write_part(Part::kWeights, tensors.weights);
  write_part(Part::kMoments, tensors.moments);
  write_part(Part::kEma, tensors.ema);
  File(staged.path() / kStateFile, File::Mode::kReplace)
      .write(json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
  staged.commit();
}

std::string Checkpoint::write_base(const fs::path& checkpoints, const nn::NamedTensors& base) {
  Staged staged(checkpoints / kBaseFile);
  std::string digest = nn::write_safetensors(staged.path(), base);
  staged.commit();
  return digest;
}

recipe::Recipe Checkpoint::recipe() const { return recipe::resolve({state_.settings}); }

bool Checkpoint::has(Part part) const { return digests_.contains(file_of(part)); }

nn::NamedTensors Checkpoint::read(Part part) const {
  return has(part) ? read_checked(folder_ / file_of(part), digests_.at(file_of(part))) : nn::NamedTensors();
}

Checkpoint::Part Checkpoint::choose(recipe::Weights wanted) const {
  if (wanted == recipe::Weights::kEma && !has(Part::kEma)) {
    throw UserError(
        {folder_, "has no EMA weights", "ask for the live weights, or train with train.ema=0.999"});
  }
  return wanted != recipe::Weights::kLive && has(Part::kEma) ? Part::kEma : Part::kWeights;
}

Weights Checkpoint::weights(Part part) const {
  const recipe::Recipe::Lora lora = recipe().lora;
  Weights weights = {.seed = state_.weights_seed, .adapter_scale = lora.scale(), .origin = folder_};
  (lora.rank > 0 ? weights.adapters : weights.base) = read(part);
  if (!state_.base_digest.empty())
    weights.base = read_checked(folder_.parent_path() / kBaseFile, state_.base_digest);
  return weights;
}

fs::path checkpoint_folder(const fs::path& checkpoints, int64_t step) {
  return checkpoints / fmt::format("{}{:08}", kFolderPrefix, step);
}

std::vector<int64_t> checkpoint_steps(const fs::path& checkpoints) {
  std::vector<int64_t> steps;
  if (!fs::exists(checkpoints)) return steps;
  for (const auto& entry : fs::directory_iterator(checkpoints)) {
    const std::string name = entry.path().filename();
    int64_t step = 0;
    std::from_chars(name.data() + std::min(name.size(), kFolderPrefix.size()), name.data() + name.size(),
                    step);
    if (entry.path() == checkpoint_folder(checkpoints, step)) steps.push_back(step);
  }
  std::ranges::sort(steps);
  return steps;
}

void keep_newest_checkpoints(const fs::path& checkpoints, int64_t count) {
  const std::vector<int64_t> steps = checkpoint_steps(checkpoints);
  for (int64_t i = 0; i + count < std::ssize(steps); ++i) {
    // Renamed first, so that a kill cannot leave half a checkpoint under its name.
    const fs::path folder = checkpoint_folder(checkpoints, steps[i]);
    const Staged doomed(folder);
    fs::rename(folder, doomed.path());
  }
}

}  // namespace reelflow::engine
