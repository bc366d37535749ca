#pragma once

#include <memwall/hashing/detail/index_contents.hpp>
#include <memwall/hashing/detail/search/kernels.hpp>

namespace memwall::hashing::detail {

/// One query in an index's space, and how it stands to each list. It is one worker's scratch.
///
/// A *score* is as in list_encoder.hpp. A *value* is in the user's units, and is exact: the cosine,
/// the inner product, or minus half the squared distance. The greater of either is the better.
template <class...>
class query_point {
 public:
  query_point(const index_contents& index, worker& done)
      : index_{&index},
        done_{&done},
        is_product_{index.space.metric == metric::inner_product},
        width_{index.format.width},
        padded_{index.centres.step.size()},
        floats_(2 * (width_ + padded_)),
        shorts_(width_ + 16) {
    for (std::uint32_t list = 0; list < index.centres.size(); ++list) {
      if (index.centres.is_tight(list)) {
        tight_lists_.push_back(list);
      }
    }
  }

  [[nodiscard]] const float* point() const noexcept { return floats_.data(); }
  [[nodiscard]] float length() const noexcept { return length_; }
  [[nodiscard]] const std::int16_t* shorts() const noexcept { return shorts_.data(); }
  [[nodiscard]] float short_step() const noexcept { return short_step_; }
  /// Whether every vector has a value of 0.
  [[nodiscard]] bool is_blank() const noexcept {
    return index_->space.metric != metric::euclidean && vector_length_ == 0;
  }

  /// Takes a finite query, which must last. Returns false if it has no place in the space, as it is
  /// blank or too far out: then only `value_of` may be used.
  bool set(const float* vector) {
    const vector_space& space = index_->space;
    const simd::isa set = done_->set;
    vector_ = vector;
    float* const to = floats_.data();
    const double scale = space.scale;
    factor_ = scale * scale;
    if (space.metric != metric::euclidean) {
      vector_length_ = std::sqrt(precise_product(set, vector, vector, space.cols));
      origin_ = 1;
    }
    if (is_blank()) {
      return false;
    }
    if (is_product_) {
      std::fill_n(to, width_, 0.0F);
      space.multiply(set, vector, 1 / vector_length_, to, to);
      factor_ = scale / vector_length_;
      origin_ = precise_product(set, vector, space.shift.data(), space.cols) / scale;
    } else {
      space.centre(set, vector, to);
    }
    const float most = greatest_magnitude(set, to, width_);
    if (!is_finite(most) || most > vector_space::most_coordinate) {
      return false;
    }
    space.rotate(set, to);
    meet_centres();
    return true;
  }

  [[nodiscard]] double score_for(double value) const noexcept {
    return (value - origin_) * factor_;
  }
  [[nodiscard]] double value_for(double score) const noexcept {
    return (score / factor_) + origin_;
  }

  [[nodiscard]] double value_of(row_place place) {
    const vector_space& space = index_->space;
    const float* const other = index_->vector_at(done_->set, place, &floats_[width_]);
    done_->count_sums(2 * space.cols);
    done_->touch(vector_, space.cols * sizeof(float));
    if (space.metric == metric::euclidean) {
      return -0.5 * dispatch(done_->set, [&](auto target) {
        return exact_squared_distance(target, vector_, other, space.cols);
      });
    }
    if (is_product_) {
      return precise_product(done_->set, vector_, other, space.cols);
    }
    const auto [product, square] = dispatch(done_->set, [&](auto target) {
      return exact_product_and_square(target, vector_, other, space.cols);
    });
    return product == 0 ? 0 : product / vector_length_ / std::sqrt(square);
  }

  /// The score of a list's centre.
  [[nodiscard]] float score_of(std::size_t list) const noexcept {
    return floats_[(2 * width_) + padded_ + list];
  }

  /// The product with the direction of a list from the user's origin.
  [[nodiscard]] float along(std::size_t list) const noexcept {
    return (floats_[(2 * width_) + list] + along_shift_) * index_->centres.per_unshifted[list];
  }

  /// Sets `lines` to three rows, with each list's least reach, base and slope, as the kernel has
  /// them.
  void draw_reach_lines(probe_rule rule, std::vector<float>& lines) {
    lines.resize(3 * padded_);
    dispatch(done_->set, [&](auto target) {
      draw_reaches(target, index_->centres, standing(), rule, lines.data(), &lines[padded_],
                   &lines[2 * padded_]);
    });
    if (index_->has_strays) {
      lines[index_->lists.size() - 1] = 1e37F;
    }
  }

  /// Sets `reaches` to each list's.
  void find_reaches(const search_plan& plan, std::vector<float>& reaches) {
    draw_reach_lines(plan.rule, reaches);
    dispatch(done_->set, [&](auto target) {
      raise_reaches(target, reaches.data(), &reaches[padded_], &reaches[2 * padded_],
                    plan.allowance, padded_);
    });
    done_->touch_all(reaches, use::write);
    reaches.resize(index_->lists.size());
  }

 private:
  standings standing() noexcept {
    float* const products = floats_.data() + (2 * width_);
    return {is_product_, length_, products, products + padded_};
  }

  void meet_centres() {
    const list_centres& centres = index_->centres;
    dispatch(done_->set, [&](auto target) {
      length_ = std::sqrt(dot_product(target, point(), point(), width_));
      along_shift_ = dot_product(target, point(), index_->space.rotated_shift.data(), width_);
      short_step_ = quantise_query(target, point(), width_, shorts_.data());
      const standings own = standing();
      int8_products(target, centres.rounded.data(), round_up(centres.size(), 4), shorts_.data(),
                    width_, own.product);
      score_centres(target, centres, own, short_step_);
      for (const std::uint32_t list : tight_lists_) {
        const float* const mean = centres.tight[list].data();
        done_->touch(mean, width_ * sizeof(float));
        own.score[list] = is_product_ ? dot_product(target, point(), mean, width_)
                                      : -squared_distance(target, point(), mean, width_) / 2;
        const float squares = (length_ * length_) + (centres.length[list] * centres.length[list]);
        own.product[list] = own.score[list] + (is_product_ ? 0 : squares / 2);
      }
    });
    done_->touch_all(floats_, use::write);
    done_->touch(&index_->space,
                 3 * width_ * sizeof(float));  // The shifts, and the rotation's signs.
    done_->touch_all(centres.rounded);
    done_->touch(&centres, padded_ * 5 * sizeof(float));
    done_->count_vectors((centres.size() + 100) * (width_ + 32) / 8);
  }

  const index_contents* index_;
  worker* done_;
  bool is_product_;
  std::size_t width_;
  std::size_t padded_;  ///< The number of lists.
  /// The point, room for a stored vector, and each list's product and score.
  aligned_vector<float> floats_;
  aligned_vector<std::int16_t> shorts_;
  std::vector<std::uint32_t> tight_lists_;
  const float* vector_ = nullptr;
  double vector_length_ = 0;
  double origin_ = 0;
  double factor_ = 1;
  float length_ = 0;
  float short_step_ = 0;
  float along_shift_ = 0;
};

}  // namespace memwall::hashing::detail
