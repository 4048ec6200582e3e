#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "recipe/recipe.h"

namespace reelflow::recipe {

// Settings as typed: "train.lr" -> "1e-4".
using Values = std::map<std::string, std::string>;

// What a change means to a run that resumes.
enum class OnResume { kFree, kApplies, kRefused };

struct Setting {
  std::string key;
  std::string fallback;  // kFromModel where each model brings its own.
  std::string help;
  OnResume on_resume;
  bool is_text;  // Free text or a path, as opposed to a number, size, list or choice.
  std::function<void(Recipe&, std::string_view)> parse;
  std::function<std::string(const Recipe&)> print;
};

inline constexpr const char* kFromModel = "the model's";

// In the order that help and recipes show them.
const std::vector<Setting>& all_settings();

}  // namespace reelflow::recipe
