#pragma once

// A query p scores a point c + r, of a list with centre c, as
//
//   Euclidean and cosine   -|p - c|^2 / 2  -  |r|^2 / 2  +  (p - c).r
//   inner product           p.c            +  (p.a)(a.r)  +  (p - (p.a) a).r
//
// where a is the direction of the list from the user's origin. Only the last term is estimated,
// with a code in place of r, so its error grows with the part of p that the list does not explain.
// All that does not depend on p is folded into each code's bias, so one form of p serves every
// list. The scale of the signs, which makes their estimate unbiased, is RaBitQ's (Gao and Long
// 2024).

#include <memwall/hashing/detail/code/list_centres.hpp>
#include <memwall/hashing/detail/code/vector_list.hpp>

namespace memwall::hashing::detail {

/// Writes rows of one list at a time. It is one worker's scratch.
class list_encoder {
 public:
  list_encoder(const vector_space& space, const list_format& format, simd::isa set)
      : space_{&space},
        format_{&format},
        set_{set},
        centre_(format.width),
        anchor_(format.width),
        signs_(format.width / 16) {}

  void start(const list_centres& centres, std::size_t list) noexcept {
    centres.copy(list, centre_.data());
    const float per_unshifted = centres.per_unshifted[list];
    for (std::size_t col = 0; col < centre_.size(); ++col) {
      if (space_->metric == metric::inner_product) {
        anchor_[col] = (centre_[col] + space_->rotated_shift[col]) * per_unshifted;
      } else {
        anchor_[col] = centres.is_tight(list) ? 0 : centre_[col];
      }
    }
  }

  /// Writes the codes of `point`, and the id. `is_zero` is what `vector_space::centre` returned.
  void encode(const vector_list& list, std::size_t row, const float* point, bool is_zero,
              std::uint64_t id) noexcept {
    std::memcpy(list.write(*format_, ids_section, row), &id, sizeof id);
    if (!format_->has(int8_section)) {
      return;
    }
    char* const bytes = list.write(*format_, int8_section, row);
    const residual_sums sums = dispatch(set_, [&](auto target) {
      return encode_residual(target, point, centre_.data(), anchor_.data(), centre_.size(),
                             reinterpret_cast<std::int8_t*>(bytes + sizeof(int8_header)),
                             signs_.data());
    });
    // A vector of zeros must score as one at right angles, and not as the origin.
    const float square = sums.square + (is_zero ? space_->scale * space_->scale : 0);
    const float own = space_->metric == metric::inner_product ? sums.along : -square / 2;
    const int8_header header{sums.step, own - (sums.step * sums.along_int8)};
    std::memcpy(bytes, &header, sizeof header);
    if (format_->has(signs_section)) {
      const sign_column column{*format_, list, row};
      column.set_signs([signs = signs_.data()](std::size_t group) {
        return (static_cast<unsigned>(signs[group / 4]) >> (group % 4 * 4)) & 15U;
      });
      column.scale() = sums.size > 0 ? sums.square / sums.size : 0;
      column.bias() = own - (column.scale() * sums.along_signs);
    }
  }

  [[nodiscard]] float squared_residual(const float* point) const noexcept {
    return dispatch(set_, [&](auto target) {
      return squared_distance(target, point, centre_.data(), centre_.size());
    });
  }

 private:
  const vector_space* space_;
  const list_format* format_;
  simd::isa set_;
  aligned_vector<float> centre_;
  aligned_vector<float> anchor_;
  std::vector<std::uint16_t> signs_;
};

}  // namespace memwall::hashing::detail
