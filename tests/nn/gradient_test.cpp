#include <Eigen/Core>
#include <cmath>
#include <set>
#include <vector>

#include "nn/toy_set.hpp"
#include "support/widths.hpp"

using namespace support;
namespace nn = memwall::nn;
using memwall::random_engine;

namespace {

using matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// One step of SGD at rate 1 on the whole set, so that each weight falls by its gradient.
nn::train_options one_step(std::vector<nn::any_negatives> negatives, double floor = 0) {
  return {.epochs = 1,
          .batch_size = 1000,
          .group_size = 19,
          .optimiser = nn::sgd{1},
          .negatives = std::move(negatives),
          .gradient_floor = floor,
          .held_out = 0};
}

void randomise(nn::network& net, random_engine& engine) {
  for (std::size_t layer = 0; layer < net.layers(); ++layer) {
    const nn::layer_weights shape = net.weights(layer);
    const auto values = random_values<float>(engine, shape.values.size(), -0.5, 0.5);
    net.set_weights(layer, {values, shape.cols});
  }
}

/// With a row for each input and then the biases, whatever the layer's own layout.
matrix by_input(const nn::network& net, std::size_t layer, bool is_sparse) {
  const nn::layer_weights held = net.weights(layer);
  const auto cols = static_cast<Eigen::Index>(held.cols);
  const matrix stored =
      Eigen::Map<const Eigen::MatrixXf>{held.values.data(), cols, std::ssize(held.values) / cols}
          .cast<double>();
  return is_sparse ? matrix{stored.transpose()} : stored;
}

matrix with_ones(const matrix& values) {
  matrix wider = matrix::Ones(values.rows(), values.cols() + 1);
  wider.leftCols(values.cols()) = values;
  return wider;
}

/// Dense layers with ReLU between them, in Eigen and double. Each label has its own full softmax.
struct plain_network {
  plain_network(const toy_set& set, const std::vector<matrix>& weights,
                const std::vector<float>& sample_weights) {
    const auto rows = std::ssize(set.labels);
    matrix values = matrix::Zero(rows, weights.front().rows() - 1);
    matrix targets = matrix::Zero(rows, weights.back().cols());
    for (Eigen::Index row = 0; row < rows; ++row) {
      for (const auto& [id, value] : set.features[static_cast<std::size_t>(row)]) {
        values(row, id) += static_cast<double>(value);
      }
      for (const std::uint32_t label : set.labels[static_cast<std::size_t>(row)]) {
        targets(row, label) = 1;
      }
      values.row(row) /= values.row(row).norm();
    }
    std::vector<matrix> inputs;
    for (const matrix& layer : weights) {
      inputs.push_back(with_ones(values));
      logits = inputs.back().lazyProduct(layer);
      values = logits.cwiseMax(0.0);
    }
    matrix back = matrix::Zero(rows, targets.cols());
    for (Eigen::Index at = 0; at < targets.size(); ++at) {
      const Eigen::Index row = at / targets.cols();
      const Eigen::Index label = at % targets.cols();
      const double share = static_cast<double>(sample_weights[static_cast<std::size_t>(row)]) *
                           targets(row, label) /
                           (targets.row(row).sum() * static_cast<double>(rows));
      matrix chances = logits.row(row).array().exp() * (1 - targets.row(row).array());
      chances(0, label) = std::exp(logits(row, label));
      chances /= chances.sum();
      loss -= share * std::log(chances(0, label));
      back.row(row) += share * chances;
      back(row, label) -= share;
    }
    gradients.resize(weights.size());
    for (std::size_t layer = weights.size(); layer-- > 0;) {
      gradients[layer] = inputs[layer].transpose().lazyProduct(back);
      const matrix through = back.lazyProduct(weights[layer].transpose());
      const matrix gated = through.array() * (inputs[layer].array() > 0).cast<double>();
      back = gated.leftCols(gated.cols() - 1);
    }
  }

  matrix logits;
  double loss = 0;
  std::vector<matrix> gradients;
};

}  // namespace

