// The output layer, against plain sums in long double.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memwall/core/distributions.hpp>
#include <memwall/hardware/traffic.hpp>
#include <memwall/nn/output_layer.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/thread_pool.hpp"
#include "support/widths.hpp"

namespace head_test {
namespace {

namespace mw = memwall;
namespace nn = memwall::nn;
using support::refusal;
using support::says;

/// Normal weights, inputs and samples, with biases of 0.
struct toy_head {
  std::size_t cols;
  mw::random_engine engine{7};
  std::vector<float> weights;
  std::vector<float> biases;
  std::vector<float> inputs;
  std::vector<float> samples;

  toy_head(std::size_t labels, std::size_t columns, std::size_t input_count = 20)
      : cols{columns},
        weights{normals(labels * cols)},
        biases(labels),
        inputs{normals(input_count * cols)},
        samples{normals(100 * cols)} {}

  std::vector<float> normals(std::size_t count) {
    std::vector<float> values(count);
    std::ranges::generate(values, [&] { return static_cast<float>(mw::normal(engine)); });
    return values;
  }

  /// Calls `change` with each row.
  void change_rows(std::vector<float>& values, auto change) const {
    for (std::size_t at = 0; at < values.size(); at += cols) {
      change(std::span{values}.subspan(at, cols));
    }
  }
  void change_inputs(const auto& change) {
    change_rows(inputs, change);
    change_rows(samples, change);
  }

  [[nodiscard]] mw::matrix_view<const float> view(const std::vector<float>& values) const {
    return {values, cols};
  }
  [[nodiscard]] nn::output_layer layer(bool has_samples, auto&&... optional) const {
    const auto shown = view(samples).row_range(0, has_samples ? samples.size() / cols : 0);
    return nn::output_layer{view(weights), {.biases = biases, .samples = shown}, optional...};
  }

  [[nodiscard]] std::vector<long double> logits(std::size_t input) const {
    std::vector<long double> all(biases.begin(), biases.end());
    const float* const values = &inputs[input * cols];
    const float* weight = weights.data();
    for (long double& sum : all) {
      for (std::size_t col = 0; col < cols; ++col) {
        sum += static_cast<long double>(*weight++) * values[col];
      }
    }
    return all;
  }

  /// The share of the true top that `found` has. Its logits must be right, and in order.
  [[nodiscard]] double agreement(const nn::ranking& found) const {
    REQUIRE(found.labels.size() == inputs.size() / cols * found.top);
    double hits = 0;
    for (std::size_t first = 0; first < found.labels.size(); first += found.top) {
      const std::vector<long double> exact = logits(first / found.top);
      const auto beats = [&](std::size_t a, std::size_t b) {
        return exact[a] != exact[b] ? exact[a] > exact[b] : a < b;
      };
      for (std::size_t at = first; at < first + found.top; ++at) {
        const std::uint32_t label = found.labels[at];
        REQUIRE_THAT(found.scores[at],
                     support::WithinRel(static_cast<float>(exact.at(label)), 2e-7F));
        REQUIRE((at == first || beats(found.labels[at - 1], label)));
        std::size_t better = 0;
        for (std::size_t other = 0; other < exact.size(); ++other) {
          better += beats(other, label) ? 1U : 0U;
        }
        hits += better < found.top ? 1 : 0;
      }
    }
    return hits / static_cast<double>(found.labels.size());
  }

  /// The bytes that finding the best label reads, over those of an exact product.
  [[nodiscard]] double share_read(const nn::output_layer& made, double asked = 0.99) const {
    mw::traffic moved;
    static_cast<void>(made.predict(view(inputs), 1, {.agreement = asked}, moved));
    const std::size_t exact = biases.size() * inputs.size() * sizeof(float);
    return static_cast<double>(moved.total().read.count()) / static_cast<double>(exact);
  }

