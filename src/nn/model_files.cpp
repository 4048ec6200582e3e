#include "nn/model_files.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/file_memo.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/json.h"
#include "nn/hub.h"

namespace reelflow::nn {
namespace {

constexpr const char* kIndexSuffix = ".index.json";

class FolderFiles : public ModelFiles {
 public:
  explicit FolderFiles(fs::path folder) : folder_(std::move(folder)) {}

  std::string origin() const override { return folder_; }

  std::optional<std::string> first_of(const std::vector<std::string>& names) override {
    for (const std::string& name : names) {
      std::error_code error;
      if (fs::is_regular_file(folder_ / name, error)) return name;
      if (error == std::errc::permission_denied) throw_file_error(folder_ / name, "read", error.value());
    }
    return std::nullopt;
  }

  std::vector<fs::path> fetch_all(const std::vector<std::string>& names) override {
    std::vector<fs::path> paths;
    for (const std::string& name : names) {
      paths.push_back(folder_ / name);
      if (has(name)) continue;
      throw UserError({.subject = paths.back(),
                       .cause = "is missing",
                       .remedy = "set model to the folder of a whole pipeline in Diffusers' layout"});
    }
    return paths;
  }

 private:
  fs::path folder_;
};

std::vector<std::string> shards_listed_in(const fs::path& index, const std::string& component) {
  const auto refuse = [&](const std::string& cause) {
    throw UserError({.subject = index, .cause = cause, .remedy = "restore the file, or download it again"});
  };
  const Json contents = read_json(index);
  const auto weight_map = contents.find("weight_map");
  if (weight_map == contents.end() || weight_map->empty()) refuse("lists no weights");

  std::set<std::string> shards;
  for (const Json& shard : *weight_map) {
    if (!shard.is_string() || !is_plain_name(shard)) {
      refuse("lists the shard " + shard.dump() + ", which is not the name of a file beside it");
    }
    shards.insert(fs::path(component) / shard.get<std::string>());
  }
  return {shards.begin(), shards.end()};
}

}  // namespace

std::vector<fs::path> ModelFiles::fetch_weights(const std::string& component) {
  std::vector<std::string> candidates;
  for (const char* file : {"/diffusion_pytorch_model.safetensors", "/model.safetensors"}) {
    candidates.push_back(component + file + kIndexSuffix);
    candidates.push_back(component + file);
  }
  const auto name = first_of(candidates);
  if (!name) {
    throw UserError({.subject = fs::path(origin()) / component,
                     .cause = "holds no diffusion_pytorch_model.safetensors or model.safetensors",
                     .remedy = "use a pipeline in Diffusers' layout, saved as safetensors"});
  }
  const fs::path file = fetch(*name);
  return name->ends_with(kIndexSuffix) ? fetch_all(shards_listed_in(file, component)) : std::vector{file};
}

std::string ModelFiles::fingerprint_of(const std::string& component) {
  std::vector<std::string> digests = {file_digest(fetch(component + "/config.json"))};
  for (const fs::path& file : fetch_weights(component)) digests.push_back(remembered_file_digest(file));
  return fingerprint(digests);
}

bool is_plain_name(const std::string& name) {
  const auto misleads = [](unsigned char letter) { return letter == '/' || letter < ' '; };
  return !name.empty() && name != "." && name != ".." && std::ranges::none_of(name, misleads);
}

std::shared_ptr<ModelFiles> open_model_files(const std::string& model) {
  std::error_code error;
  if (fs::is_directory(model, error)) return std::make_shared<FolderFiles>(model);
  const bool exists = fs::exists(model, error);
  if (!exists && is_hub_id(model)) return open_hub_model(model);
  throw UserError({.subject = model,
                   .cause = exists ? "is a file, not a folder" : "is neither a folder nor a hub id",
                   .remedy = "set model to a folder in Diffusers' layout, or to a hub id such as "
                             "Wan-AI/Wan2.1-T2V-1.3B-Diffusers"});
}

}  // namespace reelflow::nn
