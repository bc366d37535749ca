#include "batching_parts/training.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <memwall/batching.hpp>
#include <memwall/hardware/dram_cost.hpp>
#include <memwall/hardware/dram_presets.hpp>
#include <memwall/hardware/presets.hpp>
#include <memwall/nn/network.hpp>

#include "datasets/image_classes.hpp"

namespace batching_parts {
namespace {

namespace mw = memwall;
namespace batching = mw::batching;
using namespace mw::literals;

/// A network with one hidden layer, on centred and scaled pixels.
class classifier {
 public:
  classifier(std::span<const image> train, std::uint64_t seed)
      : means_(train[0].first.size()),
        net_{{.features = means_.size(),
              .labels = datasets::classed_images::classes,
              .layers = {mw::nn::dense{hidden}, mw::nn::dense{}},
              .seed = seed,
              .unit_rows = false}} {
    const auto some = train.first(std::min<std::size_t>(train.size(), 2000));
    for (const auto& [pixels, label] : some) {
      for (std::size_t at = 0; at < means_.size(); ++at) {
        means_[at] += static_cast<float>(pixels[at]) / static_cast<float>(some.size());
      }
    }
  }

  /// What a step takes on a machine whose kernels are tiled for it. An item has its pixels, its
  /// activations and their gradients, and a weight has Adam's two moments.
  [[nodiscard]] batching::training_step work() const {
    const std::uint64_t inputs = means_.size() + 1;
    const std::uint64_t first = inputs * hidden;
    const std::uint64_t second = (hidden + 1) * datasets::classed_images::classes;
    return {.item_size = 4_B * (inputs + (2 * hidden)),
            .model_size = 4_B * 3 * (first + second),
            .passes = 3,
            .operations = 2 * ((2 * first) + (3 * second))};
  }

  /// Returns each image's loss.
  std::vector<float> step(std::span<const image> batch, double rate) {
    const mw::nn::train_options settings{.epochs = 1,
                                         .batch_size = batch.size(),
                                         .group_size = batch.size(),
                                         .optimiser = mw::nn::lazy_adam{rate},
                                         .decay = 0,
                                         .negatives = {mw::nn::all_labels{}},
                                         .gradient_floor = 0,
                                         .held_out = 0};
    return net_.train(features_of(batch), labels_of(batch), settings).sample_losses;
  }

  double percent_right(std::span<const image> test) {
    return 100 * precision_at(1, net_.predict(features_of(test)), labels_of(test));
  }

 private:
  static constexpr std::size_t hidden = 128;
  using feature_row = std::vector<std::pair<std::uint32_t, float>>;

  std::span<const feature_row> features_of(std::span<const image> images) {
    const std::size_t width = means_.size();
    rows_.resize(std::max(rows_.size(), images.size()));
    for (std::size_t row = 0; row < images.size(); ++row) {
      rows_[row].resize(width);
      auto* feature = rows_[row].data();
      const std::uint8_t* const pixels = images[row].first.data();
      const float* const means = means_.data();
      for (std::uint32_t at = 0; at < width; ++at, ++feature) {
        feature->first = at;
        feature->second = (static_cast<float>(pixels[at]) - means[at]) / 128;
      }
    }
    return std::span{rows_}.first(images.size());
  }

  static std::vector<std::array<int, 1>> labels_of(std::span<const image> images) {
    std::vector<std::array<int, 1>> labels(images.size());
    std::ranges::transform(images, labels.begin(),
                           [](const image& one) { return std::array<int, 1>{one.second}; });
    return labels;
  }

