#pragma once

#include <memwall/hashing/detail/code/vector_space.hpp>

namespace memwall::hashing::detail {

/// The centre of each list. A list's codes describe residuals: its points, less its centre.
///
/// A centre is the list's mean, rounded to int8, so that a query finds its products with them all
/// from a quarter of the bytes. That is too coarse for a tight list, one far smaller than its
/// distance from the origin. It keeps its mean as floats, and is given the query less that mean.
struct list_centres {
  static constexpr std::size_t floats_of_a_list = 6;

  std::size_t width = 0;
  aligned_vector<std::int8_t> rounded{};    ///< Rows of `width`, with what the kernel reads beyond.
  std::vector<std::vector<float>> tight{};  ///< Empty for the others.
  // Each of these has a float for each list, and is padded with zeros to whole vectors.
  std::vector<float> step{};        ///< Of the int8 centre. It is 0 for a tight list.
  std::vector<float> spread{};      ///< The root mean square of the residuals' lengths.
  std::vector<float> length{};      ///< Of the centre. This and the rest follow from those above.
  std::vector<float> radius{};      ///< The length of a typical point.
  std::vector<float> per_length{};  ///< 1 / `length`, or 0.
  std::vector<float> per_unshifted{};  ///< The same, for the centre plus the data's mean.

  list_centres() = default;
  list_centres(std::size_t count, std::size_t cols)
      : width{cols}, rounded((round_up(count, 4) * cols) + 16), tight(count) {
    for (auto* each : {&step, &spread, &length, &radius, &per_length, &per_unshifted}) {
      each->resize(round_up(count, simd::most_float_lanes));
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return tight.size(); }
  [[nodiscard]] bool is_tight(std::size_t list) const noexcept { return step[list] == 0; }

  /// The first `kept` of these, and then all of `more`.
  [[nodiscard]] list_centres joined(std::size_t kept, const list_centres& more) const {
    list_centres all{kept + more.size(), width};
    const auto join = [&](auto member, std::size_t each) {
      std::copy_n((more.*member).data(), more.size() * each,
                  std::copy_n((this->*member).data(), kept * each, (all.*member).data()));
    };
    join(&list_centres::rounded, width);
    join(&list_centres::tight, 1);
    for (const auto member :
         {&list_centres::step, &list_centres::spread, &list_centres::length, &list_centres::radius,
          &list_centres::per_length, &list_centres::per_unshifted}) {
      join(member, 1);
    }
    return all;
  }

  /// Threads may set different lists at once.
  void set(std::size_t list, const float* mean, double mean_spread, const vector_space& space) {
    const simd::isa set = simd::widest_isa();
    spread[list] = static_cast<float>(mean_spread);
    if (precise_product(set, mean, mean, width) > 64 * mean_spread * mean_spread) {
      tight[list].assign(mean, mean + width);
    } else {
      step[list] = std::max(greatest_magnitude(set, mean, width) / 127, 1e-36F);
      for (std::size_t col = 0; col < width; ++col) {
        rounded[(list * width) + col] =
            static_cast<std::int8_t>(std::lround(mean[col] / step[list]));
      }
    }
    summarise(list, space);
  }

  void copy(std::size_t list, float* to) const noexcept {
    if (is_tight(list)) {
      std::copy_n(tight[list].data(), width, to);
      return;
    }
    std::fill_n(to, width, 0.0F);
    dispatch(simd::widest_isa(),
             [&](auto target) { add_int8(target, &rounded[list * width], step[list], to, width); });
  }

  void summarise(std::size_t list, const vector_space& space) {
    std::vector<float> centre(width);
    copy(list, centre.data());
    double square = 0;
    double unshifted = 0;
    for (std::size_t col = 0; col < width; ++col) {
      const double whole = double{centre[col]} + space.rotated_shift[col];
      square += double{centre[col]} * centre[col];
      unshifted += whole * whole;
    }
    length[list] = static_cast<float>(std::sqrt(square));
    radius[list] = std::hypot(length[list], spread[list]);
    per_length[list] = square > 1e-60 ? 1 / length[list] : 0;
    per_unshifted[list] = unshifted > 1e-60 ? static_cast<float>(1 / std::sqrt(unshifted)) : 0;
  }

  [[nodiscard]] std::size_t size_in_bytes() const noexcept {
    std::size_t all = rounded.size() +
                      (size() * ((floats_of_a_list * sizeof(float)) + sizeof(std::vector<float>)));
    for (const auto& mean : tight) {
      all += mean.size() * sizeof(float);
    }
    return all;
  }
};

}  // namespace memwall::hashing::detail