  /// At such an agreement, a miss in any of these tests would be a fault.
  void check_top(std::size_t top) const {
    for (const bool has_samples : {false, true}) {
      CAPTURE(has_samples, top, cols, biases.size());
      CHECK(agreement(layer(has_samples).predict(view(inputs), top, {.agreement = 0.99999})) == 1);
    }
  }
};

void multiply(std::vector<float>& values, float factor, float offset = 0) {
  std::ranges::transform(values, values.begin(), [=](float x) { return (x * factor) + offset; });
}

}  // namespace

TEST_CASE("an output layer finds the top labels on every instruction set", "[head]") {
  const auto set = support::each_width();
  toy_head head{1100, 72};
  head.biases = head.normals(1100);
  const nn::output_layer layer = head.layer(true, set);
  CHECK(head.agreement(layer.predict(head.view(head.inputs), 5, {}, set)) >= 0.99);
  CHECK(layer.labels() == 1100);
  CHECK(layer.dimensions() == 72);
  CHECK(layer.memory().count() > 1100UL * 72 * 33 / 8);
  CHECK(layer.memory().count() < 1100UL * 72 * 5);
}

TEST_CASE("an output layer keeps its agreement where all labels nearly tie", "[head]") {
  // The biases cancel the one input's products, so a label is found only if its bound holds.
  toy_head head{300, 64, 1};
  const std::vector<long double> products = head.logits(0);
  for (std::size_t label = 0; label < 300; ++label) {
    head.biases[label] = static_cast<float>((1e-3 * mw::normal(head.engine)) - products[label]);
  }
  for (const double asked : {0.7, 0.9}) {
    double sum = 0;
    for (std::uint64_t seed = 0; seed < 30; ++seed) {
      const nn::output_layer layer{head.view(head.weights), {.biases = head.biases, .seed = seed}};
      sum += head.agreement(layer.predict(head.inputs, 30, {.agreement = asked}));
    }
    // The layer aims at half of the misses that it is allowed.
    CHECK_THAT(1 - (sum / 30), support::WithinRel((1 - asked) / 2, 0.35));
  }
}

TEST_CASE("an output layer reads more for a higher agreement, and all for 1", "[head]") {
  const toy_head head{2000, 128};
  const nn::output_layer layer = head.layer(false);
  CHECK(head.share_read(layer, 0.5) > 1.0 / 32);
  CHECK(head.share_read(layer, 0.5) < head.share_read(layer));
  CHECK(head.share_read(layer) < 0.2);
  CHECK(head.share_read(layer, 1) == 1);
  CHECK(head.agreement(layer.predict(head.view(head.inputs), 3, {.agreement = 1})) == 1);
}

TEST_CASE("samples keep an output layer quick on skewed inputs", "[head]") {
  toy_head head{2000, 128};
  const double unskewed = head.share_read(head.layer(false));
  // Inputs are long, and weights short, along a direction.
  const auto skew = [&](std::size_t first, std::size_t count) {
    const auto stretch_by = [=](float factor) {
      return [=](std::span<float> row) {
        const std::span part = row.subspan(first, count);
        const float mean = std::reduce(part.begin(), part.end()) / static_cast<float>(count);
        std::ranges::for_each(part, [=](float& value) { value += (factor - 1) * mean; });
      };
    };
    head.change_inputs(stretch_by(50));
    head.change_rows(head.weights, stretch_by(0.02F));
  };
  SECTION("an offset that the biases undo") {
    head.change_rows(head.weights, [&, label = std::size_t{0}](std::span<float> row) mutable {
      head.biases[label++] = -20 * std::reduce(row.begin(), row.end());
    });
    multiply(head.inputs, 1, 20);
    multiply(head.samples, 1, 20);
  }
  SECTION("directions across the columns") {
    skew(0, 64);
    skew(64, 64);
  }
  SECTION("columns that the inputs hardly use") {
    head.change_inputs([](std::span<float> row) {
      std::ranges::for_each(row.subspan(8), [](float& value) { value /= 100; });
    });
  }
  const double with_samples = head.share_read(head.layer(true));
  CHECK(with_samples < 2 * unskewed);
  CHECK(with_samples < 0.7 * head.share_read(head.layer(false)));
  head.check_top(2);
}

TEST_CASE("an output layer is right on data as it comes", "[head]") {
  toy_head head{400, 40, 8};
  SECTION("offsets") {
    multiply(head.weights, 1, 1000);
    multiply(head.inputs, 1, -500);
    multiply(head.samples, 1, -500);
    multiply(head.biases, 1, 1e7F);
  }
  SECTION("extreme units") {
    const auto [of_weights, of_inputs] =
        GENERATE(std::pair{1e30F, 1e-30F}, std::pair{1e-30F, 1e30F}, std::pair{1e-17F, 1e-17F},
                 std::pair{1e16F, 1e16F});
    multiply(head.weights, of_weights);
    multiply(head.inputs, of_inputs);
    multiply(head.samples, of_inputs);
  }
  SECTION("duplicates") { std::copy_n(head.weights.begin(), 200 * 40, &head.weights[200 * 40UL]); }
  SECTION("zero weights") { std::fill_n(head.weights.begin(), GENERATE(200, 400) * 40, 0); }
  SECTION("zero inputs") { multiply(head.inputs, 0); }
  SECTION("one weight a row") {
    head.change_rows(head.weights, [&](std::span<float> row) {
      const float value = row[0];
      std::ranges::fill(row, 0);
      row[uniform_below(head.engine, 40)] = value;
    });
  }
  SECTION("one huge row") { std::fill_n(head.weights.begin(), 40, 1e9F); }
  SECTION("masked labels") {
    std::fill_n(head.biases.begin(), GENERATE(100, 397), std::numeric_limits<float>::lowest());
    head.weights.assign(head.weights.size(), 0);
    std::ranges::copy(head.normals(3 * 40UL), &head.weights[397 * 40UL]);
  }
  SECTION("samples unlike the inputs") { multiply(head.samples, GENERATE(0.0F, 1e20F), 30); }
  SECTION("samples along one line") {
    head.change_rows(head.samples, [](std::span<float> row) { std::ranges::fill(row, +row[0]); });
  }
  head.check_top(5);
}

TEST_CASE("an output layer takes any shape", "[head]") {
  for (const std::size_t labels : {1U, 2U, 17U, 33U}) {
    for (const std::size_t cols : {1U, 3U, 65U}) {
      const toy_head head{labels, cols, 3};
      head.check_top(1);
      head.check_top(labels + 1);
    }
  }
  toy_head{5, 16'400, 1}.check_top(1);

  const toy_head head{3, 2};
  const nn::output_layer layer = head.layer(true);
  CHECK(layer.predict(head.view(head.inputs), 4).top == 3);
  CHECK(layer.predict(head.view(head.inputs), 4).is_exhaustive);
  CHECK_FALSE(layer.predict(head.view(head.inputs), 2).is_exhaustive);
  CHECK(layer.predict(mw::matrix_view<const float>{}).labels.empty());
}

TEST_CASE("an output layer reads Eigen's matrices, of any type and order", "[head]") {
  toy_head head{200, 24};
  using rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Eigen::Map<rows> weights{head.weights.data(), 200, 24};
  const Eigen::Matrix<Eigen::bfloat16, Eigen::Dynamic, Eigen::Dynamic> narrow =
      weights.cast<Eigen::bfloat16>();
  weights = narrow.cast<float>();
  const Eigen::MatrixXf samples = Eigen::Map<rows>{head.samples.data(), 100, 24};
  const Eigen::MatrixXd inputs = Eigen::Map<rows>{head.inputs.data(), 20, 24}.cast<double>();
  const Eigen::MatrixXd wide = weights.cast<double>();

  const nn::output_layer from_narrow{narrow, {.samples = samples}};
  const nn::output_layer from_wide{wide, {.samples = samples}};
  CHECK(head.agreement(from_narrow.predict(inputs, 3, {.agreement = 0.99999})) == 1);
  CHECK(from_wide.predict(inputs, 3).scores == from_narrow.predict(inputs, 3).scores);
  CHECK(from_wide.memory().count() - from_narrow.memory().count() == 200UL * 24 * 2);
}

TEST_CASE("no threads or batch change what an output layer finds", "[head]") {
  const toy_head head{3000, 64, 40};
  // So low an agreement leaves misses, which would show a change in any bound.
  const nn::agreement_options loose{.agreement = 0.1};
  const nn::ranking alone = head.layer(true).predict(head.view(head.inputs), 4, loose);
  CHECK(head.agreement(alone) < 1);

  support::thread_pool pool{3};
  const nn::output_layer layer = head.layer(true, pool);
  CHECK(layer.predict(head.view(head.inputs), 4, loose, pool).labels == alone.labels);
  std::vector<std::uint32_t> one_a_call(alone.labels.size());
  pool.run(40, [&](std::size_t row) {
    const auto input = std::span{head.inputs}.subspan(row * 64, 64);
    std::ranges::copy(layer.predict(input, 4, loose).labels, &one_a_call[row * 4]);
  });
  CHECK(one_a_call == alone.labels);
}

TEST_CASE("an output layer refuses bad values, and can be cancelled", "[head]") {
  toy_head head{10, 4};
  const nn::output_layer layer = head.layer(true);
  const auto inputs = head.view(head.inputs);
  const auto make = [&] { return head.layer(true); };
  CHECK_THAT(refusal([&] { return layer.predict(head.biases); }),
             says("predict: the inputs are 1 x 10; each row must have 4 columns"));
  CHECK_THAT(refusal([&] { return layer.predict(inputs, 0); }), says("top is 0"));
  for (const double asked : {0.0, 99.0, std::nan("")}) {
    CHECK_THAT(refusal([&] { return layer.predict(inputs, 1, {.agreement = asked}); }),
               says("it must be above 0, and at most 1"));
  }
  CHECK_THAT(refusal([&] { return nn::output_layer{inputs.row_range(0, 0)}; }),
             says("nn::output_layer: the weights are 0 x 4"));
  CHECK_THAT(refusal([&] { return nn::output_layer{inputs, {.biases = head.biases}}; }),
             says("there are 10 biases; there must be none, or one for each of the 20 rows"));
  CHECK_THAT(refusal([&] { return nn::output_layer{inputs, {.samples = inputs.transposed()}}; }),
             says("the samples have 20 columns; they must have 4"));

  const auto cancel = [](const mw::progress& /*now*/) { return false; };
  CHECK_THAT(refusal<mw::cancelled>([&] { return head.layer(true, cancel); }), says("cancelled"));
  CHECK_THAT(refusal<mw::cancelled>([&] { return layer.predict(inputs, 1, {}, cancel); }),
             says("cancelled"));

  std::ranges::fill(head.inputs, 3e38F);
  CHECK_THAT(refusal<mw::numeric_error>([&] { return layer.predict(inputs, 10); }),
             says("which a float cannot hold"));
  head.inputs[6] = head.weights[9] = std::nanf("");
  CHECK_THAT(refusal([&] { return layer.predict(inputs.row_range(1, 1)); }),
             says("row 0, column 2 of the inputs is nan"));
  CHECK_THAT(refusal(make), says("row 2, column 1 of the weights is nan"));
  head.samples[5] = std::numeric_limits<float>::infinity();
  CHECK_THAT(refusal(make), says("row 1, column 1 of the samples is inf"));
  head.biases[3] = -head.samples[5];
  CHECK_THAT(refusal(make), says("bias 3 is -inf; it must be finite"));
}

}  // namespace head_test
