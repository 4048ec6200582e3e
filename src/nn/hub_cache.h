#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "base/files.h"

namespace reelflow::nn {

// The first of these environment variables that is set and not empty.
std::optional<std::string> first_variable(std::initializer_list<const char*> names);
// Whether the first of them that is set says 1, on, yes or true.
bool variable_is_on(std::initializer_list<const char*> names);
// From HF_TOKEN or the file that `hf auth login` writes. Empty if there is none.
std::string hub_token();

// Commits and etags name files in the cache, so nothing else may pass for one.
bool is_hex_digest(const std::string& text);

// One model's part of the Hugging Face cache, laid out and locked as huggingface_hub does.
class HubCache {
 public:
  explicit HubCache(const std::string& id);

  // The commit that `main` stood at when the model was first fetched.
  std::optional<std::string> commit() const;
  void set_commit(const std::string& commit) const;
  fs::path commit_file() const { return folder_ / "refs/main"; }

  fs::path snapshot(const std::string& commit, const std::string& name) const;
  fs::path blob(const std::string& etag) const { return folder_ / "blobs" / etag; }
  fs::path partial_blob(const std::string& etag) const { return blob(etag + ".incomplete"); }
  // An empty file that says that the commit has no file of this name.
  fs::path absence_note(const std::string& commit, const std::string& name) const;

  // Waits until no other process is fetching the blob. The lock ends with the File.
  File lock(const std::string& etag) const;
  // Gives a whole blob its name in the snapshot.
  void publish(const std::string& etag, const fs::path& snapshot_file) const;

 private:
  fs::path folder_;
};

}  // namespace reelflow::nn
