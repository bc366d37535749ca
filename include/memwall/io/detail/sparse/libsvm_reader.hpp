#pragma once

// An optional header "samples features labels", and then a sample to a line:
//
//   label,label id:value id:value  # comment

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <memwall/io/detail/numbers.hpp>
#include <memwall/io/detail/sparse/name_ids.hpp>

namespace memwall::io::detail {

class libsvm_reader {
 public:
  libsvm_reader(line_reader& lines, const sparse_options& limits)
      : lines_{&lines},
        limits_{&limits},
        hint_{lines.file().window().find(':') == std::string_view::npos
                  ? "; with no id:value pair and no __label__, it seems to be a table or plain text"
                  : ""} {
    if (limits.names && !limits.names->labels.empty()) {
      signed_.emplace(limits.names->labels);
    }
  }

  sparse_samples read() && {
    while (const auto line = lines_->next()) {
      read_line(*line);
    }
    if (declared_) {
      restore_blank_samples(*declared_);
    }
    if (signed_) {
      read_.names.labels = std::move(*signed_).names();
      read_.labels = read_.names.labels.size();
    }
    if (!limits_->names && !read_.names.labels.empty()) {
      sort_labels();
    }
    return std::move(read_);
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    lines_->refuse(cause..., hint_);
  }

  void read_line(std::string_view text) {
    const std::size_t comment = text.find('#');
    text = text.substr(0, comment);
    std::string_view rest = text;
    std::string_view word = take_word(rest);
    // Writers give an empty sample as the one space between its labels and its features.
    const bool is_one_space =
        comment == std::string_view::npos && text == " " && lines_->has_line_end();
    if (word.empty() && (declared_ || !is_one_space)) {
      if (declared_ && comment == std::string_view::npos) {
        blanks_.push_back(read_.size());
      }
      return;
    }
    if (!declared_ && read_.size() == 0 && read_header(text)) {
      return;
    }
    // Labels run on across a space only after a comma.
    for (bool is_open = true; is_open && !word.empty() && word.find(':') == std::string_view::npos;
         word = take_word(rest)) {
      read_labels(word);
      is_open = word.ends_with(',');
    }
    word = word.starts_with("qid:") ? take_word(rest) : word;
    for (; !word.empty(); word = take_word(rest)) {
      read_feature(word);
    }
    end_sample(read_);
  }

  bool read_header(std::string_view text) {
    std::array<std::size_t, 3> numbers{};
    for (std::size_t& number : numbers) {
      const auto parsed = whole_number(take_word(text));
      if (!parsed) {
        return false;
      }
      number = *parsed;
    }
    if (!take_word(text).empty()) {
      return false;
    }
    if (std::ranges::max(numbers) > sparse_id_limit) {
      refuse("the header has ", std::ranges::max(numbers), ", over the limit of ", sparse_id_limit);
    }
    declared_ = numbers[0];
    read_.features = numbers[1];
    read_.labels = numbers[2];
    header_line_ = lines_->number();
    read_.has_header = true;
    return true;
  }

  /// `bound` is the header's, or else it grows.
  std::uint32_t checked_id(const char* kind, std::size_t id, std::size_t& bound,
                           std::size_t limit) const {
    if (declared_ && id >= bound) {
      refuse(kind, " ", id, " is not below the header's ", bound);
    }
    if (id >= std::min(limit, sparse_id_limit)) {
      refuse(kind, " ", id, " is not below the limit of ", std::min(limit, sparse_id_limit));
    }
    bound = std::max(bound, id + 1);
    return static_cast<std::uint32_t>(id);
  }

  void read_labels(std::string_view word) {
    while (!word.empty()) {
      const std::string_view cell = word.substr(0, word.find(','));
      word.remove_prefix(std::min(cell.size() + 1, word.size()));
      // LIBSVM's own files have "+1", and some writers give "3.0".
      const number label = parse_number(cell);
      if (label.state != number_state::finite || std::abs(label.value) > 1e15 ||
          label.value != std::floor(label.value)) {
        refuse("the label ", excerpt(cell), " is not a whole number");
      }
      const std::uint32_t id = id_of_label(static_cast<std::int64_t>(label.value));
      read_.label_ids.push_back(id);
    }
  }

  /// From the first negative label on, labels are names, and those before it are renumbered.
  std::uint32_t id_of_label(std::int64_t label) {
    if (label >= 0 && !signed_) {
      return checked_id("label", static_cast<std::size_t>(label), read_.labels, limits_->labels);
    }
    if (!signed_) {
      if (declared_ || limits_->names) {
        refuse("label ", label, " is negative, and the ", declared_ ? "header" : "network",
               "'s labels count from 0");
      }
      signed_.emplace();
      for (std::uint32_t& id : read_.label_ids) {
        id = signed_->add(std::to_string(id), "label", limits_->labels, *lines_);
      }
    }
    return signed_->add(std::to_string(label), "label", limits_->labels, *lines_);
  }

  /// So that two files with the same labels give them the same ids.
  void sort_labels() {
    const std::vector<std::string> names = read_.names.labels;
    std::ranges::sort(read_.names.labels, {},
                      [](const std::string& name) { return std::stoll(name); });
    const name_ids sorted{read_.names.labels};
    for (std::uint32_t& id : read_.label_ids) {
      id = sorted.find(names[id]).value_or(id);
    }
  }

  void read_feature(std::string_view word) {
    const std::size_t colon = word.find(':');
    const auto id = whole_number(word.substr(0, colon));
    if (colon == std::string_view::npos || !id) {
      refuse(excerpt(word), " is not a feature, as in 12:0.5");
    }
    const number value = parse_number(word.substr(colon + 1));
    if (value.state != number_state::finite || value.mark == ',' ||
        std::abs(value.value) > std::numeric_limits<float>::max()) {
      refuse("the value in ", excerpt(word), " is not a finite float",
             value.mark == ',' ? " with a decimal point" : "");
    }
    read_.feature_values.emplace_back(checked_id("feature", *id, read_.features, limits_->features),
                                      static_cast<float>(value.value));
  }

  /// A sample with no labels and no features is a blank line. The header's count tells whether the
  /// blank lines are such samples; those at the very end may be either.
  void restore_blank_samples(std::size_t declared) {
    const std::size_t found = read_.size();
    if (found == declared) {
      return;
    }
    const auto inner =
        static_cast<std::size_t>(std::ranges::lower_bound(blanks_, found) - blanks_.begin());
    if (declared < found + inner || declared > found + blanks_.size()) {
      lines_->file().refuse("line ", header_line_, ": the header declares ", declared,
                            " samples, and the file has ", found,
                            blanks_.empty() ? "" : ", beside blank lines", hint_);
    }
    insert_empty_samples(read_, std::span{blanks_}.first(declared - found));
  }

  line_reader* lines_;
  const sparse_options* limits_;
  const char* hint_;                ///< Ends each refusal.
  std::optional<name_ids> signed_;  ///< The labels, if one is negative.
  sparse_samples read_;
  std::size_t header_line_ = 0;
  std::optional<std::size_t> declared_;  ///< The header's samples.
  std::vector<std::size_t> blanks_;      ///< For each blank line, the samples before it.
};

}  // namespace memwall::io::detail
