// read_clip_probe CLIP WIDTH HEIGHT FPS MOST_FRAMES RGB_FILE: prints what it found, as JSON.

#include <iostream>
#include <string>

#include "base/files.h"
#include "base/json.h"
#include "media/bad_media.h"
#include "media/clip.h"

int main(int count, char** arguments) try {
  using namespace reelflow;
  require(count == 7, "there are six arguments");
  media::Clip clip(arguments[1]);
  const media::Picture picture = clip.picture();
  const auto [footage, pixels] = std::move(clip).read(
      {std::stol(arguments[2]), std::stol(arguments[3]), std::stod(arguments[4]), std::stol(arguments[5])});
  File(arguments[6], File::Mode::kReplace)
      .write({reinterpret_cast<const char*>(pixels.data()), pixels.size()});
  std::cout << json_line({{"size", {picture.width, picture.height}},
                          {"frames", footage.frames},
                          {"seconds", footage.seconds},
                          {"later_damage", footage.later_damage}});
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return dynamic_cast<const reelflow::media::BadMedia*>(&error) != nullptr ? 2 : 1;
}
