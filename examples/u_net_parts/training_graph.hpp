#pragma once

// A U-Net's forward and backward passes as a graph, with the kernel that computes each node.

#include <cstdint>
#include <functional>
#include <memwall/pebbling.hpp>
#include <utility>
#include <vector>

#include "u_net_parts/network.hpp"

namespace segmentation {

namespace pebbling = memwall::pebbling;

/// Costs are in floating-point operations. The network must outlive it.
class training_graph {
 public:
  explicit training_graph(const u_net& net) : net_{&net} {
    const tensor images = add(net.images.rows(), 1, {}, [&net](const operation& op) {
      std::ranges::copy(net.images.reshaped(), op.output_as<double>().begin());
    });
    std::vector<activations> kept(net.resolutions.size());
    const tensor features = forward(0, images, kept);
    const tensor logits = convolve(net.head, features);
    const tensor pull =
        add(logits.rows, 1, {.inputs = {logits.node}}, [&net, logits](const operation& op) {
          logistic_loss_gradient(logits.in(op, 0), net.masks, logits.out(op));
        });
    backward(0, images, kept, reverse(net.head, features, pull));
  }

  void operator()(const pebbling::operation& op) const { kernels_[op.node](op); }

  /// Gathers the weights' gradients from where a run has left them.
  void copy_gradient(const pebbling::kept_values& kept, MatrixXd& gradient) const {
    for (const auto& [layer, node] : weight_gradients_) {
      u_net::weights_in(gradient, layer) = Eigen::Map<const MatrixXd>{
          kept.as<double>(node).data(), layer.patch_size(), layer.outputs};
    }
  }

  pebbling::graph problem{.reorders = true, .alignment = memwall::bytes{64}};

 private:
  using operation = pebbling::operation;
  using kernel = std::function<void(const operation&)>;

  /// A node, and how its bytes are read.
  struct tensor {
    std::size_t node = 0;
    Index rows = 0;
    Index cols = 0;
    Index first_col = 0;  ///< Of a view, within its owner.

    [[nodiscard]] Eigen::Map<const MatrixXd> in(const operation& op, std::size_t input) const {
      return {op.input_as<double>(input).data() + (first_col * rows), rows, cols};
    }
    /// An output of the same shape.
    [[nodiscard]] Eigen::Map<MatrixXd> out(const operation& op) const {
      return {op.output_as<double>().data(), rows, cols};
    }
  };

  struct activations {
    tensor first_down, second_down, pooled, joined, first_up, second_up, last;
    std::size_t winners = 0;
  };

  static memwall::bytes size_of(Index doubles) {
    return memwall::bytes{static_cast<std::uint64_t>(doubles) * sizeof(double)};
  }

  std::size_t add_node(pebbling::node one, kernel compute = {}) {
    problem.nodes.push_back(std::move(one));
    kernels_.push_back(std::move(compute));
    return kernels_.size() - 1;
  }

  /// Each element that it writes adds 1 to its cost.
  tensor add(Index rows, Index cols, pebbling::node one, kernel compute) {
    one.size = size_of(rows * cols);
    one.cost += static_cast<double>(rows * cols);
    return {add_node(std::move(one), std::move(compute)), rows, cols};
  }

  /// What the three products of a convolution have in common.
  static pebbling::node product(const convolution& layer, Index pixels,
                                std::vector<std::size_t> inputs) {
    return {.cost = 2 * static_cast<double>(pixels * layer.weight_count()),
            .inputs = std::move(inputs),
            .workspace = size_of(layer.workspace_size())};
  }

  tensor convolve(const convolution& layer, tensor x) {
    const tensor shape{.rows = x.rows, .cols = layer.outputs};
    return add(shape.rows, shape.cols, product(layer, x.rows, {x.node}),
               [net = net_, layer, x, shape](const operation& op) {
                 layer.forward(u_net::weights_in(net->parameters, layer), x.in(op, 0),
                               shape.out(op), op.workspace_as<double>());
               });
  }

  tensor convolve_with_relu(const convolution& layer, tensor x) {
    const tensor y = convolve(layer, x);
    return add(y.rows, y.cols, {.inputs = {y.node}, .overwrites = y.node},
               [y](const operation& op) { relu(y.out(op)); });
  }

  void keep_weight_gradient(const convolution& layer, tensor x, tensor dy) {
    const tensor shape{.rows = layer.patch_size(), .cols = layer.outputs};
    const tensor dw = add(shape.rows, shape.cols, product(layer, x.rows, {x.node, dy.node}),
                          [layer, x, dy, shape](const operation& op) {
                            layer.weight_gradient(x.in(op, 0), dy.in(op, 1), shape.out(op),
                                                  op.workspace_as<double>());
                          });
    problem.nodes[dw.node].is_kept = true;
    weight_gradients_.emplace_back(layer, dw.node);
  }

