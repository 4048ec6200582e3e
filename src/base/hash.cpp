#include "base/hash.h"

#include <sys/stat.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cerrno>
#include <ctime>

#include "base/error.h"
#include "base/files.h"
#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"

namespace reelflow {
namespace {

constexpr int64_t kDigestLength = 32;
constexpr int64_t kSmallestRemembered = int64_t{64} << 20;

}  // namespace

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

std::string remembered_file_digest(const fs::path& path) {
  throw_if_stop_requested();
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw_file_error(path, "read", errno);
  // A file changed just now could change again within the same tick of its clock.
  const bool settled = std::time(nullptr) - status.st_ctim.tv_sec > 2;
  if (status.st_size < kSmallestRemembered || !settled) return file_digest(path);

  const std::string identity =
      fmt::format("{} {} {} {} {}", status.st_ino, status.st_size, status.st_mtim.tv_sec,
                  status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  const fs::path note =
      user_cache_folder() / "reelflow/digests" / fingerprint({fs::canonical(path), identity});
  std::error_code missing;
  if (fs::file_size(note, missing) == kDigestLength) return read_file(note, kDigestLength);

  log::info("Fingerprinting {} ({})", path.filename().string(), format_bytes(status.st_size));
  std::string digest = file_digest(path);
  try {
    write_file_atomically(note, digest);
  } catch (const UserError& error) {
    log::warn("the fingerprint will be worked out again next time: {}", error.what());
  }
  return digest;
}

}  // namespace reelflow