  std::vector<float> means_;
  mw::nn::network net_;
  std::vector<feature_row> rows_;
};

std::vector<image> shuffled(std::span<const image> images, std::uint64_t seed) {
  mw::random_engine engine{seed, 1};
  std::vector<image> ordered(images.begin(), images.end());
  mw::shuffle(engine, ordered);
  return ordered;
}

/// Each class has its season in each of five rounds, and its images scatter about that.
std::vector<image> drifting(std::span<const image> images, std::uint64_t seed) {
  mw::random_engine engine{seed, 1};
  std::vector<std::pair<double, std::size_t>> times(images.size());
  for (std::size_t index = 0; index < images.size(); ++index) {
    const double season = (images[index].second / 10.0) + (0.25 * normal(engine));
    times[index] = {static_cast<double>(uniform_below(engine, 5)) + season - std::floor(season),
                    index};
  }
  std::ranges::sort(times);
  std::vector<image> ordered(images.size());
  std::ranges::transform(times, ordered.begin(), [&](auto time) { return images[time.second]; });
  return ordered;
}

template <class... Policies>
run_result train_with(const run_plan& plan, std::size_t window, const Policies&... policies) {
  const std::vector<image> stream = (plan.drifts ? drifting : shuffled)(plan.train, plan.seed);
  classifier learner{plan.train, plan.seed};
  mw::traffic moved;
  batching::batcher batcher{
      {window, plan.seed, plan.reshuffles && !plan.drifts}, policies..., moved};
  const double budget = plan.epochs * static_cast<double>(stream.size());
  double trained = 0;
  double steps = 0;

  const auto start = std::chrono::steady_clock::now();
  while (trained < budget) {
    for (const auto& batch : batcher.batches(stream)) {
      batcher.report(batch, learner.step(batch.items, plan.rate * (1 - (trained / budget))));
      batching::report(learner.work(), batch.items.size(), moved);
      trained += static_cast<double>(batch.items.size());
      ++steps;
      if (trained >= budget) {
        break;
      }
    }
  }
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  return {plan.price(moved).energy / 1_mJ, took.count(), learner.percent_right(plan.test),
          trained / steps};
}

template <class... Policies>
policy policy_of(std::string name, std::size_t window, const Policies&... policies) {
  return {std::move(name),
          [=](const run_plan& plan) { return train_with(plan, window, policies...); }};
}

}  // namespace

pricing on_accelerator(std::size_t sram_kib) {
  const auto accelerator = mw::make_machine(
      mw::presets::sram(1_KiB * sram_kib).with(mw::presets::fp32_7nm(2000_Gop_per_s)),
      mw::presets::hbm2e);
  return [=](const mw::traffic& moved) {
    return mw::dram_cost{mw::presets::dram::hbm2e}(accelerator, moved);
  };
}

pricing on_machine(const mw::machine& chip) {
  return [=](const mw::traffic& moved) { return mw::estimate(chip, moved); };
}

std::vector<policy> all_policies(const policy_settings& settings) {
  const auto& [smallest, largest, surprisal_size, sampler] = settings;
  std::vector<policy> all;
  for (std::size_t size = 32; size <= 1024; size *= 2) {
    all.push_back(policy_of("static-" + std::to_string(size), 0, batching::static_size{size}));
  }
  // Controls for ITRS and for surprisal: they drop items from the same windows, at random.
  all.push_back(policy_of("itrs-blind", 2 * largest, batching::static_size{largest}));
  all.push_back(policy_of("surprisal-blind", 0, batching::static_size{surprisal_size},
                          batching::uniform{sampler.candidates}));
  all.push_back(policy_of("loss-feedback", 0, batching::loss_feedback{smallest, largest}));
  all.push_back(policy_of("random", 0, batching::random_size{smallest, largest}));
  for (const bool normalise : {false, true}) {
    for (const bool rises : {false, true}) {
      const auto trend = rises ? batching::size_trend::rising : batching::size_trend::falling;
      all.push_back(policy_of(
          std::string{rises ? "itrs-rising" : "itrs-falling"} + (normalise ? "" : "-raw"),
          2 * largest,
          batching::entropy_size{
              .smallest = smallest, .largest = largest, .trend = trend, .normalise = normalise},
          mw::sampling::byte_entropy{{.smoothing = 0.5}}));
    }
  }
  all.push_back(policy_of("surprisal", 0, batching::static_size{surprisal_size}, sampler));
  return all;
}

}  // namespace batching_parts
