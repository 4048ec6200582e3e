#include "flow/sampler.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "flow/objective.h"

namespace reelflow::flow {
namespace {

using at::Tensor;

Tensor euler(const std::vector<double>& sigmas, Tensor x, const Velocity& velocity) {
  for (size_t i = 0; i + 1 < sigmas.size(); ++i) x = x.add(velocity(x, sigmas[i]), sigmas[i + 1] - sigmas[i]);
  return x;
}

// A noise level, with the clean sample that the model saw in it.
struct Estimate {
  double sigma;
  Tensor clean;

  double log_snr() const { return std::log((1 - sigma) / sigma); }
};

// One step of UniPC (Zhao et al., 2023): second order, B(h) = e^h - 1, predicting the clean sample.
class UniPcStep {
 public:
  UniPcStep(const Tensor& x, const Estimate& from, const std::optional<Estimate>& before, double to)
      : from_(from.clean),
        h_(Estimate{to}.log_snr() - from.log_snr()),
        phi_(std::expm1(-h_)),
        reach_(-(1 - to) * phi_) {
    base_ = x.mul(to / from.sigma).add_(from.clean, reach_);
    if (!before) return;
    ratio_ = (before->log_snr() - from.log_snr()) / h_;
    slope_ = before->clean.sub(from.clean).div_(ratio_);
  }

  Tensor predict() const { return slope_.defined() ? base_.add(slope_, reach_ / 2) : base_; }

  // The same point again, now that the model has been asked about it.
  Tensor correct(const Tensor& clean) const {
    const Tensor change = clean.sub(from_);
    if (!slope_.defined()) return base_.add(change, reach_ / 2);
    const double first = -phi_ / h_ - 1;
    const double second = -first / h_ - 0.5;
    const double of_slope = (first - 2 * second) / phi_ / (1 - ratio_);
    return base_.add(slope_, reach_ * of_slope).add_(change, reach_ * (first / phi_ - of_slope));
  }

 private:
  Tensor from_;
  double h_;
  double phi_;
  double reach_;
  double ratio_ = 0;
  Tensor base_;
  Tensor slope_;
};

Tensor unipc(const std::vector<double>& sigmas, Tensor x, const Velocity& velocity) {
  std::optional<Estimate> before;
  std::optional<UniPcStep> step;
  for (size_t i = 0;; ++i) {
    const Estimate here = {sigmas[i], x.sub(velocity(x, sigmas[i]), sigmas[i])};
    if (i + 2 == sigmas.size()) return here.clean;
    step.emplace(step ? step->correct(here.clean) : x, here, std::exchange(before, here), sigmas[i + 1]);
    x = step->predict();
  }
}

}  // namespace

std::vector<double> sampling_sigmas(int64_t steps, double shift) {
  std::vector<double> sigmas(steps + 1, 0);
  for (int64_t i = 0; i < steps; ++i) {
    sigmas[i] = shift_sigma(1 - 0.999 * static_cast<double>(i) / static_cast<double>(steps), shift);
  }
  sigmas[0] -= 1e-6;  // At exactly 1 the signal-to-noise ratio has no logarithm.
  return sigmas;
}

Tensor integrate(recipe::Sampler sampler, const std::vector<double>& sigmas, Tensor x,
                 const Velocity& velocity) {
  return (sampler == recipe::Sampler::kEuler ? euler : unipc)(sigmas, std::move(x), velocity);
}

}  // namespace reelflow::flow
