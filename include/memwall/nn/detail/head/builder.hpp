#pragma once

#include <memwall/hardware/detail/work_counts.hpp>
#include <memwall/hashing/detail/build/row_source.hpp>
#include <memwall/hashing/detail/index_contents.hpp>
#include <memwall/nn/detail/head/balance.hpp>
#include <memwall/nn/detail/head/stretch_fit.hpp>

namespace memwall::nn::detail::head {

/// Makes a layer's contents in two passes over its weights: one copies and measures them, and one
/// writes their codes.
template <class...>
class builder {
 public:
  builder(const any_matrix& weights, std::span<const float> biases, const any_matrix& samples,
          const context& run)
      : weights_{weights}, samples_{samples}, run_{&run}, set_{run.detail_isa()} {
    check_shapes(biases.size());
    head_.biases.assign(biases.begin(), biases.end());
    head_.biases.resize(weights.rows());
    for (std::size_t label = 0; label < biases.size(); ++label) {
      if (!memwall::detail::is_finite(biases[label])) {
        fail(run.caller(), ": bias ", label, " is ", biases[label], "; it must be finite");
      }
    }
  }

  contents build(std::uint64_t seed) && {
    allocate();
    const column_moments inputs = measure_samples();
    balance_columns(head_, copy_weights(), inputs);
    if (head_.format.has(signs_section)) {
      fit_stretches(seed);
      head_.rotation = wht::rotation<float>{{.dimensions = head_.format.width, .seed = seed}};
      std::vector<double> priors(head_.labels());
      hashing::detail::for_each_block_watched(*run_, "rows coded", head_.labels(), rows_in_block,
                                              [&](context::block part) { encode(part, priors); });
      store_priors(priors);
    }
    report();
    return std::move(head_);
  }

 private:
  /// Whole blocks of signs, so that no two threads write to one.
  static constexpr std::size_t rows_in_block = 32 * hashing::detail::block_rows;

  void check_shapes(std::size_t biases) const {
    const std::size_t rows = weights_.rows();
    const std::size_t cols = weights_.cols();
    if (rows == 0 || rows > std::size_t{1} << 31 || cols == 0 || cols > std::size_t{1} << 24) {
      fail(run_->caller(), ": the weights are ", rows, " x ", cols,
           "; they must have from 1 to 2^31 rows, one a label, and from 1 to 2^24 columns");
    }
    if (biases != 0 && biases != rows) {
      fail(run_->caller(), ": there are ", biases,
           " biases; there must be none, or one for each of the ", rows, " rows of the weights");
    }
    if (samples_.rows() > 0 && samples_.cols() != cols) {
      fail(run_->caller(), ": the samples have ", samples_.cols(), " columns; they must have ",
           cols, ", as the weights do");
    }
  }

  void allocate() {
    using hashing::detail::element;
    head_.cols = weights_.cols();
    head_.type = weights_.type == element::float64 ? element::float32 : weights_.type;
    hashing::detail::list_format& format = head_.format;
    format.width = memwall::detail::round_up(std::max(head_.cols, contents::least_width),
                                             simd::most_float_lanes);
    format.units[signs_section] =
        format.width <= contents::most_width ? hashing::detail::block_bytes(format.width) : 0;
    format.units[vectors_section] = head_.cols * size_of(head_.type);

    head_.rows.size = head_.rows.room = weights_.rows();
    const std::span rooms{&head_.rows.room, 1};
    lay_out(format, rooms, {&head_.rows, 1},
            std::make_shared<const hashing::detail::storage>(lay_out(format, rooms)));
    std::memset(head_.rows.write(format, signs_section, 0), 0, head_.code_bytes());
  }

  std::span<const float> checked_row(const any_matrix& matrix, const char* name, std::size_t row,
                                     std::vector<float>& spare) const {
    const std::span values{floats_of_row(set_, matrix, row, spare.data()), head_.cols};
    hashing::detail::check_row(*run_, name, row, values);
    return values;
  }

  [[nodiscard]] column_moments measure_samples() const {
    std::vector<float> spare(head_.cols);
    column_moments all{samples_.rows() > 0 ? checked_row(samples_, "samples", 0, spare) : spare};
    for (std::size_t row = 0; row < samples_.rows(); ++row) {
      all.add(checked_row(samples_, "samples", row, spare).data());
    }
    return all;
  }

