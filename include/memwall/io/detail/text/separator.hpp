#pragma once

#include <map>
#include <memwall/io/detail/questions.hpp>
#include <memwall/io/detail/text/sample.hpp>

namespace memwall::io::detail {

/// The separator that cuts a line into numbers and the fewest texts, or 0. Ties go to the earlier
/// in the list. A lone number gives a tab, which cuts no name or number.
inline char best_separator(const line_reader& at) {
  char best = '\0';
  std::size_t fewest = SIZE_MAX;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    tokeniser row{separator};
    row.split(at.text(), at);
    const std::string kinds = row.kinds();
    const std::size_t texts =
        row.size() == 1 ? 1 : 2 * count_of(kinds, separator == ',' ? "wvg" : "wv");
    if (count_of(kinds, "ng") > 0 && texts < fewest) {
      best = row.size() == 1 ? '\t' : separator;
      if (fewest = texts; fewest == 0) {
        break;
      }
    }
  }
  return best;
}

/// Whether a row has two words such as "1 234,5".
inline bool has_spaced_thousands(const sample_row& row) {
  std::string_view rest = row.ending;
  for (auto last = take_word(rest), word = last; !word.empty(); last = word) {
    if (word = take_word(rest); word.find(',') == 3 && is_numeric(join_text({last, " ", word}))) {
      return true;
    }
  }
  return false;
}

/// Where commas or spaces part the cells but may lie within numbers, the separator that leaves
/// those whole: a tab for rows such as "1,05" or "1 234,5", and a space for "Oslo 1,200". Else 0.
inline char rival_separator(const text_sample& cut, std::size_t cells_above) {
  const auto last_word = [](const sample_row& row, char gap) {
    return row.ending.substr(row.ending.rfind(gap) + 1);
  };
  const auto ends_in_fraction = [&](const sample_row& row) {
    const std::string last = last_word(row, ' ');
    return is_numeric(last) && count_of(last, ",") > 0 &&
           (cells_above == 1 || may_group(last, ',') || has_spaced_thousands(row));
  };
  const auto is_one_number = [&](const sample_row& row) {
    const std::string last = last_word(row, cut.separator) + "  ";
    // In a long table of thousands, some group would start with 0.
    return row.width == 1 || cells_above == 1 || (last[0] == '0' && is_digit(last[1])) ||
           count_of(last, ",") > 0 ||
           (cut.rows.size() < 64 && (count_of(row.ending, ".") > 0 || row.ending[1] == ' '));
  };
  if (cut.width < 2 ||
      (cut.separator != ' ' && (cut.separator != ',' || cells_above == cut.width))) {
    return '\0';
  }
  if (cut.share([](const sample_row& row) { return is_numeric(row.ending); }) == 1) {
    return cut.share(is_one_number) > 0 ? '\t' : '\0';
  }
  return cut.separator == ',' && cut.width == 2 && cut.share(ends_in_fraction) == 1 ? ' ' : '\0';
}

/// Cuts the sample by a vote of its lines. The later line breaks a tie, because titles come first.
inline text_sample cut_by_vote(const line_reader& lines, std::span<const std::size_t> skipped) {
  // With no number to go by, the error that is sure to come should still name the right cell.
  const std::string_view start = lines.file().window();
  char winner = start.find_first_of("\t;") < start.size() ? start[start.find_first_of("\t;")] : ',';
  std::map<char, std::size_t> votes;
  for_sampled_lines(lines, [&](const line_reader& at) {
    const char choice = is_comment(at.text()) ? '\0' : best_separator(at);
    winner = choice != '\0' && ++votes[choice] >= votes[winner] ? choice : winner;
    return choice != '\0';
  });
  text_sample cut{lines, winner, skipped};
  if (winner == ' ' && lines.file().window().find('\t') != std::string_view::npos) {
    const text_sample tabbed{lines, '\t', skipped};
    const auto is_full = [&](const sample_row& row) {
      return row.width == tabbed.width && row.numbers + row.texts == row.width;
    };
    cut = tabbed.width > 1 && tabbed.share(is_full) == 1 ? tabbed : cut;
  }
  return cut;
}

inline text_sample find_separator(const line_reader& lines, std::span<const std::size_t> skipped,
                                  questions& open) {
  text_sample cut = cut_by_vote(lines, skipped);
  std::size_t cells_above = 0;  // In a row that fits the data, or else in the last above it.
  for (const sample_row& row : std::span{cut.rows}.first(cut.body)) {
    cells_above = row.is_comment || cells_above == cut.width ? cells_above : row.kinds.size();
  }
  if (const char rival = rival_separator(cut, cells_above); rival != '\0') {
    const std::string if_so = rival == ' ' ? "separator=space" : "separator=tab";
    const std::string as_cut = cut.separator == ' ' ? "separator=space" : "separator=comma";
    const bool may_be_cut =
        cells_above <= cut.width && (cut.body == 0 || !cut.rows[cut.body - 1].is_data()) &&
        cut.share([&](const sample_row& row) { return row.width == cut.width; }) == 1;
    open.ask(join_text({"row ", cut.rows[cut.body].line, ": ", excerpt(cut.rows[cut.body].ending),
                        rival == ' ' ? " may end in one number" : " may be one number"}),
             if_so, may_be_cut ? as_cut : if_so);
    if (may_be_cut && cut.separator == ',' &&
        lines.file().window().find('.') != std::string_view::npos) {
      open.ask("", "", "decimal=point");
    }
    cut = {lines, rival, skipped};
  }
  if (cut.separator == ' ' && cut.share(has_spaced_thousands) >= 0.5) {
    open.tell("its spaces may also group thousands, and then it needs saving with semicolons",
              "separator=space");
  }
  return cut;
}

}  // namespace memwall::io::detail
