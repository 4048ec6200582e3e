#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace reelflow::nn {

// The files of a Diffusers pipeline, in a folder or on the Hugging Face hub. Names are relative, such as
// "vae/config.json". A hub file is downloaded only when it is first asked for.
class ModelFiles {
 public:
  virtual ~ModelFiles() = default;

  // The folder or hub id, for messages.
  virtual std::string origin() const = 0;
  // The first of `names` that the model has. One that is already on this machine wins over one that is not.
  virtual std::optional<std::string> first_of(const std::vector<std::string>& names) = 0;
  // Local paths, in the order of `names`. A missing file is a UserError.
  virtual std::vector<std::filesystem::path> fetch_all(const std::vector<std::string>& names) = 0;
  // For optional files: where the hub cannot be asked, one that the cache lacks counts as absent.
  virtual bool has(const std::string& name) { return first_of({name}).has_value(); }

  std::filesystem::path fetch(const std::string& name) { return fetch_all({name}).front(); }
  // The safetensors file of a component such as "vae", or the shards that its index lists.
  std::vector<std::filesystem::path> fetch_weights(const std::string& component);
  // Identifies a component's configuration and weights by their content.
  std::string fingerprint_of(const std::string& component);
};

// Whether `name` names an entry of a folder, and nothing outside or below it.
bool is_plain_name(const std::string& name);

// `model` is a folder, else a hub id. Anything else is a UserError.
std::shared_ptr<ModelFiles> open_model_files(const std::string& model);

}  // namespace reelflow::nn
