#pragma once

// The classifiers of a table with few columns and labels: multinomial logistic regression, for all
// labels at once. L-BFGS takes the inverse of the columns' Gram matrix as its first guess at the
// inverse Hessian, so that correlated columns do not slow it down.

#include <deque>
#include <memwall/nn/detail/input/column_statistics.hpp>
#include <memwall/nn/detail/input/read_samples.hpp>
#include <memwall/nn/detail/rerank/cholesky.hpp>
#include <memwall/nn/losses.hpp>

namespace memwall::nn::detail {

/// The most features, and the most labels.
inline constexpr std::size_t most_to_regress = 1024;

template <class...>
class regression {
 public:
  /// It takes as many of `rows`, evenly spread, as keep its steps cheap.
  regression(const model& net, const sample_source& source, row_numbers rows, worker& done)
      : cols_{net.features() + 1}, labels_{net.labels}, done_{&done} {
    const std::size_t most = (std::size_t{1} << 27) / (cols_ * std::max<std::size_t>(labels_, 32));
    std::vector<std::uint32_t> numbers(
        std::min(rows.size(), std::clamp<std::size_t>(most, 4096, 32'768)));
    for (std::size_t at = 0; at < numbers.size(); ++at) {
      numbers[at] = rows[at * rows.size() / numbers.size()];
      weights_.push_back(static_cast<double>(source.weight(numbers[at])));
    }
    const double mean = std::accumulate(weights_.begin(), weights_.end(), 0.0) /
                        static_cast<double>(numbers.size());
    std::ranges::for_each(weights_, [mean](double& weight) { weight /= mean; });
    source.hold(numbers);
    read_labels(source, numbers, truth_);
    ragged_rows<feature> features;
    read_features(net, source, numbers, features);
    // A table's columns are shrunk by `unit`, so this is a ridge of 1 on standardised columns.
    unit_ = net.scaling.limit / most_deviations;
    inputs_.reshape(numbers.size(), cols_);
    for (std::size_t row = 0; row < numbers.size(); ++row) {
      for (const feature each : features[row]) {
        inputs_[row][each.id] = each.value / unit_;
      }
      inputs_[row][cols_ - 1] = intercept;
    }
  }

  /// Moves each label's classifier towards the solution by its `share`, from 0 to 1.
  void fit(std::vector<label_scorer>& scorers, std::span<const float> shares) {
    const vector solution = solve();
    for (std::size_t label = 0; label < labels_; ++label) {
      label_scorer& scorer = scorers[label];
      const auto blend = [&](float old, std::size_t col, float scale) {
        return std::lerp(old, scale * static_cast<float>(solution[(col * labels_) + label]),
                         shares[label]);
      };
      std::vector<scorer_weight> all(cols_ - 1);
      for (const scorer_weight& each : scorer.weights) {
        all[each.id] = each;
      }
      for (std::uint32_t id = 0; id < all.size(); ++id) {
        all[id] = {id, all[id].centroid, blend(all[id].linear, id, 1 / unit_)};
      }
      scorer.weights = std::move(all);
      scorer.bias = blend(scorer.bias, cols_ - 1, intercept);
    }
  }

 private:
  using vector = std::vector<double>;    ///< A row of labels for each column.
  static constexpr float intercept = 3;  ///< Large, so that the ridge barely holds the biases.
  static constexpr std::size_t most_steps = 30;
  static constexpr std::size_t remembered = 6;

  struct curvature {
    vector moved;
    vector change;  ///< Of the gradient.
    double product;
  };

  static double dot(const vector& a, const vector& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
  }
  static vector plus(vector to, double factor, const vector& from) {
    std::ranges::transform(to, from, to.begin(),
                           [factor](double a, double b) { return a + (factor * b); });
    return to;
  }

  void multiply(matrix_view<const float> left, matrix_view<const float> right,
                padded_matrix<float>& result) {
    result.reshape(left.rows(), right.cols());
    packed_.pack(done_->set, right);
    packed_.multiply(left, result.view());
    done_->count_sums(left.rows() * left.cols() * right.cols() / 4);
    done_->reread(inputs_.size_in_bytes(), inputs_.size_in_bytes());
  }

  /// Returns the loss, and sets its gradient.
  double evaluate(const vector& at, vector& gradient) {
    const std::vector<float> narrow(at.begin(), at.end());
    multiply(inputs_.view(), {narrow, labels_}, logits_);
    double loss = dot(at, at) / 2;
    std::vector<float> targets(labels_);
    for (std::size_t row = 0; row < inputs_.rows(); ++row) {
      const std::span own{logits_[row], labels_};
      std::ranges::fill(targets, 0);
      std::ranges::for_each(truth_[row], [&](std::uint32_t label) { targets[label] = 1; });
      loss += weights_[row] * softmax_loss{}(own, targets, own);
      std::ranges::for_each(own, [&](float& each) { each *= static_cast<float>(weights_[row]); });
    }
    done_->count_instructions(30 * inputs_.rows() * labels_);
    multiply(inputs_.view().transposed(), logits_.view(), sums_);
    gradient = plus(widened(sums_), 1, at);
    return loss;
  }

  [[nodiscard]] vector widened(const padded_matrix<float>& values) const {
    vector wide(cols_ * labels_);
    for (std::size_t col = 0; col < cols_; ++col) {
      std::copy_n(values[col], labels_, &wide[col * labels_]);
    }
    return wide;
  }

  vector times(matrix_view<const float> square, const vector& values) {
    const std::vector<float> narrow(values.begin(), values.end());
    multiply(square, {narrow, labels_}, product_);
    return widened(product_);
  }

  /// The two-loop recursion of L-BFGS.
  static vector direction(vector gradient, const std::deque<curvature>& history,
                          const auto& precondition) {
    std::vector<double> parts(history.size());
    for (std::size_t at = history.size(); at-- > 0;) {
      parts[at] = dot(history[at].moved, gradient) / history[at].product;
      gradient = plus(std::move(gradient), -parts[at], history[at].change);
    }
    gradient = precondition(gradient);
    if (!history.empty()) {
      const curvature& last = history.back();
      gradient = plus(vector(gradient.size()),
                      last.product / dot(last.change, precondition(last.change)), gradient);
    }
    for (std::size_t at = 0; at < history.size(); ++at) {
      const double back = dot(history[at].change, gradient) / history[at].product;
      gradient = plus(std::move(gradient), parts[at] - back, history[at].moved);
    }
    return gradient;
  }

  vector solve() {
    multiply(inputs_.view().transposed(), inputs_.view(), sums_);
    // A sample's curvature for a label is about a quarter of the label's share, once it fits.
    const std::vector<float> inverse =
        cholesky{sums_.view(), 0.25 / static_cast<double>(labels_)}.inverse();
    const auto precondition = [&](const vector& values) { return times({inverse, cols_}, values); };
    vector best(cols_ * labels_);
    vector gradient;
    double loss = evaluate(best, gradient);
    std::deque<curvature> history;
    vector step = direction(gradient, history, precondition);
    double length = 0.25;
    for (std::size_t trial = 0; trial < most_steps && length * dot(step, gradient) > 1e-4 * loss;
         ++trial) {
      vector next = plus(best, -length, step);
      vector next_gradient;
      const double next_loss = evaluate(next, next_gradient);
      if (!(next_loss < loss)) {
        length /= 4;
        continue;
      }
      curvature met{plus(next, -1, best), plus(next_gradient, -1, gradient), 0};
      if (met.product = dot(met.moved, met.change); met.product > 0) {
        history.push_back(std::move(met));
        history.erase(history.begin(), history.begin() + (history.size() > remembered ? 1 : 0));
      }
      best = std::move(next);
      gradient = std::move(next_gradient);
      loss = next_loss;
      step = direction(gradient, history, precondition);
      length = 1;
    }
    return best;
  }

  std::size_t cols_;
  std::size_t labels_;
  worker* done_;
  float unit_ = 1;
  padded_matrix<float> inputs_;
  std::vector<double> weights_;
  ragged_rows<std::uint32_t> truth_;
  simd::packed_factor packed_;
  padded_matrix<float> logits_;
  padded_matrix<float> sums_;
  padded_matrix<float> product_;
};

}  // namespace memwall::nn::detail
