#include <cmath>
#include <memwall/hashing/detail/index/vector_rows.hpp>
#include <memwall/nn/optimisers.hpp>
#include <memwall/nn/training.hpp>
#include <vector>

#include "support/random_data.hpp"
#include "support/widths.hpp"

using namespace support;
namespace nn = memwall::nn;

namespace {

/// `expected(step, gradient)` returns the textbook's move of each weight, at a decay of 0.5.
template <class Expected>
void check_moves(const nn::any_optimiser& optimiser, std::size_t width, Expected expected) {
  memwall::random_engine engine{width};
  std::vector<float> state(optimiser.state_size(width));
  for (std::uint64_t step = 1; step < 20; ++step) {
    const auto gradient = random_values<float>(engine, width);
    std::vector<float> weights(width);
    optimiser.at({step, 0.5})(weights, gradient, state);
    const std::vector<double> moves =
        expected(static_cast<double>(step), std::vector<double>(gradient.begin(), gradient.end()));
    for (std::size_t at = 0; at < width; ++at) {
      REQUIRE_THAT(static_cast<double>(weights[at]), WithinAbs(moves[at], 1e-6));
    }
  }
}

}  // namespace

TEST_CASE("each optimiser follows its textbook formula") {
  const std::size_t width = GENERATE(1U, 16U, 45U, 129U);
  check_moves(nn::sgd{0.4}, width, [](double /*step*/, std::vector<double> gradient) {
    std::ranges::for_each(gradient, [](double& each) { each *= -0.2; });
    return gradient;
  });
  check_moves(nn::rowwise_adagrad{0.4, 0.01}, width,
              [sum = 0.0](double /*step*/, std::vector<double> gradient) mutable {
                for (const double each : gradient) {
                  sum += each * each / static_cast<double>(gradient.size());
                }
                for (double& each : gradient) {
                  each *= -0.2 / (std::sqrt(sum) + 0.01);
                }
                return gradient;
              });
  std::vector<double> first(width);
  std::vector<double> second(width);
  check_moves(nn::lazy_adam{0.4, 0.8, 0.95, 0.01}, width,
              [&](double step, std::vector<double> gradient) {
                for (std::size_t at = 0; at < width; ++at) {
                  first[at] = (0.8 * first[at]) + (0.2 * gradient[at]);
                  second[at] = (0.95 * second[at]) + (0.05 * gradient[at] * gradient[at]);
                  gradient[at] = -0.2 * first[at] / (1 - std::pow(0.8, step)) /
                                 (std::sqrt(second[at] / (1 - std::pow(0.95, step))) + 0.01);
                }
                return gradient;
              });
}

TEST_CASE("bfloat16 rounds to a neighbour, without bias") {
  memwall::hashing::detail::vector_rows rows{1, 32, true};
  rows.set = each_width();
  memwall::random_engine engine{1};
  const auto values = random_values<float>(engine, 32, -2, -1);
  std::vector<float> read(32);
  std::vector<double> means(32);
  float worst = 0;
  for (std::uint64_t seed = 0; seed < 2000; ++seed) {
    rows.write(0, values.data(), seed);
    rows.read(0, read.data());
    for (std::size_t at = 0; at < 32; ++at) {
      worst = std::max(worst, std::abs(read[at] - values[at]));
      means[at] += static_cast<double>(read[at]) / 2000;
    }
  }
  CHECK(worst < 0x1p-7F);
  for (std::size_t at = 0; at < 32; ++at) {
    CHECK_THAT(means[at], WithinAbs(static_cast<double>(values[at]), 0x1p-7 * 0.05));
  }
}

TEST_CASE("a growing period is geometric, and does not overflow") {
  const nn::any_rebuild_schedule schedule = nn::growing_period{16, 1.5};
  CHECK(schedule.period(0) == 16);
  CHECK(schedule.period(3) == 54);
  CHECK(schedule.period(10) == 922);
  CHECK(schedule.period(~0ULL) == 1'000'000'000'000'000'000);
}
