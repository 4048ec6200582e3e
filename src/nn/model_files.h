#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace reelflow::nn {

// The files of a Diffusers pipeline, in a folder or on the Hugging Face hub. Names are relative, such as
// "vae/config.json". A hub file is downloaded only when it is first asked for.
class ModelFiles {
 public:
  virtual ~ModelFiles() = default;

  virtual bool has(const std::string& name) = 0;
  // Local paths, in the order of `names`. A missing file is a UserError.
  virtual std::vector<std::filesystem::path> fetch_all(const std::vector<std::string>& names) = 0;

  std::filesystem::path fetch(const std::string& name) { return fetch_all({name}).front(); }
  // The safetensors file of a component such as "vae", or the shards that its index lists.
  std::vector<std::filesystem::path> fetch_weights(const std::string& component);
  // Identifies a component's configuration and weights by their content.
  std::string fingerprint_of(const std::string& component);
};

// `model` is a folder, else a hub id. Anything else is a UserError.
std::shared_ptr<ModelFiles> open_model_files(const std::string& model);

}  // namespace reelflow::nn
