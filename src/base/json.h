#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace reelflow {

using Json = nlohmann::json;
// Keeps its keys in the order given, for what people read. Slow to search.
using OrderedJson = nlohmann::ordered_json;

// Text that is malformed, or nested past 64 levels, is a UserError about `source`.
Json parse_json(std::string_view text, const std::string& source);
Json read_json(const std::filesystem::path& path);
// One line, without its end. Bytes that are not UTF-8, as file names may have, become U+FFFD.
std::string json_line(const OrderedJson& value);

}  // namespace reelflow
