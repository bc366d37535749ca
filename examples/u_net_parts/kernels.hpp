#pragma once

// The layers of a U-Net and their adjoints, on memory that the caller owns. A tensor has a column
// for each channel, and a row for each pixel of a batch of square images, line by line.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <span>

namespace segmentation {

using Eigen::Index;
using Eigen::MatrixXd;
using tensor_in = const Eigen::Ref<const MatrixXd>&;
using tensor_out = Eigen::Ref<MatrixXd>;

/// It pads with zeros, and multiplies a strip of lines at a time, whose patches it copies into a
/// workspace. The weights have a column for each output channel, which ends with its bias.
struct convolution {
  Index side = 0;
  Index width = 0;  ///< Of the filter, and odd.
  Index inputs = 0;
  Index outputs = 0;
  Index first_weight = 0;  ///< Among the network's parameters.

  [[nodiscard]] Index patch_size() const { return (width * width * inputs) + 1; }
  [[nodiscard]] Index weight_count() const { return patch_size() * outputs; }
  [[nodiscard]] Index strip_pixels() const { return std::max<Index>(64 / side, 1) * side; }
  [[nodiscard]] Index workspace_size() const { return strip_pixels() * patch_size(); }

  void forward(tensor_in weights, tensor_in x, tensor_out y, std::span<double> workspace) const {
    for_each_strip(x.rows(), workspace, [&](Index first, auto& patches) {
      gather(x, first, patches);
      y.middleRows(first, patches.rows()).noalias() = patches * weights;
    });
  }

  void weight_gradient(tensor_in x, tensor_in dy, tensor_out dw,
                       std::span<double> workspace) const {
    dw.setZero();
    for_each_strip(x.rows(), workspace, [&](Index first, auto& patches) {
      gather(x, first, patches);
      dw.noalias() += patches.transpose() * dy.middleRows(first, patches.rows());
    });
  }

  void input_gradient(tensor_in weights, tensor_in dy, tensor_out dx,
                      std::span<double> workspace) const {
    dx.setZero();
    for_each_strip(dx.rows(), workspace, [&](Index first, auto& patches) {
      patches.noalias() = dy.middleRows(first, patches.rows()) * weights.transpose();
      for_each_run(first, patches, dx, [](const double* patch, double* pixels, Index count) {
        std::transform(pixels, pixels + count, patch, pixels, std::plus{});
      });
    });
  }

 private:
  void for_each_strip(Index pixels, std::span<double> workspace, const auto& visit) const {
    for (Index first = 0; first < pixels; first += strip_pixels()) {
      Eigen::Map<MatrixXd> patches{workspace.data(), std::min(strip_pixels(), pixels - first),
                                   patch_size()};
      visit(first, patches);
    }
  }

  void gather(tensor_in x, Index first, Eigen::Map<MatrixXd>& patches) const {
    std::fill_n(patches.data(), patches.size(), 0.0);
    patches.rightCols(1).setOnes();
    for_each_run(first, patches, x, [](double* patch, const double* pixels, Index count) {
      std::copy_n(pixels, count, patch);
    });
  }

  /// Pairs each run of the patches with the pixels that it stands for.
  void for_each_run(Index first, Eigen::Map<MatrixXd>& patches, auto& x, const auto& visit) const {
    for (Index col = 0; col + 1 < patch_size(); ++col) {
      const Index right = (col % width) - (width / 2);
      const Index down = (col / width % width) - (width / 2);
      const auto channel = x.data() + (col / width / width * x.outerStride());
      for (Index row = 0; row < patches.rows(); row += side) {
        if (const Index line = ((first + row) / side % side) + down; line >= 0 && line < side) {
          visit(&patches(row, col) + std::max<Index>(-right, 0),
                channel + (first + row + (down * side) + std::max<Index>(right, 0)),
                side - std::abs(right));
        }
      }
    }
  }
};

inline void relu(tensor_out x) { x = x.cwiseMax(0); }

/// `y` is its output.
inline void relu_gradient(tensor_in y, tensor_out dy) { dy = (y.array() > 0).select(dy, 0); }

/// Calls `visit(coarse, fine, channel, corner)` for the four pixels of each square of 2 by 2.
/// `side` is that of the fine images.
void for_each_corner(tensor_in coarse, Index side, const auto& visit) {
  for (Index channel = 0; channel < coarse.cols(); ++channel) {
    for (Index pixel = 0; pixel < coarse.rows(); ++pixel) {
      const Index top_left = (pixel / (side / 2) * 2 * side) + (pixel % (side / 2) * 2);
      for (std::uint8_t corner = 0; corner < 4; ++corner) {
        visit(pixel, top_left + (corner / 2 * side) + (corner % 2), channel, corner);
      }
    }
  }
}

/// `winners` gets the corner that held each greatest value.
inline void max_pool(tensor_in x, Index side, tensor_out y, std::span<std::uint8_t> winners) {
  for_each_corner(y, side, [&](Index coarse, Index fine, Index channel, std::uint8_t corner) {
    if (corner == 0 || x(fine, channel) > y(coarse, channel)) {
      y(coarse, channel) = x(fine, channel);
      winners[static_cast<std::size_t>((channel * y.rows()) + coarse)] = corner;
    }
  });
}

/// The pool's input also feeds a skip connection, whose gradient is `dskip`.
inline void max_pool_gradient(tensor_in dy, std::span<const std::uint8_t> winners, tensor_in dskip,
                              Index side, tensor_out dx) {
  for_each_corner(dy, side, [&](Index coarse, Index fine, Index channel, std::uint8_t corner) {
    const bool has_won =
        winners[static_cast<std::size_t>((channel * dy.rows()) + coarse)] == corner;
    dx(fine, channel) = dskip(fine, channel) + (has_won ? dy(coarse, channel) : 0);
  });
}

/// The channels of `skip`, and then those of `x` with each pixel repeated.
inline void upsample_and_join(tensor_in skip, tensor_in x, Index side, tensor_out y) {
  y.leftCols(skip.cols()) = skip;
  for_each_corner(x, side, [&](Index coarse, Index fine, Index channel, std::uint8_t /*corner*/) {
    y(fine, skip.cols() + channel) = x(coarse, channel);
  });
}

inline void upsample_gradient(tensor_in dy, Index side, tensor_out dx) {
  for_each_corner(dx, side, [&](Index coarse, Index fine, Index channel, std::uint8_t corner) {
    dx(coarse, channel) = (corner == 0 ? 0 : dx(coarse, channel)) + dy(fine, channel);
  });
}

/// The mean cross-entropy of each pixel's logit against a mask of 0 and 1.
inline double logistic_loss(tensor_in logits, tensor_in mask) {
  const auto z = logits.array();
  const auto losses = z.max(0) - (z * mask.array()) + (-z.abs()).exp().log1p();
  // A finite difference needs the last digits of this sum.
  return static_cast<double>(losses.cast<long double>().mean());
}

inline void logistic_loss_gradient(tensor_in logits, tensor_in mask, tensor_out dlogits) {
  dlogits =
      ((1 + (-logits.array()).exp()).inverse() - mask.array()) / static_cast<double>(logits.size());
}

}  // namespace segmentation