TEST_CASE("any layers with every neuron active equal Eigen's dense ones") {
  const auto width = each_width();
  const toy_set set{45, 23};
  random_engine engine{1};
  for (std::size_t trial = 0; trial < 12; ++trial) {
    std::vector<nn::any_layer> layers;
    std::vector<bool> is_sparse;
    for (std::size_t depth = 0; depth < trial % 4; ++depth) {
      const std::size_t size = trial == 11 ? 128 : random_size(engine, 1, 40);
      const std::vector<nn::any_layer> kinds{nn::sparse_input{size, nn::activation::relu},
                                             nn::dense{size},
                                             nn::lsh{.width = size, .active = size}};
      layers.push_back(kinds[(trial + depth) % 3]);
      is_sparse.push_back((trial + depth) % 3 == 0);
    }
    layers.push_back(trial % 3 == 0 ? nn::any_layer{nn::dense{}} : nn::lsh{.hasher = one_bucket{}});
    is_sparse.push_back(false);
    const std::vector<nn::any_negatives> every{
        nn::batch_labels{}, nn::all_labels{}, nn::lsh_negatives{23},
        nn::lsh_negatives{23, nn::sharing::group}, nn::lsh_negatives{23, nn::sharing::similar}};
    nn::network net = set.network(layers);
    randomise(net, engine);
    std::vector<matrix> before(layers.size());
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      before[layer] = by_input(net, layer, is_sparse[layer]);
    }
    const auto sample_weights = random_values<float>(engine, 45, 0.1, 2);
    const plain_network plain{set, before, sample_weights};
    CAPTURE(width, trial);

    const nn::ranking all = net.predict(set.features, 23, width);
    double worst = 0;
    for (std::size_t at = 0; at < all.labels.size(); ++at) {
      const double logit = plain.logits(static_cast<Eigen::Index>(at / 23), all.labels[at]);
      worst = std::max(worst, std::abs(static_cast<double>(all.scores[at]) - logit));
    }
    CHECK(worst < 1e-4);
    auto settings = one_step({every[trial % 3 == 0 ? 0 : 1 + (trial / 3)]});
    settings.sample_weights = sample_weights;
    if (trial % 5 == 4) {  // As a user's, so that it goes the way of any policy.
      settings.loss = [](auto... spans) { return nn::softmax_loss{}(spans...); };
    }
    CHECK_THAT(net.train(set.features, set.labels, settings, width).losses[0],
               WithinRel(plain.loss, 1e-5));
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      const matrix gradient = before[layer] - by_input(net, layer, is_sparse[layer]);
      CHECK((gradient - plain.gradients[layer]).cwiseAbs().maxCoeff() < 2e-5);
    }
  }
}

TEST_CASE("gradients equal finite differences, with few neurons active") {
  const toy_set set{30, 60};
  const auto linear = nn::activation::linear;
  nn::network net =
      set.network({nn::sparse_input{9}, nn::dense{17, linear}, nn::lsh{40, linear, one_bucket{}, 6},
                   nn::sparse_input{7}, nn::lsh{.hasher = one_bucket{}}});
  random_engine engine{2};
  randomise(net, engine);
  auto settings = one_step({nn::batch_labels{}, nn::frequent_negatives{5},
                            nn::uniform_negatives{3, nn::sharing::sample}, nn::lsh_negatives{2}});
  settings.loss = GENERATE(nn::any_loss{nn::softmax_loss{}}, nn::any_loss{nn::sigmoid_loss{}},
                           nn::any_loss{nn::squared_loss{}});
  nn::network stepped = net;
  stepped.train(set.features, set.labels, settings);
  for (std::size_t layer = 0; layer < net.layers(); ++layer) {
    const nn::layer_weights start = net.weights(layer);
    const auto end = stepped.weights(layer).values;
    // The choice of neurons jumps, so a few differences straddle a jump and say nothing.
    int agreeing = 0;
    for (int trial = 0; trial < 20; ++trial) {
      std::size_t at = 0;
      while (std::abs(start.values[at] - end[at]) < 2e-3F || uniform_below(engine, 4) != 0) {
        at = uniform_below(engine, end.size());
      }
      const auto loss_at = [&](float shift) {
        auto values = start.values;
        values[at] += shift;
        nn::network moved = net;
        moved.set_weights(layer, {values, start.cols});
        return moved.train(set.features, set.labels, settings).losses[0];
      };
      const double slope = (loss_at(1e-3F) - loss_at(-1e-3F)) / 2e-3;
      const auto gradient = static_cast<double>(start.values[at] - end[at]);
      agreeing += std::abs(slope - gradient) < 2e-4 + (0.01 * std::abs(gradient)) ? 1 : 0;
    }
    CAPTURE(layer);
    CHECK(agreeing >= 16);
  }
}

