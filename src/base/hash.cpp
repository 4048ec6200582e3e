#include "base/hash.h"

#include <fmt/core.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/files.h"

namespace reelflow {

struct Digest::State {
  XXH3_state_t xxh3;
};

Digest::Digest() : state_(std::make_unique<State>()) { XXH3_128bits_reset(&state_->xxh3); }

Digest::~Digest() = default;

void Digest::add(std::string_view bytes) { XXH3_128bits_update(&state_->xxh3, bytes.data(), bytes.size()); }

std::string Digest::hex() const {
  const XXH128_hash_t digest = XXH3_128bits_digest(&state_->xxh3);
  return fmt::format("{:016x}{:016x}", digest.high64, digest.low64);
}

uint64_t hash64(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

std::string fingerprint(const std::vector<std::string>& values) {
  Digest digest;
  for (const std::string& value : values) {
    const uint64_t length = value.size();
    digest.add({reinterpret_cast<const char*>(&length), sizeof length});
    digest.add(value);
  }
  return digest.hex();
}

std::string file_digest(const fs::path& path) {
  File file(path, File::Mode::kRead);
  Digest digest;
  std::vector<char> buffer(1 << 18);
  while (const int64_t count = file.read(buffer.data(), std::ssize(buffer)))
    digest.add(std::string_view(buffer.data(), count));
  return digest.hex();
}

}  // namespace reelflow
