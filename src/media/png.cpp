#include "media/png.h"

#include "base/files.h"
#include "media/encoding.h"

namespace reelflow::media {

void write_png(const fs::path& path, int64_t width, int64_t height, std::span<const uint8_t> rgb_frame) {
  const Codec encoder = new_encoder("png", width, height, AV_PIX_FMT_RGB24);
  expect_success(avcodec_open2(encoder.get(), nullptr, nullptr), "start the PNG encoder");
  expect_success(avcodec_send_frame(encoder.get(), rgb_frame_of(rgb_frame, width, height).get()),
                 "encode a PNG");
  const Packet packet = new_packet();
  expect_success(avcodec_receive_packet(encoder.get(), packet.get()), "finish a PNG");
  write_file_atomically(path,
                        {reinterpret_cast<const char*>(packet->data), static_cast<size_t>(packet->size)});
}

}  // namespace reelflow::media
