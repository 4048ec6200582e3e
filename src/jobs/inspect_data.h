#pragma once

#include <filesystem>

#include "base/json.h"

// Flat descriptions for `reelflow inspect`, each with a "kind". None of them writes anything.
namespace reelflow::jobs {

OrderedJson describe_clip(const std::filesystem::path& path);
OrderedJson describe_data_folder(const std::filesystem::path& path);
OrderedJson describe_store(const std::filesystem::path& path);
bool is_store(const std::filesystem::path& path);

}  // namespace reelflow::jobs
