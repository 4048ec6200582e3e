#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "recipe/settings.h"

namespace reelflow::recipe {

// Reads YAML. Sections nest or are written with dots; keys may be in either letter case.
Values read_recipe(const std::filesystem::path& path);
// Reads `[RECIPE.yaml] [key=value ...]` as layers for resolve(): the file's, then the rest.
std::vector<Values> read_arguments(const std::vector<std::string>& arguments);
// YAML that read_recipe() turns back into `values`, with each setting's help as a comment.
std::string format_recipe(const Values& values);

}  // namespace reelflow::recipe
