#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// XXH3 throughout. The results are stored in users' files, so they must never change.
namespace reelflow {

uint64_t hash64(std::string_view bytes, uint64_t seed = 0);

// 32 hex digits that identify bytes given in pieces.
class Digest {
 public:
  Digest();
  ~Digest();
  void add(std::string_view bytes);
  std::string hex() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// 32 hex digits that identify a list of values; where one value ends and the next begins counts too.
std::string fingerprint(const std::vector<std::string>& values);

// 32 hex digits that identify a file's content.
std::string file_digest(const std::filesystem::path& path);

}  // namespace reelflow
