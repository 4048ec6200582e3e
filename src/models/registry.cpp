#include "models/registry.h"

#include <map>

#include "base/error.h"
#include "base/text.h"
#include "models/wan/family.h"
#include "nn/model_config.h"

namespace reelflow::models {
namespace {

const std::map<std::string, std::unique_ptr<Model> (*)()> kPresets = {
    {"tiny", wan::tiny},
    {"wan-1.3b", wan::wan_1_3b},
    {"wan-14b", wan::wan_14b},
    {"wan-shallow", wan::wan_shallow},
};

// By the class that the transformer's configuration names.
const std::map<std::string, std::unique_ptr<Model> (*)(std::shared_ptr<nn::ModelFiles>)> kFamilies = {
    {"WanTransformer3DModel", wan::open},
};

}  // namespace

bool is_preset(const std::string& name) { return kPresets.contains(ascii_lower(name)); }

std::unique_ptr<Model> open_model(const std::string& name) {
  if (is_preset(name)) return kPresets.at(ascii_lower(name))();
  const std::shared_ptr<nn::ModelFiles> files = nn::open_model_files(name);
  const std::string remedy =
      "give a Wan 2.1 text-to-video model in Diffusers' layout, such as Wan-AI/Wan2.1-T2V-1.3B-Diffusers";
  const std::string config_name = "transformer/config.json";
  if (!files->first_of({config_name})) throw UserError({name, "has no " + config_name, remedy});

  const nn::ModelConfig config(files->fetch(config_name));
  const auto family = kFamilies.find(config.get<std::string>("_class_name"));
  if (family == kFamilies.end()) config.refuse("_class_name", remedy);
  return family->second(files);
}

}  // namespace reelflow::models
