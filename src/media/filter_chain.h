#pragma once

#include <string>

#include "media/ffmpeg.h"

namespace reelflow::media {

// Filters in FFmpeg's notation, each of which gives one frame for one. They run on the caller's thread.
class FilterChain {
 public:
  // `like` has the size, format and colour tags of the frames to come.
  FilterChain(const AVFrame& like, const std::string& filters);
  Frame apply(const AVFrame& frame);

 private:
  std::unique_ptr<AVFilterGraph, Release<avfilter_graph_free>> graph_;
  AVFilterContext* source_;
  AVFilterContext* sink_;
};

}  // namespace reelflow::media
