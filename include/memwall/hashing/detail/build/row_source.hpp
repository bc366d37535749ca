#pragma once

#include <memwall/core/detail/prefetch.hpp>
#include <memwall/hashing/detail/code/vector_space.hpp>

namespace memwall::hashing::detail {

/// A row of a user's matrix as floats: where it lies, or else in `spare`.
inline const float* floats_of_row(simd::isa set, const any_matrix& matrix, std::size_t row,
                                  float* spare) {
  if (matrix.bytes.col_stride() == size_of(matrix.type)) {
    return as_floats(set, matrix.type, &matrix.bytes(row, 0), matrix.cols(), spare);
  }
  visit_element(matrix.type, [&](auto value) {
    for (std::size_t col = 0; col < matrix.cols(); ++col) {
      std::memcpy(&value, &matrix.bytes(row, col), sizeof value);
      spare[col] = static_cast<float>(value);
    }
  });
  return spare;
}

/// Refuses a row that is not finite, and returns its greatest magnitude. `name` is its matrix's.
inline float check_row(const context& run, const char* name, std::size_t row,
                       std::span<const float> values) {
  const float most = greatest_magnitude(run.detail_isa(), values.data(), values.size());
  for (std::size_t col = 0; !is_finite(most); ++col) {
    if (!is_finite(values[col])) {
      fail(run.caller(), ": row ", row, ", column ", col, " of the ", name, " is ", values[col],
           "; it must be finite, as a float");
    }
  }
  return most;
}

/// Writes finite `values` as elements of `type`, and returns whether that has changed none.
inline bool narrow_row(simd::isa set, element type, std::span<const float> values, char* to) {
  return visit_element(type, [&](auto value) {
    return dispatch(set, [&](auto target) {
      return narrow_elements(target, value, values.data(), to, values.size());
    });
  });
}

/// The types that hold every value of the rows that it has seen. Floats are often bytes or halves
/// that were widened, and an index keeps them as such, to read fewer bytes.
struct exact_types {
  static constexpr std::array narrow{element::uint8, element::int8, element::float16,
                                     element::bfloat16, element::int16};
  std::array<bool, narrow.size()> holds{true, true, true, true, true};

  /// `spare` has two bytes for each value.
  void see(simd::isa set, std::span<const float> values, char* spare) {
    bool is_of_bytes = false;  // Then every wider type holds it.
    for (std::size_t at = 0; at < narrow.size() && (!is_of_bytes || at < 2); ++at) {
      holds[at] = holds[at] && narrow_row(set, narrow[at], values, spare);
      is_of_bytes = is_of_bytes || (holds[at] && at < 2);
    }
  }

  void merge(const exact_types& other) noexcept {
    for (std::size_t at = 0; at < narrow.size(); ++at) {
      holds[at] = holds[at] && other.holds[at];
    }
  }

  [[nodiscard]] element narrowest() const noexcept {
    const auto first = static_cast<std::size_t>(std::ranges::find(holds, true) - holds.begin());
    return first < narrow.size() ? narrow[first] : element::float32;
  }
};

/// Vectors that are to go into lists. Threads may read them at once.
struct row_source {
  std::size_t rows = 0;
  /// A row as floats: where it lies, or else in the spare, which has the width of a point.
  std::function<const float*(std::size_t, float*)> floats{};
  std::function<std::uint64_t(std::size_t)> id{};
  /// Starts to fetch a row, and returns its bytes.
  std::function<std::size_t(std::size_t)> prefetch{};
};

/// With no `ids`, they are the numbers of the rows. It refers to both.
inline row_source source_of(const any_matrix& matrix, std::span<const std::uint64_t> ids,
                            simd::isa set) {
  return {matrix.rows(),
          [&matrix, set](std::size_t row, float* spare) {
            return floats_of_row(set, matrix, row, spare);
          },
          [ids](std::size_t row) { return ids.empty() ? std::uint64_t{row} : ids[row]; },
          [&matrix](std::size_t row) {
            const std::size_t unit = size_of(matrix.type);
            const bool is_run = matrix.bytes.col_stride() == unit;
            memwall::detail::prefetch_bytes(&matrix.bytes(row, 0),
                                            is_run ? unit * matrix.cols() : unit);
            return unit * matrix.cols();
          }};
}

/// Refuses ids that are not `rows` distinct ones.
template <class...>
void check_ids(const context& run, std::span<const std::uint64_t> ids, std::size_t rows) {
  if (ids.size() != rows) {
    fail(run.caller(), ": there are ", ids.size(), " ids; there must be one for each of the ", rows,
         " vectors");
  }
  std::vector<std::uint64_t> sorted(ids.begin(), ids.end());
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    fail(run.caller(), ": id ", *twice, " is given twice; ids must be distinct");
  }
}

}  // namespace memwall::hashing::detail
