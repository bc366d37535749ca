#pragma once

// What the examples of a real gradient hold it to.

#include <fmt/core.h>
#include <malloc.h>

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstring>
#include <fstream>
#include <memwall/core/distributions.hpp>
#include <memwall/core/units.hpp>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "common/stopwatch.hpp"

namespace examples {

/// Uniform from -`size` to `size`.
inline Eigen::MatrixXd random_matrix(memwall::random_engine& engine, Eigen::Index rows,
                                     Eigen::Index cols, double size) {
  Eigen::MatrixXd values{rows, cols};
  std::ranges::generate(values.reshaped(), [&] { return size * ((2 * uniform_real(engine)) - 1); });
  return values;
}

/// One of the kernel's figures for this process, such as "VmRSS:".
inline memwall::bytes process_memory(const std::string& name) {
  std::ifstream status{"/proc/self/status"};
  for (std::string word; status >> word;) {
    if (std::uint64_t kibibytes = 0; word == name && status >> kibibytes) {
      return memwall::bytes{kibibytes * 1024};
    }
  }
  throw std::runtime_error{"/proc/self/status has no " + name};
}

/// How far resident memory rises while `work` runs.
template <class Work>
memwall::bytes peak_memory_of(const Work& work) {
  malloc_trim(0);
  if (!(std::ofstream{"/proc/self/clear_refs"} << "5" << std::flush)) {  // Resets the peak.
    throw std::runtime_error{"/proc/self/clear_refs cannot be written"};
  }
  const memwall::bytes before = process_memory("VmRSS:");
  work();
  return std::max(process_memory("VmHWM:"), before) - before;
}

/// `Model` has `parameters`, `loss()`, and `plain_gradient()`, which stores everything.
/// `checkpointed(gradient)` adds to zeros. Adds its findings to `figures` and prints them all, and
/// throws if the gradient is wrong. The finite difference moves each parameter by up to
/// `nudge_size`.
template <class Model, class Checkpointed>
void check_gradient(Model& model, const Checkpointed& checkpointed, memwall::bytes budget,
                    nlohmann::ordered_json figures, bool as_json, double nudge_size = 1e-6) {
  Eigen::MatrixXd plain;
  const stopwatch plain_time;
  const memwall::bytes plain_peak = peak_memory_of([&] { plain = model.plain_gradient(); });
  const double plain_seconds = plain_time.seconds();
  Eigen::MatrixXd gradient = plain;
  memwall::bytes peak;
  int identical_runs = 0;
  const stopwatch both_runs;
  for (int run = 0; run < 2; ++run) {
    gradient.setZero();
    peak = std::max(peak, peak_memory_of([&] { checkpointed(gradient); }));
    const auto size = static_cast<std::size_t>(plain.size()) * sizeof(double);
    identical_runs += std::memcmp(gradient.data(), plain.data(), size) == 0 ? 1 : 0;
  }
  const double seconds = both_runs.seconds() / 2;

  memwall::random_engine engine{2};
  const Eigen::MatrixXd nudge = random_matrix(engine, plain.rows(), plain.cols(), nudge_size);
  model.parameters += nudge;
  const double above = model.loss();
  model.parameters -= 2 * nudge;
  const double change = (above - model.loss()) / 2;
  const double error = std::abs((gradient.cwiseProduct(nudge).sum() / change) - 1);

  figures.update({{"identical_runs", identical_runs},
                  {"finite_difference_error", error},
                  {"budget_bytes", budget.count()},
                  {"peak_bytes", peak.count()},
                  {"peak_over_budget", peak / budget},
                  {"store_everything_bytes", plain_peak.count()},
                  {"seconds", seconds},
                  {"store_everything_seconds", plain_seconds}});
  if (as_json) {
    fmt::print("{}\n", figures.dump());
  } else {
    for (const auto& item : figures.items()) {
      std::string name = item.key();
      std::ranges::replace(name, '_', ' ');
      fmt::print("{:26}{:.9g}\n", name, item.value().template get<double>());
    }
  }
  if (identical_runs < 2) {
    throw std::runtime_error{"a checkpointed gradient differs from the plain one"};
  }
}

}  // namespace examples
