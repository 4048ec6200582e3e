#include "base/json.h"

#include "base/error.h"
#include "base/files.h"

namespace reelflow {
namespace {

constexpr int kDeepestNesting = 64;
constexpr int64_t kLargestFile = int64_t{256} << 20;

// Checked before parsing, because copying or printing a deep value would overflow the stack.
bool nested_too_deeply(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size() && depth <= kDeepestNesting; ++i) {
    const char letter = text[i];
    if (letter == '"') quoted = !quoted;
    if (quoted && letter == '\\') ++i;
    if (!quoted && (letter == '[' || letter == '{')) ++depth;
    if (!quoted && (letter == ']' || letter == '}')) --depth;
  }
  return depth > kDeepestNesting;
}

}  // namespace

Json parse_json(std::string_view text, const std::string& source) {
  const std::string remedy = "restore the file, or download it again";
  if (nested_too_deeply(text)) throw UserError({source, "is nested deeper than 64 levels", remedy});
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    throw UserError({source, "is not valid JSON (" + std::string(error.what()).substr(0, 200) + ")", remedy});
  }
}

Json read_json(const std::filesystem::path& path) { return parse_json(read_file(path, kLargestFile), path); }

std::string json_line(const OrderedJson& value) {
  return value.dump(-1, ' ', false, OrderedJson::error_handler_t::replace);
}

}  // namespace reelflow
