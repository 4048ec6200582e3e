// write_video_probe RGB_FILE WIDTH HEIGHT FPS MP4_FILE

#include <iostream>
#include <string>

#include "base/error.h"
#include "base/files.h"
#include "media/video_writer.h"

int main(int count, char** arguments) try {
  using namespace reelflow;
  require(count == 6, "there are five arguments");
  const std::string pixels = read_file(arguments[1], int64_t{1} << 30);
  const size_t width = std::stoul(arguments[2]);
  const size_t height = std::stoul(arguments[3]);
  media::VideoWriter writer(arguments[5], width, height, std::stod(arguments[4]));
  for (size_t first = 0; first < pixels.size(); first += height * width * 3) {
    writer.add({reinterpret_cast<const uint8_t*>(&pixels[first]), height * width * 3});
  }
  writer.finish();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return dynamic_cast<const reelflow::UserError*>(&error) != nullptr ? 2 : 1;
}
