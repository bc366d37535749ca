#pragma once

// What the first rows of a text hold.

#include <map>
#include <memwall/io/detail/text/tokeniser.hpp>
#include <span>

namespace memwall::io::detail {

inline bool is_comment(std::string_view line) { return line.starts_with("# ") || line == "#"; }

/// Calls `visit(ahead)` at each line of the first 64 KiB, or of the first 8 lines if those are
/// longer, until it has returned true 200 times.
inline void for_sampled_lines(const line_reader& lines, const auto& visit) {
  line_reader ahead = lines.look_ahead();
  for (std::size_t seen = 0, rows = 0;
       rows < 200 && ahead.bytes_held() < (seen < 8 ? max_line_bytes : 65'536) && ahead.next();
       ++seen) {
    rows += visit(ahead) ? 1U : 0U;
  }
}

/// A comment is cut without its #, as it may be the header.
inline void split_sampled(tokeniser& row, line_reader& at) {
  if (is_comment(at.text())) {
    row.split(at.text().substr(1), at);
  } else {
    row.split_row(at);
  }
}

/// A row that is not blank.
struct sample_row {
  std::size_t line;
  std::string kinds;
  std::size_t width;
  bool is_comment;
  std::string ending;          ///< Its last bytes.
  std::vector<number> values;  ///< Of its first cells.
  std::size_t numbers = count_of(kinds, "ng");
  std::size_t words = count_of(kinds, "w");
  std::size_t texts = words + count_of(kinds, "v");

  [[nodiscard]] bool is_data() const { return !is_comment && (numbers > 0 || words == 0); }
};

struct text_sample {
  char separator;
  std::vector<sample_row> rows;
  std::size_t width = 0;  ///< The commonest among the rows of data.
  std::size_t texts = 0;  ///< Likewise.
  std::size_t body = 0;   ///< Above this row, one with a number may be a title, as "Rows,150" is.

  text_sample(const line_reader& lines, char cut_by, std::span<const std::size_t> skipped)
      : separator{cut_by} {
    tokeniser row{separator};
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> shapes;
    for_sampled_lines(lines, [&](line_reader& at) {
      split_sampled(row, at);
      if (row.width() == 0 || std::ranges::count(skipped, at.number()) > 0) {
        return false;
      }
      const std::string_view text = at.text().substr(0, at.text().find_last_not_of(' ') + 1);
      sample_row& added = rows.emplace_back(
          sample_row{at.number(),
                     row.kinds(),
                     row.width(),
                     is_comment(text),
                     std::string{text.substr(std::max<std::size_t>(text.size(), 256) - 256)},
                     {}});
      while (added.values.size() < std::min<std::size_t>(row.width(), 64)) {
        added.values.push_back(parse_number(row[added.values.size()]));
      }
      const std::pair shape{added.width, added.texts};
      if (added.is_data() && std::pair{++shapes[shape], shape} >=
                                 std::pair{shapes[{width, texts}], std::pair{width, texts}}) {
        width = added.width, texts = added.texts;
      }
      return added.is_data();
    });
    while (body < rows.size() &&
           !(rows[body].is_data() && ((rows[body].width == width && rows[body].texts <= texts) ||
                                      (rows[body].numbers > 1 && rows[body].texts == 0)))) {
      ++body;
    }
  }

  /// The share of the rows of data that pass `test`.
  [[nodiscard]] double share(const auto& test) const {
    double all = 0;
    double passed = 0;
    for (std::size_t at = body; at < rows.size(); ++at) {
      all += rows[at].is_data() ? 1 : 0;
      passed += rows[at].is_data() && test(rows[at]) ? 1 : 0;
    }
    return passed / std::max(all, 1.0);
  }
};

}  // namespace memwall::io::detail