  /// Each block has sums of its own, which are added in order.
  [[nodiscard]] column_moments copy_weights() const {
    std::vector<float> first(head_.cols);
    column_moments all{checked_row(weights_, "weights", 0, first)};
    std::vector<column_moments> parts(memwall::detail::divide_up(head_.labels(), rows_in_block),
                                      all);
    hashing::detail::for_each_block_watched(
        *run_, "rows copied", head_.labels(), rows_in_block, [&](context::block part) {
          std::vector<float> spare(head_.cols);
          for (std::size_t row = part.first; row < part.end(); ++row) {
            const std::span values = checked_row(weights_, "weights", row, spare);
            parts[part.first / rows_in_block].add(values.data());
            narrow_row(set_, head_.type, values,
                       head_.rows.write(head_.format, vectors_section, row));
          }
        });
    for (const column_moments& part : parts) {
      all.merge(part);
    }
    return all;
  }

  void fit_stretches(std::uint64_t seed) {
    if (samples_.rows() >= stretch_fit<>::least_samples) {
      stretch_fit<> fit{some_points(weights_, head_.of_weights, false),
                        some_points(samples_, head_.of_inputs, true), seed, set_};
      fit.add_to(head_);
      done_.operations += 2 * fit.work();
    }
  }

  /// Of rows at even steps. Samples go at unit length, so that no few of them decide.
  [[nodiscard]] point_rows some_points(const any_matrix& matrix, const point_map& map,
                                       bool at_unit_length) const {
    point_rows points{std::min(matrix.rows(), stretch_fit<>::most_rows), head_.format.width};
    std::vector<float> spare(head_.cols);
    for (std::size_t at = 0; at < points.rows(); ++at) {
      const float* const row =
          floats_of_row(set_, matrix, at * matrix.rows() / points.rows(), spare.data());
      map.apply(set_, row, at_unit_length ? map.length_of(row) : 1, {points[at], points.cols()});
    }
    return points;
  }

  /// The scale of the signs, which makes their estimate unbiased, is RaBitQ's (Gao and Long 2024).
  void encode(context::block part, std::vector<double>& priors) const {
    const std::size_t width = head_.format.width;
    std::vector<float> spare(head_.cols);
    aligned_vector<float> point(width);
    const aligned_vector<float> origin(width);
    std::vector<std::int8_t> unused(width);
    std::vector<std::uint16_t> signs(width / 16);
    for (std::size_t label = part.first; label < part.end(); ++label) {
      priors[label] = head_.logit(set_, label, head_.of_inputs.means.data(), spare.data());
      head_.of_weights.apply(set_, head_.weights_of(set_, label, spare.data()), 1, point);
      head_.rotation.apply(std::span{point}, set_);
      const hashing::detail::residual_sums sums = dispatch(set_, [&](auto target) {
        return encode_residual(target, point.data(), origin.data(), origin.data(), width,
                               unused.data(), signs.data());
      });
      const hashing::detail::sign_column column{head_.format, head_.rows, label};
      column.set_signs([bits = signs.data()](std::size_t group) {
        return (static_cast<unsigned>(bits[group / 4]) >> (group % 4 * 4)) & 15U;
      });
      column.scale() = sums.size > 0 ? sums.square / sums.size : 0;
    }
  }

  /// They are kept as gaps to the best, so that the likely labels have the most digits. A gap is
  /// cut short by more than floats will round it, and so that the scan cannot overflow.
  void store_priors(const std::vector<double>& priors) {
    head_.best_prior = std::ranges::max(priors);
    for (std::size_t label = 0; label < priors.size(); ++label) {
      const double gap = std::min((head_.best_prior - priors[label]) * (1 - 1e-6), 1e30);
      hashing::detail::sign_column{head_.format, head_.rows, label}.bias() =
          static_cast<float>(-gap);
    }
  }

  void report() {
    const std::uint64_t given = head_.labels() * head_.cols * size_of(weights_.type);
    const std::uint64_t kept = head_.labels() * head_.row_bytes();
    done_.add_read(given + (samples_.rows() * head_.cols * sizeof(float)), 2);
    done_.add_write(kept + head_.code_bytes(), 2);
    done_.operations += 4 * (head_.labels() + samples_.rows()) * head_.cols;
    if (head_.format.has(signs_section)) {
      done_.add_read(kept);
      done_.operations += head_.labels() * head_.operations_for_point();
    }
    done_.report(*run_, given + kept, head_.row_bytes());
  }

  memwall::detail::work_counts done_;
  any_matrix weights_;
  any_matrix samples_;
  const context* run_;
  simd::isa set_;
  contents head_;
};

}  // namespace memwall::nn::detail::head
