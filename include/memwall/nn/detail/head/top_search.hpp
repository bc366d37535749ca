#pragma once

// A label is left out only if the bound of its logit is below `top` logits that have been computed.
// So one of the true top is missed only if its bound is below its own logit. The rotation makes the
// error of an estimate about normal, with a spread that is known for each label and input. The
// chance of a miss is thus at most a normal tail, whatever the inputs are like.

#include <memwall/hardware/detail/work_counts.hpp>
#include <memwall/hashing/detail/build/row_source.hpp>
#include <memwall/hashing/detail/search/kernels.hpp>
#include <memwall/nn/detail/head/best_labels.hpp>
#include <memwall/nn/detail/head/contents.hpp>
#include <numbers>
#include <optional>

namespace memwall::nn::detail::head {

/// The standard errors that a bound lies above its estimate. The normal tail beyond them is half of
/// the misses that are allowed, which leaves room for a tail that is not quite normal.
inline double deviations_for(double agreement) noexcept {
  double low = 0;
  double high = 9;
  for (int step = 0; step < 12; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(middle / std::numbers::sqrt2) > 1 - agreement ? low : high) = middle;
  }
  return high;
}

/// Finds the top labels of one input after another. It is one worker's scratch.
template <class...>
class top_search {
 public:
  /// `top` is at most the labels.
  top_search(const contents& head, std::size_t top, double agreement, simd::isa set)
      : head_{&head},
        set_{set},
        is_exact_{agreement >= 1 || !head.format.has(signs_section) || 2 * top > head.labels()},
        deviations_{deviations_for(agreement)},
        best_{top},
        likeliest_{is_exact_ ? 0 : top + (top / 2) + 4},
        spare_(head.cols) {
    if (!is_exact_) {
      point_.resize(head.format.width);
      tables_.resize(4 * head.format.width);
      bounds_ = memwall::detail::buffer<float>::uninitialised(
          memwall::detail::round_up(head.labels(), hashing::detail::block_rows));
    }
  }

  /// Best first, until the next call. `input` is finite.
  std::span<const best_labels<double>::entry> find(const float* input) {
    input_ = input;
    best_.clear();
    if (const auto query = is_exact_ ? std::nullopt : tabulate()) {
      scan(*query);
      score_likeliest();
      score_the_rest();
    } else {
      for (std::uint32_t label = 0; label < head_->labels(); ++label) {
        score(label);
      }
    }
    return best_.sorted();
  }

  [[nodiscard]] const memwall::detail::work_counts& done() const noexcept { return done_; }

 private:
  /// Labels that are scanned, or listed, at a time.
  static constexpr std::size_t chunk = 1024;
  static constexpr float scored = std::numeric_limits<float>::lowest();

  /// Gives nothing for an input so large that its bounds might not fit floats.
  std::optional<hashing::detail::sign_query> tabulate() {
    const std::size_t width = head_->format.width;
    const double unit = head_->of_inputs.length_of(input_);
    if (unit > 1e22) {
      return std::nullopt;
    }
    head_->of_inputs.apply(set_, input_, unit, point_);
    head_->rotation.apply(std::span{point_}, set_);
    hashing::detail::sign_query query = dispatch(set_, [&](auto target) {
      return tabulate_query(target, point_.data(), width, tables_.data());
    });
    // Per unit of scale and length, the signs' variance is 1 - 2 / pi. The tables add their
    // rounding.
    const double square =
        hashing::detail::precise_product(set_, point_.data(), point_.data(), width);
    const double error = std::sqrt(((1 - (2 * std::numbers::inv_pi)) * square) +
                                   (query.step * query.step * static_cast<double>(width) / 48));
    query.offset = static_cast<float>((query.offset + (deviations_ * error)) * unit);
    query.step = static_cast<float>(query.step * unit);

    common_ = 0;
    for (std::size_t col = 0; col < head_->cols; ++col) {
      common_ += head_->of_weights.means[col] * (double{input_[col]} - head_->of_inputs.means[col]);
    }
    // This covers the rounding of doubles, and floats that have underflowed.
    slack_ = (1e-12 * (std::abs(common_) + std::abs(head_->best_prior) + unit)) + 1e-30;
    done_.operations += head_->operations_for_point();
    return query;
  }

