#pragma once

#include <memwall/hashing/detail/search/query_point.hpp>

namespace memwall::hashing::detail {

/// A query as the codes meet it.
struct query_form {
  aligned_vector<std::uint8_t> tables;
  sign_query signs{};
  const std::int16_t* shorts = nullptr;
  float short_step = 0;
};

/// A vector's score is `base` + `weight` x its bias + its code's product with `form`.
struct list_terms {
  std::uint32_t list;
  const query_form* form;
  float base;
  float weight;
  float sign_error;  ///< One standard error, for a scale of 1.
  float int8_error;  ///< Three, for a step of 1.
  float slack;       ///< For all the rounding of floats.
};

/// Gives a query the form that each list's codes need, with the errors of what they then yield.
template <class...>
class query_forms {
 public:
  query_forms(const index_contents& index, const query_point<>& query, worker& done)
      : index_{&index}, format_{index.format}, query_{&query}, done_{&done} {}

  /// Once the query is set.
  void start() {
    plain_.shorts = query_->shorts();
    plain_.short_step = query_->short_step();
    tabulate(query_->point(), plain_);
  }

  /// Whether the form of these terms outlasts the next call of `terms_of`.
  [[nodiscard]] bool lasts(const list_terms& own) const noexcept { return own.form == &plain_; }

  list_terms terms_of(std::uint32_t list) {
    const list_centres& centres = index_->centres;
    const bool is_tight = centres.is_tight(list);
    const metric by = index_->space.metric;
    list_terms own{list, &plain_, query_->score_of(list), 1, 0, 0, 0};
    float unexplained = -2 * own.base;  // The squared length of what the codes multiply.
    if (by == metric::inner_product) {
      own.weight = query_->along(list);
      unexplained = std::max(1 - (own.weight * own.weight), 0.0F) + 1e-5F;
      own.slack = 1e-6F * centres.radius[list];
    } else {
      const float lengths = query_->length() + centres.length[list];
      const float misplaced = lengths + (by == metric::cosine ? index_->space.scale : 0);
      own.slack = 1e-6F * ((misplaced * (std::sqrt(unexplained) + centres.spread[list])) +
                           (is_tight ? 0 : lengths * lengths));
      if (is_tight && format_.has(int8_section)) {
        own.form = form_about(centres.tight[list]);
      }
    }
    own.slack +=
        underflow + (is_tight ? 0 : rounding_noise * plain_.short_step * centres.length[list]);
    const auto width = static_cast<float>(format_.width);
    const auto noise = [&](float step) { return step * step * width; };
    own.sign_error =
        std::sqrt((sign_noise * sign_noise * unexplained) + (noise(own.form->signs.step) / 48));
    own.int8_error = rounding_noise * std::sqrt(unexplained + noise(64 * own.form->short_step));
    return own;
  }

 private:
  /// The standard error of the signs' estimate is this, times their scale and the query's length.
  /// It is sqrt(1 - 2 / pi), as the coordinates of a rotated vector are about normal.
  static constexpr float sign_noise = 0.6F;
  /// Smaller scores may have lost their digits, beside vectors that are far larger.
  static constexpr float underflow = 1e-30F;
  /// Three standard errors of a rounding, in steps.
  static constexpr float rounding_noise = 0.87F;

  void tabulate(const float* point, query_form& form) {
    if (format_.has(signs_section)) {
      form.tables.resize(4 * format_.width);
      form.signs = dispatch(done_->set, [&](auto target) {
        return tabulate_query(target, point, format_.width, form.tables.data());
      });
    }
  }

  /// The query less the centre of a tight list.
  [[gnu::noinline]] const query_form* form_about(const std::vector<float>& centre) {
    residual_.resize(format_.width);
    residual_shorts_.resize(format_.width + 16);
    about_.shorts = residual_shorts_.data();
    dispatch(done_->set, [&](auto target) {
      scale_and_shift(target, query_->point(), 1, centre.data(), residual_.data(), format_.width);
      about_.short_step =
          quantise_query(target, residual_.data(), format_.width, residual_shorts_.data());
    });
    tabulate(residual_.data(), about_);
    done_->count_vectors(6 * format_.width);
    return &about_;
  }

  const index_contents* index_;
  list_format format_;
  const query_point<>* query_;
  worker* done_;
  query_form plain_;
  query_form about_;
  aligned_vector<float> residual_;
  aligned_vector<std::int16_t> residual_shorts_;
};

}  // namespace memwall::hashing::detail
