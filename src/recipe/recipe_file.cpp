#include "recipe/recipe_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "recipe/resolve.h"

namespace reelflow::recipe {
namespace {

constexpr int64_t kLargestRecipe = 1 << 20;
constexpr size_t kLongestList = 4096;
constexpr int64_t kFormatVersion = 1;
constexpr const char* kVersionKey = "version";

bool is_section(const std::string& key) {
  return std::ranges::any_of(all_settings(),
                             [&](const Setting& setting) { return setting.key.starts_with(key + "."); });
}

std::string text_of(const YAML::Node& node, const Setting& setting, const std::string& source) {
  if (node.IsScalar()) return node.Scalar();
  if (node.IsNull()) return "";
  const auto is_short = [](const YAML::Node& item) { return item.IsScalar() && item.Scalar().size() < 32; };
  if (setting.is_text || !node.IsSequence() || node.size() > kLongestList ||
      !std::all_of(node.begin(), node.end(), is_short)) {
    throw UserError(
        {source, setting.key + " takes one value", "put text that has brackets or colons in quotes"});
  }
  return fmt::to_string(fmt::join(node.as<std::vector<std::string>>(), ", "));
}

void check_version(const YAML::Node& node, const std::string& source) {
  if (node.as<int64_t>(-1) == kFormatVersion) return;
  throw UserError({source, fmt::format("this reelflow reads recipes of version {} only", kFormatVersion),
                   "upgrade reelflow, or correct the version"});
}

// Only known sections are entered, so aliases and nesting cannot make this long.
void flatten(const YAML::Node& map, const std::string& prefix, const fs::path& path, Values& values) {
  for (const auto& entry : map) {
    const std::string key = prefix + ascii_lower(trim(entry.first.Scalar()));
    const std::string source = fmt::format("{}, line {}", path.string(), entry.first.Mark().line + 1);
    if (key == kVersionKey) {
      check_version(entry.second, source);
    } else if (is_section(key) && (entry.second.IsMap() || entry.second.IsNull())) {
      flatten(entry.second, key + ".", path, values);
    } else if (!values.emplace(key, text_of(entry.second, find_setting(key, source), source)).second) {
      throw UserError({source, key + " is given twice", "remove one of them"});
    }
  }
}

// What editors and web pages leave in a file, which the parser's own message would not give away.
std::string remedy_for_bad_yaml(const std::string& text) {
  const auto has = [&](const char* piece) { return text.find(piece) != std::string::npos; };
  if (has("```")) return "remove the ``` lines";
  if (has("\u00a0")) return "replace the no-break spaces with plain ones";
  if (has("\n\t")) return "indent with spaces, not tabs";
  if (has("\r") && !has("\n")) return "save it with LF or CRLF line ends, not CR";
  return "check the indentation, and put text that has colons in quotes";
}

std::string quoted_if_needed(const std::string& text) {
  YAML::Emitter scalar;
  if (text.empty()) scalar << YAML::DoubleQuoted;
  scalar << text;
  return scalar.c_str();
}

}  // namespace

Values read_recipe(const fs::path& path) {
  const std::string yaml = read_file(path, kLargestRecipe);
  Values values;
  try {
    for (const YAML::Node& document : YAML::LoadAll(yaml)) {
      if (!document.IsMap() && !document.IsNull()) {
        throw UserError(
            {path, "is not a recipe", "write one `key: value` on each line, with a space after the colon"});
      }
      flatten(document, "", path, values);
    }
  } catch (const YAML::Exception& error) {
    throw UserError({.subject = fmt::format("{}, line {}", path.string(), error.mark.line + 1),
                     .cause = fmt::format("is not valid YAML ({})", error.msg),
                     .remedy = remedy_for_bad_yaml(yaml)});
  }
  for (const auto& [key, text] : values) {
    if (!is_utf8(text)) throw UserError({path, key + " is not UTF-8", "save the file as UTF-8"});
  }
  return values;
}

std::vector<Values> read_arguments(const std::vector<std::string>& arguments) {
  Values from_file;
  Values typed;
  std::error_code no_such_file;
  for (const std::string& argument : arguments) {
    const size_t equals = argument.find('=');
    const bool first = &argument == arguments.data();
    if (first && (equals == std::string::npos || fs::is_regular_file(argument, no_such_file))) {
      from_file = read_recipe(argument);
    } else if (equals == std::string::npos) {
      throw UserError({.subject = "the command line",
                       .cause = fmt::format("\"{}\" is not key=value", argument),
                       .remedy = "name the recipe first, and put a value that has spaces in quotes"});
    } else {
      typed[find_setting(ascii_lower(argument.substr(0, equals))).key] = argument.substr(equals + 1);
    }
  }
  return {from_file, typed};
}

std::string format_recipe(const Values& values) {
  std::string yaml = fmt::format("{}: {}\n", kVersionKey, kFormatVersion);
  std::string open_section;
  for (const Setting& setting : all_settings()) {
    const auto value = values.find(setting.key);
    if (value == values.end()) continue;
    std::string name = setting.key;
    if (const size_t dot = name.find('.'); dot != std::string::npos) {
      const std::string section = name.substr(0, dot);
      if (std::exchange(open_section, section) != section) yaml += fmt::format("\n{}:\n", section);
      name = "  " + name.substr(dot + 1);
    }
    const std::string line =
        name + ": " + (setting.is_text ? quoted_if_needed(value->second) : value->second);
    yaml += fmt::format("{:<28}  # {}\n", line, setting.help);
  }
  return yaml;
}

}  // namespace reelflow::recipe