  /// Sets every bound, and keeps the greatest.
  void scan(const hashing::detail::sign_query& query) {
    using hashing::detail::block_rows;
    std::array<hashing::detail::block_mask, chunk / block_rows> masks{};
    const char* blocks = head_->rows.starts[signs_section];
    likeliest_.clear();
    for (std::size_t first = 0; first < head_->labels(); first += chunk) {
      const std::size_t count = std::min(chunk, head_->labels() - first);
      const char* const next = blocks + head_->format.bytes_of(signs_section, count);
      const std::size_t listed = dispatch(set_, [&](auto target) {
        const std::size_t passed =
            scan_signs(target, blocks, next, count, head_->format.width, query, likeliest_.floor(),
                       &bounds_[first], masks.data());
        return list_rows(target, {masks.data(), passed}, count, places_.data());
      });
      for (const std::uint32_t place : std::span{places_}.first(listed)) {
        likeliest_.offer(bounds_[first + place], static_cast<std::uint32_t>(first + place));
      }
      blocks = next;
    }
    std::fill(bounds_.begin() + head_->labels(), bounds_.end(), scored);
    done_.reread += head_->code_bytes();
    done_.operations += 4 * head_->code_bytes();  // As an index counts its scan.
  }

  /// These go first, since they raise the floor to about where it will end.
  void score_likeliest() {
    const auto likeliest = likeliest_.sorted();
    score_in_turn(likeliest.size(), [&](std::size_t at) { return likeliest[at].label; });
  }

  void score_the_rest() {
    for (std::size_t first = 0; first < bounds_.size(); first += chunk) {
      const std::size_t listed = dispatch(set_, [&](auto target) {
        return list_above(target, &bounds_[first], std::min(chunk, bounds_.size() - first),
                          least_bound(), places_.data());
      });
      score_in_turn(
          listed, [&](std::size_t at) { return static_cast<std::uint32_t>(first + places_[at]); });
    }
  }

  /// Scores each that may still be among the best, while it fetches the next.
  void score_in_turn(std::size_t count, const auto& label_at) {
    for (std::size_t at = 0; at < count; ++at) {
      const std::uint32_t label = label_at(at);
      if (bounds_[label] > least_bound()) {
        memwall::detail::prefetch_bytes(head_->row(label_at(std::min(at + 1, count - 1))),
                                        head_->row_bytes());
        score(label);
        bounds_[label] = scored;
      }
    }
  }

  /// A label whose bound is no more than this is not needed.
  [[nodiscard]] float least_bound() const noexcept {
    const double gap = std::max(best_.floor(), -1e300) - common_ - head_->best_prior - slack_;
    return static_cast<float>(std::clamp(gap - (1e-6 * std::abs(gap)), -1e38, 1e38));
  }

  void score(std::uint32_t label) {
    best_.offer(head_->logit(set_, label, input_, spare_.data()), label);
    done_.add_read(head_->row_bytes());
    done_.operations += 2 * head_->cols;
  }

  memwall::detail::work_counts done_;
  const contents* head_;
  simd::isa set_;
  bool is_exact_;
  double deviations_;
  const float* input_ = nullptr;
  double common_ = 0;  ///< The term that all labels share.
  double slack_ = 0;
  best_labels<double> best_;
  best_labels<float> likeliest_;  ///< By their bounds.
  std::vector<float> spare_;
  aligned_vector<float> point_;
  aligned_vector<std::uint8_t> tables_;
  /// Each is less `common_` and the best prior, or is `scored`.
  memwall::detail::buffer<float> bounds_;
  std::array<std::uint32_t, chunk + 16> places_{};
};

}  // namespace memwall::nn::detail::head
