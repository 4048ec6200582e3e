#include "nn/hub.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <regex>
#include <utility>

#include "base/error.h"
#include "base/log.h"
#include "base/progress.h"
#include "base/text.h"
#include "nn/hub_cache.h"
#include "nn/hub_client.h"
#include "nn/hub_download.h"

namespace reelflow::nn {
namespace {

constexpr size_t kLongestId = 200;
constexpr int64_t kLargestFile = int64_t{1} << 50;
constexpr int kMostRetries = 3;

// The cache does not know the answer, and the hub cannot be asked.
class Unreachable : public UserError {
 public:
  using UserError::UserError;
};

struct RemoteFile {
  std::string name;
  std::string etag;
  int64_t size = -1;
};

bool is_file(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

RemoteFile described_by(const HubReply& reply, const std::string& name) {
  const auto either = [&](const char* linked, const char* own) {
    return reply.header(reply.headers.contains(linked) ? linked : own);
  };
  RemoteFile file = {.name = name, .etag = either("x-linked-etag", "etag")};
  if (file.etag.starts_with("W/")) file.etag.erase(0, 2);
  std::erase(file.etag, '"');
  const std::string size = either("x-linked-size", "content-length");
  std::from_chars(size.data(), size.data() + size.size(), file.size);
  return file;
}

class HubFiles : public ModelFiles {
 public:
  explicit HubFiles(std::string id) : id_(std::move(id)), cache_(id_), commit_(cache_.commit()) {}

  std::string origin() const override { return id_; }

  bool has(const std::string& name) override {
    try {
      return ModelFiles::has(name);
    } catch (const Unreachable&) {
      // Other programs do not note every file that a model lacks, and their caches must work offline too.
      if (!commit_) throw;
      return false;
    }
  }

  std::optional<std::string> first_of(const std::vector<std::string>& names) override {
    auto found = std::ranges::find_if(names, [&](const std::string& name) { return cached(name); });
    if (found == names.end()) {
      found = std::ranges::find_if(names, [&](const std::string& name) { return look_up(name).has_value(); });
    }
    return found == names.end() ? std::nullopt : std::optional(*found);
  }

  std::vector<fs::path> fetch_all(const std::vector<std::string>& names) override {
    std::vector<RemoteFile> wanted;
    for (const std::string& name : names) {
      if (cached(name)) continue;
      const auto file = look_up(name);
      if (!file) throw UserError({id_, "has no " + name, "use a model in Diffusers' layout"});
      wanted.push_back(*file);
    }
    if (!wanted.empty()) download_all(wanted);
    std::vector<fs::path> paths(names.size());
    std::ranges::transform(names, paths.begin(),
                           [&](const auto& name) { return cache_.snapshot(*commit_, name); });
    return paths;
  }

 private:
  bool cached(const std::string& name) const { return commit_ && is_file(cache_.snapshot(*commit_, name)); }
  // Once the commit is known every file comes from it, so two versions are never mixed.
  std::string url_of(const std::string& name) const {
    return client_.url_of(id_, commit_.value_or("main"), name);
  }

  std::optional<RemoteFile> look_up(const std::string& name) {
    if (commit_ && is_file(cache_.absence_note(*commit_, name))) return std::nullopt;
    if (!answers_.contains(name)) answers_[name] = ask_hub(name);
    return answers_[name];
  }

  std::optional<RemoteFile> ask_hub(const std::string& name) {
    if (variable_is_on({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"})) {
      throw Unreachable({id_, not_here(name) + ", and the hub is switched off",
                         "unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE, or set model to a folder"});
    }
    HubReply reply = client_.head(url_of(name));
    for (int failures = 1; reply.server_is_struggling() && failures <= kMostRetries; ++failures) {
      pause_before_retry(failures);
      reply = client_.head(url_of(name));
    }

    const std::string code = reply.header("x-error-code");
    // Mirrors may give no code. Theirs is believed once the model is known to exist, but is not noted.
    if (reply.status == 404 && code.empty() && commit_) return std::nullopt;
    if (!reply.succeeded() && code != "EntryNotFound") refuse(name, reply);
    if (const std::string commit = reply.header("x-repo-commit"); !commit_ && is_hex_digest(commit)) {
      cache_.set_commit(commit);
      commit_ = commit;
    }
    if (!reply.succeeded()) {
      if (commit_) note_absence(name);
      return std::nullopt;
    }

    RemoteFile file = described_by(reply, name);
    if (!commit_ || !is_hex_digest(file.etag) || file.size < 0 || file.size > kLargestFile) {
      throw UserError({url_of(name), "came without a proper commit, etag and size",
                       "check that HF_ENDPOINT, and any proxy, leads to a Hugging Face hub"});
    }
    return file;
  }

  void note_absence(const std::string& name) const {
    try {
      write_file_atomically(cache_.absence_note(*commit_, name), "");
    } catch (const UserError& error) {  // A whole model in a read-only cache is still of use.
      log::warn("the hub will be asked again next time: {}", error.what());
    }
  }

  std::string not_here(const std::string& name) const {
    return commit_ ? fmt::format("has no {} in the cache", name) : "is neither a folder nor in the cache";
  }

  [[noreturn]] void refuse(const std::string& name, const HubReply& reply) const {
    const std::string code = reply.header("x-error-code");
    const std::string page = client_.endpoint() + "/" + id_;
    if (code == "RevisionNotFound" && commit_) {
      throw UserError({id_, "no longer has the version that is partly in the cache",
                       "delete " + cache_.commit_file().string() + " to fetch the current one"});
    }
    if (code == "GatedRepo") {
      throw UserError({id_, "is gated", "accept its terms at " + page + ", and set HF_TOKEN to your token"});
    }
    if (reply.status == 401 || reply.status == 403 || reply.status == 404) {
      throw UserError({id_,
                       fmt::format("is not a folder, and {} does not offer it ({})", client_.endpoint(),
                                   describe_failure(reply)),
                       "check the spelling; for a private model, set HF_TOKEN to a token that may read it"});
    }
    throw Unreachable({id_,
                       fmt::format("{}, and {} cannot be reached ({})", not_here(name), client_.endpoint(),
                                   describe_failure(reply)),
                       "check the connection and any proxy, or set model to a folder"});
  }

  int64_t bytes_held(const RemoteFile& file) const {
    if (is_file(cache_.blob(file.etag))) return file.size;
    std::error_code missing;
    const auto bytes = static_cast<int64_t>(fs::file_size(cache_.partial_blob(file.etag), missing));
    return missing || bytes > file.size ? 0 : bytes;
  }

  void download_all(const std::vector<RemoteFile>& files) const {
    int64_t total = 0;
    int64_t held = 0;
    for (const RemoteFile& file : files) {
      total += file.size;
      held += bytes_held(file);
    }
    const fs::path blobs = cache_.blob(files.front().etag).parent_path();
    make_folders(blobs);
    std::error_code unknown;
    if (const auto space = fs::space(blobs, unknown);
        space.capacity > 0 && std::cmp_less(space.available, total - held)) {
      throw UserError({.subject = blobs,
                       .cause = fmt::format("has {} free, and the download needs {}",
                                            format_bytes(space.available), format_bytes(total - held)),
                       .remedy = "free some disk space, or set HF_HOME to a folder on a larger disk"});
    }

    log::info("Downloading {}{} of {}: {}{}", files.front().name,
              files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : "", id_, format_bytes(total),
              held > 0 ? fmt::format(", of which {} is here already", format_bytes(held)) : "");
    Progress progress("Downloading", total, held, Progress::Unit::kBytes);
    int64_t finished = 0;
    for (const RemoteFile& file : files) {
      download_one(file, [&](int64_t bytes) { progress.update(finished + bytes); });
      finished += file.size;
    }
  }

  void download_one(const RemoteFile& file, const std::function<void(int64_t)>& report) const {
    const File lock = cache_.lock(file.etag);
    if (cached(file.name)) return;  // Another process fetched it while we waited.
    const fs::path blob = cache_.blob(file.etag);
    if (!is_file(blob)) {
      download(client_, url_of(file.name), cache_.partial_blob(file.etag), file.size, report);
      fs::rename(cache_.partial_blob(file.etag), blob);
    }
    cache_.publish(file.etag, cache_.snapshot(*commit_, file.name));
  }

  std::string id_;
  HubCache cache_;
  HubClient client_;
  std::optional<std::string> commit_;
  std::map<std::string, std::optional<RemoteFile>> answers_;
};

}  // namespace

bool is_hub_id(const std::string& model) {
  return model.size() <= kLongestId && std::regex_match(model, std::regex(R"(\w[\w.-]*/\w[\w.-]*)")) &&
         model.find("--") == std::string::npos && model.find("..") == std::string::npos;
}

std::shared_ptr<ModelFiles> open_hub_model(const std::string& id) { return std::make_shared<HubFiles>(id); }

}  // namespace reelflow::nn
