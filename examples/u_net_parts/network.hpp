#pragma once

// A U-Net that finds a disc in a noisy image, with the plain passes that store everything.

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "pebbling_parts/gradient_check.hpp"
#include "u_net_parts/kernels.hpp"

namespace segmentation {

struct sizes {
  Index side = 128;
  Index batch = 4;
  Index channels = 8;  ///< At full resolution. Each pool halves the side, and doubles them.
  Index pools = 4;
};

/// The convolutions at one resolution. The lowest has only the first two.
struct resolution {
  convolution first_down{};
  convolution second_down{};
  convolution narrow{};  ///< Halves the channels that come up from below, and has no ReLU.
  convolution first_up{};
  convolution second_up{};
};

class u_net {
 public:
  explicit u_net(const sizes& given) {
    Index count = 0;
    const auto add = [&](Index side, Index width, Index inputs, Index outputs) {
      const convolution made{side, width, inputs, outputs, count};
      count += made.weight_count();
      convolutions_.push_back(made);
      return made;
    };
    for (Index depth = 0; depth <= given.pools; ++depth) {
      const Index side = given.side >> depth;
      const Index channels = given.channels << depth;
      resolution& here = resolutions.emplace_back();
      here.first_down = add(side, 3, depth == 0 ? 1 : channels / 2, channels);
      here.second_down = add(side, 3, channels, channels);
      if (depth < given.pools) {
        here.narrow = add(side / 2, 1, 2 * channels, channels);
        here.first_up = add(side, 3, 2 * channels, channels);
        here.second_up = add(side, 3, channels, channels);
      }
    }
    head = add(given.side, 1, given.channels, 1);

    memwall::random_engine engine{1};
    parameters.resize(count, 1);
    for (const convolution& layer : convolutions_) {
      const double size = std::sqrt(6 / static_cast<double>(layer.patch_size()));
      weights_in(parameters, layer) =
          examples::random_matrix(engine, layer.patch_size(), layer.outputs, size);
    }
    draw_discs(given, engine);
  }

  /// One layer's part of the parameters, or of their gradient.
  template <class Matrix>
  static Eigen::Map<Matrix> weights_in(Matrix& all, const convolution& layer) {
    return {all.data() + layer.first_weight, layer.patch_size(), layer.outputs};
  }

  [[nodiscard]] double loss() const {
    std::vector<activations> kept(resolutions.size());
    return logistic_loss(convolve(head, forward(0, images, kept)), masks);
  }

  [[nodiscard]] MatrixXd plain_gradient() const {
    std::vector<activations> kept(resolutions.size());
    const MatrixXd& features = forward(0, images, kept);
    MatrixXd pull{masks.rows(), 1};
    logistic_loss_gradient(convolve(head, features), masks, pull);
    MatrixXd gradient{parameters.rows(), 1};
    reverse(head, features, pull, gradient);
    backward(0, images, kept, pull, gradient);
    return gradient;
  }

  std::vector<resolution> resolutions;
  convolution head;
  MatrixXd parameters;
  MatrixXd images;
  MatrixXd masks;

 private:
  /// What the backward pass reads, at one resolution.
  struct activations {
    MatrixXd first_down;
    MatrixXd second_down;
    MatrixXd pooled;
    std::vector<std::uint8_t> winners;
    MatrixXd joined;
    MatrixXd first_up;
    MatrixXd second_up;

    [[nodiscard]] const MatrixXd& last() const { return winners.empty() ? second_down : second_up; }
  };

  void draw_discs(const sizes& given, memwall::random_engine& engine) {
    const auto side = static_cast<double>(given.side);
    const MatrixXd centres = examples::random_matrix(engine, given.batch, 2, side / 4);
    masks.resize(given.batch * given.side * given.side, 1);
    for (Index pixel = 0; pixel < masks.rows(); ++pixel) {
      const Index line = pixel / given.side;
      const auto from_centre = [&](Index at, Index axis) {
        return static_cast<double>(at % given.side) - (side / 2) - centres(line / given.side, axis);
      };
      masks(pixel) = std::hypot(from_centre(pixel, 0), from_centre(line, 1)) < side / 4 ? 1 : 0;
    }
    images = masks + examples::random_matrix(engine, masks.rows(), 1, 1);
  }