  /// Returns the gradient of `x`.
  tensor reverse(const convolution& layer, tensor x, tensor dy) {
    keep_weight_gradient(layer, x, dy);
    return add(x.rows, x.cols, product(layer, x.rows, {dy.node}),
               [net = net_, layer, x, dy](const operation& op) {
                 layer.input_gradient(u_net::weights_in(net->parameters, layer), dy.in(op, 0),
                                      x.out(op), op.workspace_as<double>());
               });
  }

  tensor reverse_relu(tensor y, tensor dy) {
    return add(y.rows, y.cols, {.inputs = {y.node, dy.node}, .overwrites = dy.node},
               [y](const operation& op) { relu_gradient(y.in(op, 0), y.out(op)); });
  }

  tensor columns_of(tensor x, Index first, Index count) {
    return {add_node({.view_of = x.node}), x.rows, count, first};
  }

  tensor forward(std::size_t depth, tensor x, std::vector<activations>& kept) {
    const resolution& layers = net_->resolutions[depth];
    activations& here = kept[depth];
    here.first_down = convolve_with_relu(layers.first_down, x);
    const tensor skip = here.second_down = convolve_with_relu(layers.second_down, here.first_down);
    if (depth + 1 == kept.size()) {
      return here.last = skip;
    }
    const Index side = layers.first_down.side;
    const tensor coarse{.rows = skip.rows / 4, .cols = skip.cols};
    here.pooled = add(coarse.rows, coarse.cols, {.inputs = {skip.node}}, [=](const operation& op) {
      max_pool(skip.in(op, 0), side, coarse.out(op), op.output_as<std::uint8_t>(1));
    });
    here.winners = add_node({.size = size_of(coarse.rows * coarse.cols) / sizeof(double),
                             .output_of = here.pooled.node});
    const tensor narrowed = convolve(layers.narrow, forward(depth + 1, here.pooled, kept));
    const tensor wide{.rows = skip.rows, .cols = 2 * skip.cols};
    here.joined =
        add(wide.rows, wide.cols, {.inputs = {skip.node, narrowed.node}}, [=](const operation& op) {
          upsample_and_join(skip.in(op, 0), narrowed.in(op, 1), side, wide.out(op));
        });
    here.first_up = convolve_with_relu(layers.first_up, here.joined);
    return here.last = here.second_up = convolve_with_relu(layers.second_up, here.first_up);
  }

  /// Returns the gradient of `x`, unless that is the images.
  tensor backward(std::size_t depth, tensor x, const std::vector<activations>& kept, tensor pull) {
    const resolution& layers = net_->resolutions[depth];
    const activations& here = kept[depth];
    if (depth + 1 < kept.size()) {
      const Index side = layers.first_down.side;
      const tensor fine = here.second_down;
      const tensor coarse = here.pooled;
      pull = reverse(layers.second_up, here.first_up, reverse_relu(here.second_up, pull));
      pull = reverse(layers.first_up, here.joined, reverse_relu(here.first_up, pull));
      const tensor dskip = columns_of(pull, 0, fine.cols);
      const tensor dup = columns_of(pull, fine.cols, fine.cols);
      pull = add(coarse.rows, coarse.cols, {.inputs = {dup.node}}, [=](const operation& op) {
        upsample_gradient(dup.in(op, 0), side, coarse.out(op));
      });
      pull = backward(depth + 1, coarse, kept, reverse(layers.narrow, kept[depth + 1].last, pull));
      pull = add(fine.rows, fine.cols, {.inputs = {pull.node, here.winners, dskip.node}},
                 [=](const operation& op) {
                   max_pool_gradient(coarse.in(op, 0), op.input_as<std::uint8_t>(1),
                                     dskip.in(op, 2), side, fine.out(op));
                 });
    }
    pull = reverse(layers.second_down, here.first_down, reverse_relu(here.second_down, pull));
    pull = reverse_relu(here.first_down, pull);
    if (depth > 0) {
      return reverse(layers.first_down, x, pull);
    }
    keep_weight_gradient(layers.first_down, x, pull);
    return {};
  }

  const u_net* net_;
  std::vector<kernel> kernels_;  ///< For each node. A view or a further output has none.
  std::vector<std::pair<convolution, std::size_t>> weight_gradients_;
};

}  // namespace segmentation
