#pragma once

// How many lists an index has, and which code it scans. More lists leave fewer vectors to scan, but
// a query reads the centre of each.

#include <memwall/core/detail/padded_matrix.hpp>
#include <memwall/hardware/cost_model.hpp>
#include <memwall/hashing/detail/search/calibration.hpp>

namespace memwall::hashing::detail {

using memwall::detail::padded_matrix;

inline constexpr std::size_t most_sign_dimensions = 16'384;

struct layout_choice {
  code scanned;
  std::size_t lists;
  bool is_by_direction;  ///< Whether a list's points share a direction, or else a place.
};

/// What is known of the data, and what the user has asked for.
struct layout_request {
  std::size_t rows;
  std::size_t cols;
  /// The mean cosine of a point with the nearest of 256 others. It is about 0.8 on small images,
  /// 0.4 on embeddings of sentences, and 0.2 on those of tokens.
  double closeness;
  code scanned;
  bool keeps_vectors;
  std::size_t lists;  ///< Or 0.

  [[nodiscard]] bool has_close_neighbours() const noexcept { return closeness >= 0.6; }

  /// A query probes about this many times the root of the number of lists. Close neighbours lie in
  /// fewer, but in few dimensions that gains nothing, since the signs then rule out less of a list.
  [[nodiscard]] double breadth() const {
    return has_close_neighbours() && cols >= 256
               ? 0.4
               : 1.2 * std::pow(0.4 / std::clamp(closeness, 0.2, 0.4), 1.5);
  }

  /// Where the bytes of the centres and of the signs are least in sum. A vector's signs take about
  /// 0.14 of a centre's bytes, with their scale and bias.
  [[nodiscard]] std::size_t usual_lists() const {
    const double root = std::cbrt(0.14 * breadth() / 2 * static_cast<double>(rows));
    const auto count = std::min<std::size_t>(static_cast<std::size_t>(root * root), 4096);
    return rows < least_calibrated_size ? 1 : count;
  }
};

/// `sample` is centred.
template <class...>
double closeness_of(const padded_matrix<float>& sample, simd::isa set) {
  const std::size_t half = std::min<std::size_t>(sample.rows() / 2, 256);
  const std::size_t stride = half == 0 ? 0 : sample.rows() / (2 * half);
  const auto product = [&](std::size_t a, std::size_t b) {
    return precise_product(set, sample[a * stride], sample[b * stride], sample.cols());
  };
  std::vector<double> lengths(2 * half);
  for (std::size_t at = 0; at < lengths.size(); ++at) {
    lengths[at] = std::sqrt(product(at, at)) + 1e-100;
  }
  double sum = 0;
  for (std::size_t at = 0; at < lengths.size(); at += 4) {
    double nearest = 0;
    for (std::size_t other = 1; other < lengths.size(); other += 2) {
      const double cosine = product(at, other) / lengths[at] / lengths[other];
      // A duplicate says nothing of how the rest lie.
      nearest = std::max(nearest, lengths[at] == lengths[other] ? 0 : cosine);
    }
    sum += nearest;
  }
  return half == 0 ? 0 : sum / static_cast<double>(divide_up(lengths.size(), 4));
}

/// The traffic of a typical query.
inline traffic query_traffic(const list_format& format, const layout_request& asked,
                             std::size_t lists) {
  const std::size_t rows = asked.rows;
  using memwall::detail::working_set_of;
  constexpr std::size_t refined = 64;
  const double probes = std::max(asked.breadth() * std::sqrt(static_cast<double>(lists)), 1.0);
  const std::size_t in_a_list = (rows / lists) + (block_rows / 2);
  const auto scanned = static_cast<std::size_t>(probes * static_cast<double>(in_a_list));
  const std::size_t centres =
      lists * (format.width + (list_centres::floats_of_a_list * sizeof(float)));
  const bool has_signs = format.has(signs_section);
  const section finer = format.has(int8_section) ? int8_section : vectors_section;
  const section first = has_signs ? signs_section : finer;
  const std::size_t scanned_bytes = format.bytes_of(first, scanned);
  traffic moved;
  moved.read(working_set_of(centres + scanned_bytes), bytes{centres});
  moved.read(working_set_of(centres + format.bytes_of(first, rows)), bytes{scanned_bytes},
             static_cast<std::uint64_t>(probes));
  if (has_signs) {
    moved.read(working_set_of(format.bytes_of(finer, rows)), bytes{format.bytes_of(finer, refined)},
               refined);
  }
  // In vector instructions of 8 lanes, as the search reports them.
  const std::size_t per_row =
      finer == int8_section ? (format.width / 6) + 40 : (format.width / 4) + 20;
  moved.compute(memwall::detail::host_processor,
                16 * ((lists * ((format.width / 8) + 20)) + (has_signs ? scanned_bytes / 4 : 0) +
                      ((has_signs ? refined : scanned) * per_row)));
  return moved;
}

template <class...>
layout_choice choose_layout(const vector_space& space, const layout_request& asked,
                            const context& run) {
  const bool suits_signs = space.cols <= most_sign_dimensions;
  const bool is_free = asked.scanned == code::automatic;
  const code usual = suits_signs ? code::sign_bits : code::int8;
  const layout_choice plain{is_free ? usual : asked.scanned,
                            asked.lists == 0 ? asked.usual_lists() : asked.lists,
                            space.metric == metric::inner_product || !asked.has_close_neighbours()};
  if (run.machine() == nullptr || asked.rows < least_calibrated_size) {
    return plain;
  }
  const auto cost_of = [&](const layout_choice& tried) {
    return run.score(
        query_traffic({space, tried.scanned, asked.keeps_vectors}, asked, tried.lists));
  };
  layout_choice best = plain;
  double least = 0.9 * cost_of(plain);  // The breadth is a guess, so a small gain is none.
  for (const code scanned : {code::sign_bits, code::int8, code::floats}) {
    const bool is_possible =
        scanned == code::sign_bits ? suits_signs : scanned == code::int8 || asked.keeps_vectors;
    for (const std::size_t sixteenths : {1U, 2U, 4U, 8U, 16U, 32U}) {
      const layout_choice tried{
          scanned, asked.lists == 0 ? divide_up(plain.lists * sixteenths, 16) : asked.lists,
          plain.is_by_direction};
      if ((is_free ? is_possible : scanned == asked.scanned) && cost_of(tried) < least) {
        least = cost_of(tried);
        best = tried;
      }
    }
  }
  return best;
}

}  // namespace memwall::hashing::detail
