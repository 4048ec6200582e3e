#include "models/wan/vae_layers.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/constant_pad_nd.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/conv3d.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/scaled_dot_product_attention.h>
#include <ATen/ops/silu.h>
#include <ATen/ops/upsample_nearest2d.h>

namespace reelflow::models::wan {
namespace {

constexpr int64_t kPastFrames = 2;

at::Tensor channels_first(const at::Tensor& x) { return x.movedim(-1, 1); }
at::Tensor channels_last(const at::Tensor& x) { return x.movedim(1, -1).contiguous(); }

// Wan divides by max(length, 1e-12) and multiplies by sqrt(channels), which is an RMS norm.
at::Tensor normalise(const at::Tensor& x, const at::Tensor& gain) {
  return at::rms_norm(x, {x.size(-1)}, gain, 1e-24 / static_cast<double>(x.size(-1)));
}

// Room for frames like `x` behind the two that came before them, which are zeros at the start of a clip.
at::Tensor window_after(const at::Tensor& past, const at::Tensor& x) {
  at::Tensor window = x.new_empty({kPastFrames + x.size(0), x.size(1), x.size(2), x.size(3)});
  const int64_t known = past.defined() ? past.size(0) : 0;
  if (known < kPastFrames) window.slice(0, 0, kPastFrames - known).zero_();
  if (known > 0) window.slice(0, kPastFrames - known, kPastFrames).copy_(past);
  return window;
}

}  // namespace

struct VaeLayers::Convolution {
  at::Tensor weight;
  at::Tensor bias;

  at::Tensor pointwise(const at::Tensor& x) const { return at::linear(x, weight.flatten(1), bias); }

  at::Tensor over_space(const at::Tensor& x, int64_t stride, int64_t padding) const {
    return channels_last(at::conv2d(channels_first(x), weight, bias, stride, padding));
  }

  at::Tensor over_time(const at::Tensor& window, int64_t stride) const {
    const int64_t margin = weight.size(-1) / 2;
    const at::Tensor y =
        at::conv3d(channels_first(window.unsqueeze(0)), weight, bias, {stride, 1, 1}, {0, margin, margin});
    return channels_last(y).squeeze(0);
  }

  // With a `gain`, on SiLU(norm(x)), which is written straight into the window.
  at::Tensor causal(const at::Tensor& x, VaeStream& stream, const at::Tensor& gain = {}) const {
    at::Tensor& past = stream.last_frames[this];
    if (stream.first_chunk) {
      // Two of the three taps would see only zeros, so a still costs a third.
      past = gain.defined() ? at::silu(normalise(x, gain)) : x;
      const Convolution last_tap = {weight.select(2, -1).contiguous(at::MemoryFormat::ChannelsLast), bias};
      return last_tap.over_space(past, 1, 1);
    }
    const at::Tensor window = window_after(past, x);
    at::Tensor present = window.slice(0, kPastFrames);
    if (gain.defined()) {
      at::silu_out(present, normalise(x, gain));
    } else {
      present.copy_(x);
    }
    past = window.slice(0, -kPastFrames).clone();  // A view would keep the whole window alive.
    return over_time(window, 1);
  }
};

VaeLayers::Convolution VaeLayers::convolution(const std::string& name, at::IntArrayRef shape) const {
  const auto layout = shape.size() == 5 ? at::MemoryFormat::ChannelsLast3d : at::MemoryFormat::ChannelsLast;
  return {.weight = weights_.take(name + ".weight", shape).to(placement_.options()).contiguous(layout),
          .bias = weights_.take(name + ".bias", {shape.front()}).to(placement_.options())};
}

at::Tensor VaeLayers::gain(const std::string& name, at::IntArrayRef shape) const {
  return weights_.take(name + ".gamma", shape).flatten().to(placement_.options());
}

VaeLayer VaeLayers::pointwise(const std::string& name, int64_t in, int64_t out) const {
  return [conv = convolution(name, {out, in, 1, 1, 1})](const at::Tensor& x, VaeStream&) {
    return conv.pointwise(x);
  };
}

VaeLayer VaeLayers::causal(const std::string& name, int64_t in, int64_t out, const std::string& norm) const {
  const at::Tensor norm_gain = norm.empty() ? at::Tensor() : gain(norm, {in, 1, 1, 1});
  return [norm_gain, conv = convolution(name, {out, in, 3, 3, 3})](const at::Tensor& x, VaeStream& stream) {
    return conv.causal(x, stream, norm_gain);
  };
}

VaeLayer VaeLayers::residual(const std::string& name, int64_t in, int64_t out) const {
  const VaeLayer first = causal(name + ".conv1", in, out, name + ".norm1");
  const VaeLayer second = causal(name + ".conv2", out, out, name + ".norm2");
  const VaeLayer shortcut = in == out ? VaeLayer() : pointwise(name + ".conv_shortcut", in, out);
  return [=](const at::Tensor& x, VaeStream& stream) -> at::Tensor {
    return second(first(x, stream), stream).add_(shortcut ? shortcut(x, stream) : x);
  };
}

VaeLayer VaeLayers::attention(const std::string& name, int64_t width) const {
  const at::Tensor norm_gain = gain(name + ".norm", {width, 1, 1});
  const Convolution to_qkv = convolution(name + ".to_qkv", {3 * width, width, 1, 1});
  const Convolution output = convolution(name + ".proj", {width, width, 1, 1});
  return [=](const at::Tensor& x, VaeStream&) -> at::Tensor {
    const auto qkv =
        to_qkv.pointwise(normalise(x, norm_gain)).view({x.size(0), 1, -1, 3 * width}).chunk(3, -1);
    return output.pointwise(at::scaled_dot_product_attention(qkv[0], qkv[1], qkv[2])).view_as(x).add_(x);
  };
}

VaeLayer VaeLayers::halve_space(const std::string& name, int64_t width) const {
  return [conv = convolution(name + ".resample.1", {width, width, 3, 3})](const at::Tensor& x, VaeStream&) {
    return conv.over_space(at::constant_pad_nd(x, {0, 0, 0, 1, 0, 1}), 2, 0);  // Right and bottom only.
  };
}

VaeLayer VaeLayers::double_space(const std::string& name, int64_t width) const {
  return
      [conv = convolution(name + ".resample.1", {width / 2, width, 3, 3})](const at::Tensor& x, VaeStream&) {
        const at::Tensor large = at::upsample_nearest2d(channels_first(x), {2 * x.size(1), 2 * x.size(2)});
        return conv.over_space(channels_last(large), 1, 1);
      };
}

VaeLayer VaeLayers::halve_time(const std::string& name, int64_t width) const {
  const Convolution conv = convolution(name + ".time_conv", {width, width, 3, 1, 1});
  return [conv](const at::Tensor& x, VaeStream& stream) {
    at::Tensor& past = stream.last_frames[&conv];
    at::Tensor y = stream.first_chunk ? x : conv.over_time(at::cat({past, x}), 2);
    past = x.slice(0, -1).clone();
    return y;
  };
}

VaeLayer VaeLayers::double_time(const std::string& name, int64_t width) const {
  const Convolution conv = convolution(name + ".time_conv", {2 * width, width, 3, 1, 1});
  return [conv](const at::Tensor& x, VaeStream& stream) {
    if (stream.first_chunk) return x;  // Nor does the convolution see it as history.
    // The two halves of the channels become consecutive frames.
    return conv.causal(x, stream).unflatten(-1, {2, -1}).movedim(3, 1).contiguous().flatten(0, 1);
  };
}

}  // namespace reelflow::models::wan
