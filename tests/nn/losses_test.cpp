#include <cmath>
#include <limits>
#include <memwall/nn/losses.hpp>
#include <vector>

#include "support/random_data.hpp"
#include "support/widths.hpp"

using namespace support;
namespace nn = memwall::nn;

namespace {

using loss_formula = double (*)(const std::vector<double>&, const std::vector<float>&);

double textbook_softmax(const std::vector<double>& outputs, const std::vector<float>& targets) {
  double negatives = 0;
  double weight = 0;
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    negatives += targets[at] == 0 ? std::exp(outputs[at]) : 0;
    weight += targets[at];
  }
  double total = 0;
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    total -= targets[at] * std::log(std::exp(outputs[at]) / (std::exp(outputs[at]) + negatives));
  }
  return total / weight;
}

double textbook_sigmoids(const std::vector<double>& outputs, const std::vector<float>& targets) {
  double total = 0;
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    const double chance = 1 / (1 + std::exp(-outputs[at]));
    total -= (targets[at] * std::log(chance)) + ((1 - targets[at]) * std::log(1 - chance));
  }
  return total;
}

double textbook_squares(const std::vector<double>& outputs, const std::vector<float>& targets) {
  double total = 0;
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    total += std::pow(outputs[at] - targets[at], 2) / 2;
  }
  return total;
}

void check_loss(const nn::loss auto& policy, loss_formula formula) {
  const std::vector<float> targets{0, 1, 0, 0, 0.25F, 0, 0.5F};
  memwall::random_engine engine{3};
  auto outputs = random_values<float>(engine, targets.size());
  std::vector<float> gradients(outputs.size());
  const std::vector<double> exact(outputs.begin(), outputs.end());
  REQUIRE_THAT(policy(outputs, targets, gradients), WithinAbs(formula(exact, targets), 1e-5));
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    auto above = exact;
    auto below = exact;
    above[at] += 1e-5;
    below[at] -= 1e-5;
    const double slope = (formula(above, targets) - formula(below, targets)) / 2e-5;
    REQUIRE_THAT(static_cast<double>(gradients[at]), WithinAbs(slope, 1e-5));
  }

  policy(outputs, targets, outputs);
  REQUIRE(outputs == gradients);
  for (std::size_t at = 0; at < 2; ++at) {
    auto broken = outputs;
    broken[at] = std::numeric_limits<float>::quiet_NaN();
    REQUIRE(std::isnan(policy(broken, targets, gradients)));
  }
  gradients.pop_back();
  REQUIRE_THROWS_AS(policy(outputs, targets, gradients), memwall::invalid_argument);
}

}  // namespace

TEST_CASE("each loss follows its textbook formula, and its gradient the finite differences") {
  check_loss(nn::softmax_loss{}, textbook_softmax);
  check_loss(nn::sigmoid_loss{}, textbook_sigmoids);
  check_loss(nn::squared_loss{}, textbook_squares);
}

TEST_CASE("losses stay finite for logits whose exponentials overflow") {
  const std::vector<float> outputs{-3e4F, 1e4F, 5e4F, -1e30F};
  const std::vector<float> targets{1, 0, 1, 0};
  std::vector<float> gradients(4);
  REQUIRE_THAT(nn::softmax_loss{}(outputs, targets, gradients), WithinAbs(2e4, 1e-6));
  REQUIRE(gradients == std::vector{-0.5F, 0.5F, 0.0F, 0.0F});
  REQUIRE_THAT(nn::sigmoid_loss{}(outputs, targets, gradients), WithinAbs(4e4, 1e-6));
  REQUIRE(gradients == std::vector{-1.0F, 1.0F, 0.0F, 0.0F});
}

TEST_CASE("a softmax with no label or no negative has nothing to learn") {
  const std::vector targets(3, GENERATE(0.0F, 1.0F));
  const std::vector outputs{-2.0F, 0.5F, 7.0F};
  std::vector gradients(3, 9.0F);
  REQUIRE(nn::softmax_loss{}(outputs, targets, gradients) == 0);
  REQUIRE(gradients == std::vector(3, 0.0F));
}
