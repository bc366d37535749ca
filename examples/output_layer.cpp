// Finds the top labels of a trained model's last layer, such as GPT-2's head, one input a call, and
// compares them and their speed with an exact product.

#include <fmt/core.h>

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/core/unit_text.hpp>
#include <memwall/nn/output_layer.hpp>
#include <nlohmann/json.hpp>
#include <numeric>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "common/flag_group.hpp"
#include "common/program.hpp"
#include "common/stopwatch.hpp"
#include "common/table_input.hpp"

namespace {

namespace mw = memwall;
using matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct flags {
  std::string weights;
  std::string inputs;
  std::string biases;
  std::string samples;
  std::size_t top = 1;
  double agreement = mw::nn::agreement_options{}.agreement;
  bool json = false;
};

/// No path gives no rows.
matrix read_matrix(const std::string& path) {
  if (path.empty()) {
    return {};
  }
  const mw::io::table read = examples::read_table_file(path, {}, false);
  matrix floats(read.rows, read.cols);
  std::visit(
      [&](const auto& values) {
        std::ranges::transform(values, floats.data(), [](auto x) { return static_cast<float>(x); });
      },
      read.values);
  return floats;
}

std::span<const float> elements(const auto& values) {
  return {values.data(), static_cast<std::size_t>(values.size())};
}

/// Computes every logit, with Eigen's product.
class exact_layer {
 public:
  exact_layer(const matrix& weights, const matrix& biases)
      : weights_{&weights},
        biases_{Eigen::VectorXf::Zero(weights.rows())},
        order_(static_cast<std::size_t>(weights.rows())) {
    std::ranges::copy(elements(biases), biases_.data());
  }

  /// The least logit among the `top` best.
  float predict(std::span<const float> input, std::size_t top) {
    logits_ = biases_;
    logits_.noalias() +=
        *weights_ * Eigen::Map<const Eigen::VectorXf>{input.data(), weights_->cols()};
    std::iota(order_.begin(), order_.end(), 0U);
    std::partial_sort(order_.data(), order_.data() + top, order_.data() + order_.size(),
                      [&](std::uint32_t a, std::uint32_t b) { return logits_[a] > logits_[b]; });
    return logits_[order_[top - 1]];
  }

  /// Of the last input.
  [[nodiscard]] float logit(std::uint32_t label) const { return logits_[label]; }

 private:
  const matrix* weights_;
  Eigen::VectorXf biases_;
  Eigen::VectorXf logits_;
  std::vector<std::uint32_t> order_;
};

/// The two take turns, so the product clears the caches before each call, as a model's body would.
nlohmann::ordered_json compare(const flags& given) {
  const matrix weights = read_matrix(given.weights);
  const matrix inputs = read_matrix(given.inputs);
  const matrix biases = read_matrix(given.biases);
  const matrix samples = read_matrix(given.samples);
  if (inputs.rows() == 0) {
    throw std::runtime_error{given.inputs + " has no rows"};
  }
  const examples::stopwatch building;
  const mw::nn::output_layer head{weights, {.biases = elements(biases), .samples = samples}};
  const double build_seconds = building.seconds();

  exact_layer exact{weights, biases};
  double seconds = 0;
  double exact_seconds = 0;
  double agreement = 0;
  for (const auto& row : inputs.rowwise()) {
    const examples::stopwatch own;
    const auto best = head.predict(elements(row), given.top, {.agreement = given.agreement});
    seconds += own.seconds();
    const examples::stopwatch other;
    const float least = exact.predict(elements(row), best.top);
    exact_seconds += other.seconds();
    const auto is_among_best = [&](std::uint32_t label) { return exact.logit(label) >= least; };
    agreement += static_cast<double>(std::ranges::count_if(best.labels, is_among_best)) /
                 static_cast<double>(best.top);
  }
  const auto count = static_cast<double>(inputs.rows());
  return {{"labels", head.labels()},
          {"dimensions", head.dimensions()},
          {"layer_bytes", head.memory().count()},
          {"build_seconds", build_seconds},
          {"inputs", inputs.rows()},
          {"agreement", agreement / count},
          {"seconds_per_input", seconds / count},
          {"exact_seconds_per_input", exact_seconds / count}};
}

void print(const nlohmann::ordered_json& report) {
  const auto count = [&](const char* key) { return report[key].get<std::size_t>(); };
  const auto number = [&](const char* key) { return report[key].get<double>(); };
  fmt::print("layer       {} labels x {}, in {}, made in {:.2f} s\n", count("labels"),
             count("dimensions"), mw::to_text(mw::bytes{count("layer_bytes")}),
             number("build_seconds"));
  fmt::print("agreement   {:.2f}% on {} inputs\n", 100 * number("agreement"), count("inputs"));
  fmt::print("an input    {:.3f} ms, where Eigen's exact product takes {:.3f} ms\n",
             1e3 * number("seconds_per_input"), 1e3 * number("exact_seconds_per_input"));
}

}  // namespace

int main(int argc, char** argv) {
  flags given;
  return examples::run_program("output_layer", argc, argv, [&](CLI::App& app) {
    app.description("Finds the top labels of a trained last layer, beside an exact product.");
    const examples::flag_group add{app, "Options"};
    add.path("WEIGHTS", given.weights, "A table, such as a .npy file: a row for each label")
        ->required();
    add.path("INPUTS", given.inputs, "A row for each hidden state")->required();
    add.path("--biases", given.biases, "One for each label");
    add.path("--samples", given.samples, "Other hidden states, which make the layer quicker");
    add.count("--top", given.top, "Labels for each input");
    add.value("--agreement", given.agreement, "The share of the true top to find; 1 is exact");
    add.flag("--json", given.json, "Print one JSON object");
    app.callback([&given] {
      const nlohmann::ordered_json report = compare(given);
      if (given.json) {
        fmt::print("{}\n", report.dump());
      } else {
        print(report);
      }
    });
  });
}
