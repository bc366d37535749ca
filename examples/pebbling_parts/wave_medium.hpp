#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <memwall/pebbling/run.hpp>
#include <span>
#include <vector>

#include "pebbling_parts/gradient_check.hpp"

namespace waves {

namespace pebbling = memwall::pebbling;
using Eigen::Index;
using Eigen::MatrixXd;

/// The field at two times. Its edge stays 0.
struct wave {
  MatrixXd now;
  MatrixXd before;
};

template <class Field>
auto values_of(Field& field) {
  return std::span{field.data(), static_cast<std::size_t>(field.size())};
}

// The stencils are plain loops over spans, which `trace` can follow. At -O2 they also outrun
// Eigen's sums of blocks. `at` is a cell's place in a field, and `cell` its place among the inner
// ones.

inline void for_each_inner_cell(std::size_t side, const auto& visit) {
  for (std::size_t col = 1, cell = 0; col + 1 < side; ++col) {
    for (std::size_t at = (col * side) + 1; at + 1 < (col + 1) * side; ++at, ++cell) {
      visit(at, cell);
    }
  }
}

inline auto laplacian(auto field, std::size_t at, std::size_t side) {
  return field[at - 1] + field[at + 1] + field[at - side] + field[at + side] - (4 * field[at]);
}

inline constexpr auto advance = [](std::size_t side, auto m, auto now, auto before) {
  for_each_inner_cell(side, [&](std::size_t at, std::size_t cell) {
    before[at] = (2 * now[at]) - before[at] + (m[cell] * laplacian(now, at, side));
  });
};

/// The adjoint of `advance`, which was given `source` as its `now`.
inline constexpr auto pull_back = [](std::size_t side, auto m, auto source, auto now, auto before,
                                     auto scaled, auto gradient) {
  for_each_inner_cell(side, [&](std::size_t at, std::size_t cell) {
    gradient[cell] += now[at] * laplacian(source, at, side);
    scaled[at] = m[cell] * now[at];
  });
  for_each_inner_cell(side, [&](std::size_t at, std::size_t /*cell*/) {
    before[at] += (2 * now[at]) + laplacian(scaled, at, side);
    now[at] = -now[at];
  });
};

/// Leapfrog: next = 2 now - before + m * laplacian(now), where m is the square of each cell's
/// Courant number. The loss is half the sum of squares that a row of receivers hears. The
/// parameters are m.
class medium {
 public:
  medium(Index side, std::uint64_t steps) : inner_{side - 2}, steps_{steps} {
    memwall::random_engine engine{1};
    parameters = examples::random_matrix(engine, inner_, inner_, 0.05).array() + 0.3;
  }

  /// A pulse at rest, near the receivers.
  [[nodiscard]] wave first_state() const {
    const auto pulse = MatrixXd::NullaryExpr(inner_, inner_, [&](Index row, Index col) {
      const double distance = std::hypot(row - receivers() - 5, col - (inner_ / 2));
      return distance < 20 ? std::exp(-distance * distance / 18) : 0;
    });
    wave state = calm();
    state.now.block(1, 1, inner_, inner_) = pulse;
    state.before = state.now;
    return state;
  }

  void forward(wave& u) const {
    advance(side(), values_of(parameters), values_of(u.now), values_of(u.before));
    u.now.swap(u.before);
  }

  /// `heard` is the field that the step made, and `source` the one that it was made from.
  void reverse(const MatrixXd& heard, const MatrixXd& source, wave& pull, MatrixXd& scaled,
               MatrixXd& gradient) const {
    pull.now.row(receivers()) += heard.row(receivers());
    pull_back(side(), values_of(parameters), values_of(source), values_of(pull.now),
              values_of(pull.before), values_of(scaled), values_of(gradient));
    pull.now.swap(pull.before);
  }

  template <class Disk>
  void add_gradient(const pebbling::schedule& actions, const Disk& disk, MatrixXd& gradient) const {
    wave state = first_state();
    wave pull = calm();
    MatrixXd scaled = pull.now;
    pebbling::run(
        actions, state, [&](wave& u, pebbling::forward_step /*now*/) { forward(u); },
        [&](const wave& u, std::uint64_t /*step*/) {
          reverse(u.now, u.before, pull, scaled, gradient);
        },
        pebbling::in_ram{}, disk);
  }

  [[nodiscard]] MatrixXd plain_gradient() const {
    wave state = first_state();
    std::vector<MatrixXd> fields{state.now};
    while (fields.size() <= steps_) {
      forward(state);
      fields.push_back(state.now);
    }
    wave pull = calm();
    MatrixXd scaled = pull.now;
    MatrixXd gradient = MatrixXd::Zero(inner_, inner_);
    for (std::size_t step = steps_; step > 0; --step) {
      reverse(fields[step], fields[step - 1], pull, scaled, gradient);
    }
    return gradient;
  }

  [[nodiscard]] double loss() const {
    wave state = first_state();
    double sum = 0;
    for (std::uint64_t step = 0; step < steps_; ++step) {
      forward(state);
      sum += state.now.row(receivers()).squaredNorm() / 2;
    }
    return sum;
  }

  MatrixXd parameters;

 private:
  [[nodiscard]] std::size_t side() const { return static_cast<std::size_t>(inner_ + 2); }
  [[nodiscard]] Index receivers() const { return inner_ / 4; }
  [[nodiscard]] wave calm() const {
    return {MatrixXd::Zero(inner_ + 2, inner_ + 2), MatrixXd::Zero(inner_ + 2, inner_ + 2)};
  }

  Index inner_;
  std::uint64_t steps_;
};

}  // namespace waves
