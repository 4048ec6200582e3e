#include "media/filter_chain.h"

extern "C" {
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
}
#include <fmt/core.h>

namespace reelflow::media {

FilterChain::FilterChain(const AVFrame& like, const std::string& filters)
    : graph_(allocated(avfilter_graph_alloc())) {
  graph_->nb_threads = 1;
  const std::string whole = fmt::format("{},{},buffersink", source_filter_for(like), filters);
  expect_success(avfilter_graph_parse_ptr(graph_.get(), whole.c_str(), nullptr, nullptr, nullptr),
                 "parse a chain of filters");
  // Taken now, because configuring appends the conversions that it needs.
  source_ = graph_->filters[0];
  sink_ = graph_->filters[graph_->nb_filters - 1];
  expect_success(avfilter_graph_config(graph_.get(), nullptr), "set up a chain of filters");
}

Frame FilterChain::apply(const AVFrame& frame) {
  expect_success(av_buffersrc_write_frame(source_, &frame), "take a frame");
  Frame result = new_frame();
  expect_success(av_buffersink_get_frame(sink_, result.get()), "convert a frame");
  return result;
}

}  // namespace reelflow::media
