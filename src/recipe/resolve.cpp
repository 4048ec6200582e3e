#include "recipe/resolve.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "recipe/values.h"

namespace reelflow::recipe {
namespace {

namespace fs = std::filesystem;

constexpr size_t kLongestQuote = 80;

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j < row.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == to[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

// A key with its section left out, or a section alone, is nearer than any misspelling.
size_t distance_to_key(const std::string& typed, const std::string& key) {
  if (key.ends_with("." + typed) || key.starts_with(typed + ".")) return 0;
  return edit_distance(typed, key);
}

void apply(const Values& layer, Recipe& recipe) {
  for (const auto& [key, text] : layer) {
    try {
      find_setting(key).parse(recipe, text);
    } catch (const BadValue& expected) {
      throw UserError({.subject = key,
                       .cause = fmt::format("cannot be \"{}\"", text.substr(0, kLongestQuote)),
                       .remedy = fmt::format("give {}", expected.what())});
    }
  }
  // The two ways to give a run's length are one choice, so a later layer replaces either.
  const bool gives_steps = layer.contains("train.steps") && recipe.train.steps > 0;
  const bool gives_epochs = layer.contains("train.epochs") && recipe.train.epochs > 0;
  if (gives_steps && gives_epochs) {
    throw UserError({"train.steps", "is given together with train.epochs", "give only one of them"});
  }
  if (gives_steps) recipe.train.epochs = 0;
  if (gives_epochs) recipe.train.steps = 0;
}

std::string expand_home(const std::string& path) {
  const char* home = std::getenv("HOME");
  return home != nullptr && path.starts_with("~/") ? home + path.substr(1) : path;
}

// Absolute, so that the recipe saved with a run works from any folder.
void anchor(std::string& path) {
  if (!path.empty()) path = fs::weakly_canonical(fs::absolute(expand_home(path)));
}

void check_combinations(const Recipe& recipe) {
  if (recipe.train.steps == 0 && recipe.train.epochs == 0) {
    throw UserError({"train.steps", "is 0, and so is train.epochs", "give the run a length"});
  }
  if (recipe.lora.alpha && recipe.lora.rank == 0) {
    throw UserError({"lora.alpha", "is given without lora.rank", "add lora.rank=32, or leave it out"});
  }
  if (recipe.store == "none") {
    throw UserError({"store", "cannot be none: samples are encoded before training", "give a folder"});
  }
}

}  // namespace

const Setting& find_setting(const std::string& key, const std::string& source) {
  const auto& settings = all_settings();
  const auto found = std::ranges::find(settings, key, &Setting::key);
  if (found != settings.end()) return *found;
  const std::string shown = key.substr(0, kLongestQuote);
  const auto nearest = std::ranges::min_element(
      settings, {}, [&](const Setting& setting) { return distance_to_key(shown, setting.key); });
  throw UserError(
      {.subject = source,
       .cause = fmt::format("there is no setting \"{}\"", shown),
       .remedy = fmt::format("did you mean {}? `reelflow train --help` lists them all", nearest->key)});
}

Recipe resolve(const std::vector<Values>& layers) {
  Recipe recipe;
  for (const Setting& setting : all_settings()) {
    if (setting.fallback != kFromModel) setting.parse(recipe, setting.fallback);
  }
  for (const Values& layer : layers) apply(layer, recipe);
  check_combinations(recipe);

  if (recipe.lora.rank > 0 && !recipe.lora.alpha) recipe.lora.alpha = static_cast<double>(recipe.lora.rank);
  if (recipe.store.empty() && !recipe.output.empty()) recipe.store = fs::path(recipe.output) / "store";
  recipe.model = expand_home(recipe.model);
  for (std::string* path : {&recipe.data, &recipe.output, &recipe.store, &recipe.train.from,
                            &recipe.sample.to, &recipe.exported.to, &recipe.init.to}) {
    anchor(*path);
  }
  return recipe;
}

Values values_of(const Recipe& recipe) {
  Values values;
  for (const Setting& setting : all_settings()) values[setting.key] = setting.print(recipe);
  return values;
}

void require_setting(const std::string& value, const std::string& key) {
  if (!value.empty()) return;
  throw UserError({key, "is not given", fmt::format("add {}=... ({})", key, find_setting(key).help)});
}

}  // namespace reelflow::recipe
