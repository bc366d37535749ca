#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace memwall::io {

enum class table_format : std::uint8_t { text, npy, idx, fvecs, bvecs, ivecs };

/// What is not given is found from the file. An error that these can settle ends with what to set,
/// as in "set header=true if so, or header=false if not".
struct table_options {
  /// The columns to read, in this order; none means all. Each is a name in the header, a place from
  /// 1, or a range such as "2-5". "name:1" and "place:1" say which, where it could be either.
  std::vector<std::string> columns{};
  std::vector<std::string> skip_columns{};  ///< Columns to leave out, written in the same way.
  std::optional<table_format> format{};     ///< Any other is refused.

  // The rest apply to text alone.
  std::optional<char> separator{};  ///< ' ' stands for any run of spaces and tabs.
  std::optional<char> decimal{};    ///< '.' or ','. The other may then group thousands.
  std::optional<bool> header{};     ///< Whether the first row that is not blank names the columns.
  std::size_t skip_lines = 0;       ///< Lines at the top to pass over unread.
  std::vector<std::size_t> skip_rows{};  ///< Rows to leave out, by their lines, from 1.
  /// What looks like sums or row numbers is data, and so is a first row with a decimal mark.
  bool as_is = false;
  /// If there is a header: of the columns chosen above, read those of these names, in this order.
  /// A k-means model's `names` go here.
  std::vector<std::string> names{};
};

}  // namespace memwall::io