  static std::vector<double> workspace_for(const convolution& layer) {
    return std::vector<double>(static_cast<std::size_t>(layer.workspace_size()));
  }

  [[nodiscard]] MatrixXd convolve(const convolution& layer, const MatrixXd& x) const {
    std::vector<double> workspace = workspace_for(layer);
    MatrixXd y{x.rows(), layer.outputs};
    layer.forward(weights_in(parameters, layer), x, y, workspace);
    return y;
  }

  /// Takes `pull` from the gradient of the layer's output to that of its input `x`.
  void reverse(const convolution& layer, const MatrixXd& x, MatrixXd& pull,
               MatrixXd& gradient) const {
    std::vector<double> workspace = workspace_for(layer);
    layer.weight_gradient(x, pull, weights_in(gradient, layer), workspace);
    MatrixXd dx{x.rows(), x.cols()};
    layer.input_gradient(weights_in(parameters, layer), pull, dx, workspace);
    pull = std::move(dx);
  }

  /// From this resolution down, and up again.
  const MatrixXd& forward(std::size_t depth, const MatrixXd& x,
                          std::vector<activations>& kept) const {
    const resolution& layers = resolutions[depth];
    activations& here = kept[depth];
    relu(here.first_down = convolve(layers.first_down, x));
    relu(here.second_down = convolve(layers.second_down, here.first_down));
    if (depth + 1 < resolutions.size()) {
      const Index side = layers.first_down.side;
      here.pooled.resize(x.rows() / 4, here.second_down.cols());
      here.winners.resize(static_cast<std::size_t>(here.pooled.size()));
      max_pool(here.second_down, side, here.pooled, here.winners);
      const MatrixXd narrowed = convolve(layers.narrow, forward(depth + 1, here.pooled, kept));
      here.joined.resize(x.rows(), layers.first_up.inputs);
      upsample_and_join(here.second_down, narrowed, side, here.joined);
      relu(here.first_up = convolve(layers.first_up, here.joined));
      relu(here.second_up = convolve(layers.second_up, here.first_up));
    }
    return here.last();
  }

  /// Reverses `forward`, and frees each activation when it has been read for the last time.
  void backward(std::size_t depth, const MatrixXd& x, std::vector<activations>& kept,
                MatrixXd& pull, MatrixXd& gradient) const {
    const resolution& layers = resolutions[depth];
    activations& here = kept[depth];
    const auto reverse_with_relu = [&](const convolution& layer, const MatrixXd& in,
                                       MatrixXd& out) {
      relu_gradient(std::exchange(out, {}), pull);
      reverse(layer, in, pull, gradient);
    };
    if (depth + 1 < resolutions.size()) {
      const Index side = layers.first_down.side;
      const Index channels = here.second_down.cols();
      reverse_with_relu(layers.second_up, here.first_up, here.second_up);
      reverse_with_relu(layers.first_up, std::exchange(here.joined, {}), here.first_up);
      MatrixXd below{x.rows() / 4, channels};
      upsample_gradient(pull.rightCols(channels), side, below);
      reverse(layers.narrow, kept[depth + 1].last(), below, gradient);
      backward(depth + 1, std::exchange(here.pooled, {}), kept, below, gradient);
      MatrixXd summed{x.rows(), channels};
      max_pool_gradient(below, here.winners, pull.leftCols(channels), side, summed);
      pull = std::move(summed);
    }
    reverse_with_relu(layers.second_down, here.first_down, here.second_down);
    reverse_with_relu(layers.first_down, x, here.first_down);
  }

  std::vector<convolution> convolutions_;
};

}  // namespace segmentation