TEST_CASE("with log-Q, any mix of negatives estimates the full softmax's denominator") {
  const std::vector<std::vector<nn::any_negatives>> mixes{
      {nn::uniform_negatives{20}},
      {nn::frequent_negatives{12}, nn::uniform_negatives{8, nn::sharing::sample}},
      {nn::uniform_negatives{20}, nn::lsh_negatives{9}},
      {nn::uniform_negatives{20, nn::sharing::sample}, nn::lsh_negatives{9, nn::sharing::group}}};
  toy_set set{1, 50};
  random_engine engine{3};
  nn::network net = set.network({nn::sparse_input{8}, nn::lsh{.hasher = one_bucket{}}});
  randomise(net, engine);
  // For one sample, e^loss is in proportion to the denominator.
  const auto mean_denominator = [&](std::vector<nn::any_negatives> negatives, bool log_q) {
    auto settings = one_step(std::move(negatives));
    settings.epochs = 1500;
    settings.optimiser = nn::sgd{0};
    settings.log_q = log_q;
    double sum = 0;
    for (const double loss : net.train(set.features, set.labels, settings).losses) {
      sum += std::exp(loss);
    }
    return sum / 1500;
  };
  const double full = mean_denominator({nn::all_labels{}}, true);
  for (const auto& mix : mixes) {
    CHECK_THAT(mean_denominator(mix, true), WithinRel(full, 0.015));
    CHECK(mean_denominator(mix, false) < 0.7 * full);
  }
}

TEST_CASE("the labels of a group take the log-Q correction too, and each sample has its loss") {
  toy_set set{400, 50};
  for (auto& labels : set.labels) {
    labels.resize(1);
  }
  random_engine engine{5};
  nn::network net = set.network({nn::sparse_input{8}, nn::lsh{}});
  randomise(net, engine);
  const auto losses_with = [&](const nn::any_negatives& negatives) {
    return net.train(set.features, set.labels,
                     {.epochs = 1,
                      .batch_size = 16,
                      .optimiser = nn::sgd{0},
                      .negatives = {negatives},
                      .held_out = 0});
  };
  const nn::train_result full = losses_with(nn::all_labels{});
  double ratio = 0;
  double mean_loss = 0;
  for (int epoch = 0; epoch < 20; ++epoch) {
    const std::vector<float> sampled = losses_with(nn::batch_labels{}).sample_losses;
    for (std::size_t row = 0; row < 400; ++row) {
      ratio += std::exp(static_cast<double>(sampled.at(row) - full.sample_losses.at(row))) / 8000;
      mean_loss += static_cast<double>(full.sample_losses[row]) / 8000;
    }
  }
  CHECK_THAT(ratio, WithinRel(1.0, 0.04));  // Uncorrected it is 0.3.
  CHECK_THAT(mean_loss, WithinRel(full.losses[0], 1e-6));
}

TEST_CASE("the floor leaves the gradient unbiased, and few neurons touched") {
  const auto width = each_width();
  toy_set set{1, 80};
  random_engine engine{4};
  nn::network start = set.network({nn::sparse_input{8}, nn::dense{}});
  randomise(start, engine);
  const auto biases_after = [&](double floor) {
    nn::network net = set.network({nn::sparse_input{8}, nn::dense{}});
    net.set_weights(0, start.weights(0));
    net.set_weights(1, start.weights(1));
    net.train(set.features, set.labels, one_step({nn::all_labels{}}, floor), width);
    return matrix{by_input(net, 1, false).bottomRows(1) - by_input(start, 1, false).bottomRows(1)};
  };
  const matrix exact = biases_after(0);
  matrix mean = matrix::Zero(1, 80);
  for (set.options.seed = 0; set.options.seed < 500; ++set.options.seed) {
    const matrix thinned = biases_after(0.1);
    REQUIRE((thinned.array() != 0).count() <= 13);
    mean += thinned / 500;
  }
  CHECK((mean - exact).cwiseAbs().maxCoeff() < 0.008);  // 4 standard errors, at a chance of 0.3.
  CHECK((exact.array() != 0).count() == 80);
}

TEST_CASE("only active neurons and present features are updated") {
  const toy_set set{4, 300};
  nn::network net =
      set.network({nn::sparse_input{16}, nn::lsh{.width = 400, .active = 5}, nn::lsh{}});
  const auto before = all_weights(net);
  net.train(set.features, set.labels,
            {.epochs = 1,
             .batch_size = 4,
             .optimiser = nn::lazy_adam{},
             .negatives = {nn::uniform_negatives{10}},
             .held_out = 0});
  const std::vector<std::size_t> most{(4 * 5) + 1, 20, 10 + (4 * 2)};
  for (std::size_t layer = 0; layer < 3; ++layer) {
    const nn::layer_weights after = net.weights(layer);
    std::set<std::size_t> changed;
    for (std::size_t at = 0; at < after.values.size(); ++at) {
      if (after.values[at] != before[layer][at]) {
        changed.insert(at / after.cols);
      }
    }
    CHECK(changed.size() >= 4);
    CHECK(changed.size() <= most[layer]);
  }
}
