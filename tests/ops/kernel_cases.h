#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "ops/kernels.h"
#include "support/tensors.h"

// Holds a set of kernels to the twins: values and gradients, at awkward sizes, in both types.
namespace reelflow::ops {

struct KernelCase {
  int64_t tokens;
  int64_t width;
  int64_t head;
  at::ScalarType type;
};

inline std::vector<KernelCase> kernel_cases(const std::vector<std::array<int64_t, 3>>& shapes) {
  std::vector<KernelCase> cases;
  for (const auto& [tokens, width, head] : shapes) {
    for (const auto type : {at::kFloat, at::kBFloat16}) cases.push_back({tokens, width, head, type});
  }
  return cases;
}

class KernelCheck {
 public:
  KernelCheck(const Kernels& kernels, c10::Device device, const KernelCase& shape)
      : kernels_(kernels), device_(device), shape_(shape) {}

  void norm() const {
    for (const bool one_row : {false, true}) {
      compare([&](const Kernels& kernels, const Inputs& in) {
        const RowTable gain =
            one_row ? RowTable{in.table(0).narrow(0, 0, 1)} : RowTable{in.table(0), in.rows};
        const NormInput norm = {in.x, gain, one_row ? 0.F : 1.F, 1e-6F};
        const Gradients of = kernels.norm_backward(in.grad, norm, true);
        return Results{kernels.norm(norm, in.table(1).narrow(0, 0, gain.values.size(0))), of.input, of.factor,
                       of.offset, kernels.norm_backward(in.grad, norm, false).input};
      });
    }
  }

  void rms_rope() const {
    for (const bool rotates : {true, false}) {
      compare([&](const Kernels& kernels, const Inputs& in) {
        const RmsInput rms = {in.x, in.table(0)[0], rotates ? in.rope : at::Tensor(), 1e-6F};
        const Gradients of = kernels.rms_rope_backward(in.grad, rms, true);
        return Results{kernels.rms_rope(rms), of.input, of.factor,
                       kernels.rms_rope_backward(in.grad, rms, false).input};
      });
    }
  }

  void gated_add() const {
    compare([&](const Kernels& kernels, const Inputs& in) {
      const RowTable gate = {in.table(1), in.rows};
      const Gradients of = kernels.gated_add_backward(in.grad, gate, in.x);
      return Results{kernels.gated_add(in.grad, gate, in.x), of.input, of.factor,
                     kernels.gated_add_backward(in.grad, gate, {}).input};
    });
  }

  void bias_gelu() const {
    compare([&](const Kernels& kernels, const Inputs& in) {
      const at::Tensor bias = in.table(0)[1];
      const Gradients of = kernels.bias_gelu_backward(in.grad, in.x, bias, true);
      return Results{kernels.bias_gelu(in.x, bias), of.input, of.offset,
                     kernels.bias_gelu_backward(in.grad, in.x, bias, false).input};
    });
  }

  void adamw() const {
    compare([&](const Kernels& kernels, const Inputs& in) {
      const auto flat = [](const at::Tensor& from) { return from.to(at::kFloat).flatten().clone(); };
      const at::Tensor master = flat(in.grad);
      const bool fp32 = in.x.scalar_type() == at::kFloat;
      const AdamwBuffers buffers = {fp32 ? master : master.to(at::kBFloat16),
                                    master,
                                    flat(in.x),
                                    flat(in.grad).flip(0),
                                    flat(in.grad).square(),
                                    shape_.type == at::kFloat ? at::Tensor() : flat(in.x)};
      kernels.adamw(buffers, {.number = 3,
                              .rate = 0.1,
                              .beta1 = 0.9,
                              .beta2 = 0.999,
                              .epsilon = 1e-3,
                              .weight_decay = 0.3,
                              .gradient_scale = 0.5,
                              .ema_decay = 0.9});
      EXPECT_EQ(buffers.gradient.count_nonzero().item<int64_t>(), 0);
      return Results{buffers.value, master, buffers.mean, buffers.square,
                     buffers.ema.defined() ? buffers.ema : master};
    });
  }

 private:
  using Results = std::vector<at::Tensor>;

  struct Inputs {
    at::Tensor x;  // Columns of a wider matrix, as Q is of QKV.
    at::Tensor grad;
    at::Tensor tables;
    at::Tensor rows;  // Runs of one row, broken by strays.
    at::Tensor rope;

    at::Tensor table(int64_t index) const { return tables.select(1, index); }
  };

  // The same rounded values, held as `type`.
  Inputs inputs(c10::Device device, at::ScalarType type) const {
    const auto [tokens, width, head, rounded] = shape_;
    const auto activation = [&](const at::Tensor& values) { return values.to(shape_.type).to(device, type); };
    const at::Tensor wide = random_normal({tokens, 3 * width}, 1).mul(3).add(1);
    wide.select(1, width + 3).mul_(40);  // An outlier channel, which also saturates GELU.
    const at::Tensor rows = at::empty({tokens}, at::kInt);
    for (int32_t i = 0; i < tokens; ++i) rows.data_ptr<int32_t>()[i] = i % 11 == 5 ? 2 : i / 7 % 3;
    const at::Tensor turns = random_normal({tokens, head / 2, 2}, 4);
    return {activation(wide).narrow(1, width, width), activation(random_normal({tokens, width}, 2)),
            random_normal({3, 2, width}, 3).to(device), rows.to(device),
            turns.div(turns.norm(2, 2, true)).to(device)};
  }

  // The twins in fp32 on the host are the reference. A bf16 result may be off by its own rounding alone.
  void compare(const std::function<Results(const Kernels&, const Inputs&)>& run) const {
    const Results expected = run(twin_kernels(), inputs(at::kCPU, at::kFloat));
    const Results actual = run(kernels_, inputs(device_, shape_.type));
    for (size_t i = 0; i < expected.size(); ++i) {
      const double rounding = relative_error(expected[i].to(actual[i].scalar_type()), expected[i]);
      EXPECT_LE(relative_error(actual[i], expected[i]), 1.1 * rounding + 1e-5)
          << "result " << i << " of " << shape_.tokens << " x " << shape_.width << " " << shape_.type;
    }
  }

  const Kernels& kernels_;
  c10::Device device_;
  KernelCase shape_;
};

inline void check_kernels(const Kernels& kernels, c10::Device device, const std::vector<KernelCase>& cases) {
  for (const auto& [name, check] : {std::pair("norm", &KernelCheck::norm),
                                    {"rms_rope", &KernelCheck::rms_rope},
                                    {"gated_add", &KernelCheck::gated_add},
                                    {"bias_gelu", &KernelCheck::bias_gelu},
                                    {"adamw", &KernelCheck::adamw}}) {
    SCOPED_TRACE(name);
    for (const KernelCase& shape : cases) (KernelCheck(kernels, device, shape).*check)();
  }
}

}  // namespace reelflow::ops
