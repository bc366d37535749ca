#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/io/vocabulary.hpp>
#include <optional>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

namespace memwall::io {

/// For samples that go to a network that has been made already.
struct sparse_options {
  std::size_t features = 0xFFFF'FFFE;  ///< An id that is not below this is an error.
  std::size_t labels = 0xFFFF'FFFE;    ///< Likewise.
  /// The network's. The file must be of the same kind, and its names get the same ids. Other words
  /// are left out, and other labels get the ids that follow.
  std::optional<vocabulary> names{};
};

namespace detail {

template <class T>
auto rows_of(std::span<const T> values, std::span<const std::size_t> starts) {
  return std::views::iota(std::ptrdiff_t{0}, std::ssize(starts) - 1) |
         std::views::transform([values, starts](std::ptrdiff_t row) {
           const auto at = static_cast<std::size_t>(row);
           return values.subspan(starts[at], starts[at + 1] - starts[at]);
         });
}

}  // namespace detail

/// Samples with sparse features and any number of labels, as a file has them. A word is a feature
/// of value 1, each time that it comes.
struct sparse_samples {
  std::size_t features = 0;  ///< Above every id: the header's number, or else the greatest id + 1.
  std::size_t labels = 0;    ///< Likewise.
  std::vector<std::pair<std::uint32_t, float>> feature_values{};
  std::vector<std::size_t> feature_starts{0};  ///< Of each sample, and then the end.
  std::vector<std::uint32_t> label_ids{};
  std::vector<std::size_t> label_starts{0};
  vocabulary names{};
  std::size_t unknown_words = 0;  ///< Left out, as the given names lack them.
  bool has_header = false;

  [[nodiscard]] std::size_t size() const noexcept { return label_starts.size() - 1; }

  /// Views with a span for each sample, which is what `nn` takes.
  [[nodiscard]] auto feature_rows() const& {
    return detail::rows_of(std::span{feature_values}, feature_starts);
  }
  [[nodiscard]] auto label_rows() const& {
    return detail::rows_of(std::span{label_ids}, label_starts);
  }
  void feature_rows() && = delete;
  void label_rows() && = delete;
};

}  // namespace memwall::io
