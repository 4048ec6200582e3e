#include "data/caption.h"

#include <string_view>

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace reelflow::data {
namespace {

constexpr int64_t kLargestCaption = 64 << 10;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

}  // namespace

std::string read_caption(const fs::path& path) {
  const std::string bytes = read_file(path, kLargestCaption);
  // UTF-16 without a mark can pass for UTF-8, but for its zeros.
  if (!is_utf8(bytes) || bytes.find('\0') != std::string::npos) {
    throw UserError({.subject = path, .cause = "is not UTF-8 text", .remedy = "save it as UTF-8"});
  }
  std::string_view text = bytes;
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  std::string caption;
  char previous = '\0';
  for (const char letter : trim(text)) {
    if (letter != '\n' || previous != '\r') caption += letter == '\r' ? '\n' : letter;
    previous = letter;
  }
  return caption;
}

}  // namespace reelflow::data
