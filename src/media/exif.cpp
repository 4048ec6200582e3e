#include "media/exif.h"

#include <string_view>

namespace reelflow::media {
namespace {

constexpr size_t kOrientationTag = 0x112;

// What lies past the end reads as nothing.
size_t number_at(std::string_view bytes, size_t place, size_t length, bool big_endian = true) {
  if (place + length > bytes.size()) return 0;
  size_t number = 0;
  for (size_t i = 0; i < length; ++i) {
    number = number << 8 | static_cast<uint8_t>(bytes[place + (big_endian ? i : length - 1 - i)]);
  }
  return number;
}

// A chunk is its length, its name, its content and a checksum.
std::string_view exif_chunk_of(std::string_view png) {
  for (size_t chunk = 8; chunk + 8 <= png.size(); chunk += 12 + number_at(png, chunk, 4)) {
    if (png.substr(chunk + 4, 4) == "eXIf") return png.substr(chunk + 8, number_at(png, chunk, 4));
  }
  return {};
}

}  // namespace

int64_t exif_orientation_in(std::span<const uint8_t> file) {
  // EXIF is laid out as a TIFF file: a byte order, then the place of a directory of 12-byte entries.
  std::string_view tiff(reinterpret_cast<const char*>(file.data()), file.size());
  if (tiff.starts_with("\x89PNG")) tiff = exif_chunk_of(tiff);
  const bool big_endian = tiff.starts_with("MM");
  if (!big_endian && !tiff.starts_with("II")) return 0;
  const size_t directory = number_at(tiff, 4, 4, big_endian);
  for (size_t i = 0; i < number_at(tiff, directory, 2, big_endian); ++i) {
    const size_t entry = directory + 2 + 12 * i;
    if (number_at(tiff, entry, 2, big_endian) == kOrientationTag) {
      return static_cast<int64_t>(number_at(tiff, entry + 8, 2, big_endian));
    }
  }
  return 0;
}

}  // namespace reelflow::media
