#include "nn/hub_cache.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <regex>
#include <thread>

#include "base/error.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"

namespace reelflow::nn {
namespace {

constexpr int64_t kLargestNote = 4096;
constexpr size_t kShortestDigest = 32;
constexpr size_t kLongestDigest = 64;

// Expands a leading ~, $NAME and ${NAME}, and leaves what is not set as it is.
fs::path expanded(std::string path) {
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, "${HOME}");
  const std::regex variable(R"(\$(\w+)|\$\{(\w+)\})");
  std::string result;
  for (std::smatch match; std::regex_search(path, match, variable); path = match.suffix()) {
    const std::string name = match.str(1) + match.str(2);
    result += match.prefix().str() + first_variable({name.c_str()}).value_or(match.str());
  }
  return result + path;
}

fs::path hub_home() {
  return expanded(first_variable({"HF_HOME"}).value_or(user_cache_folder() / "huggingface"));
}

// The trimmed content of a short file; empty if it does not exist.
std::string read_note(const fs::path& path) {
  std::error_code error;
  return fs::exists(path, error) ? std::string(trim(read_file(path, kLargestNote))) : "";
}

}  // namespace

std::optional<std::string> first_variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return std::nullopt;
}

bool variable_is_on(std::initializer_list<const char*> names) {
  const std::string value = ascii_lower(first_variable(names).value_or(""));
  return value == "1" || value == "on" || value == "yes" || value == "true";
}

std::string hub_token() {
  if (variable_is_on({"HF_HUB_DISABLE_IMPLICIT_TOKEN"})) return {};
  const auto given = first_variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  const fs::path file = expanded(first_variable({"HF_TOKEN_PATH"}).value_or(hub_home() / "token"));
  std::string token = given ? std::string(trim(*given)) : read_note(file);
  if (std::ranges::any_of(token, [](unsigned char letter) { return letter <= ' ' || letter > '~'; })) {
    throw UserError({.subject = given ? "HF_TOKEN" : file.string(),
                     .cause = "does not hold a token: it has spaces or other odd characters",
                     .remedy = "copy the token again from huggingface.co/settings/tokens"});
  }
  return token;
}

bool is_hex_digest(const std::string& text) {
  return text.size() >= kShortestDigest && text.size() <= kLongestDigest &&
         text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

HubCache::HubCache(const std::string& id) {
  const auto root = first_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"});
  folder_ = fs::absolute(root ? expanded(*root) : hub_home() / "hub") /
            ("models--" + std::regex_replace(id, std::regex("/"), "--"));
}

std::optional<std::string> HubCache::commit() const {
  const std::string commit = read_note(commit_file());
  return is_hex_digest(commit) ? std::optional(commit) : std::nullopt;
}

void HubCache::set_commit(const std::string& commit) const { write_file_atomically(commit_file(), commit); }

fs::path HubCache::snapshot(const std::string& commit, const std::string& name) const {
  return folder_ / "snapshots" / commit / name;
}

fs::path HubCache::absence_note(const std::string& commit, const std::string& name) const {
  return folder_ / ".no_exist" / commit / name;
}

File HubCache::lock(const std::string& etag) const {
  const fs::path locks = folder_.parent_path() / ".locks" / folder_.filename();
  make_folders(locks);
  for (bool told = false;; told = true) {
    // Opened anew each time, because huggingface_hub may remove the file as it lets go.
    File file(locks / (etag + ".lock"), File::Mode::kAppend);
    if (file.try_lock()) return file;
    if (!told) log::info("Waiting for another process that is downloading the same file");
    throw_if_stop_requested();
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
  }
}

void HubCache::publish(const std::string& etag, const fs::path& snapshot_file) const {
  make_folders(snapshot_file.parent_path());
  std::error_code error;
  fs::remove(snapshot_file, error);  // A link whose blob was deleted.
  fs::create_symlink(blob(etag).lexically_relative(snapshot_file.parent_path()), snapshot_file, error);
  if (error) fs::rename(blob(etag), snapshot_file, error);  // This file system has no links.
  if (error) throw_file_error(snapshot_file, "written", error.value());
}

}  // namespace reelflow::nn
