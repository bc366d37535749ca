#pragma once

// fastText's lines. Spaces part the words, and a word with the prefix is a label, wherever it is:
//
//   __label__name some words __label__other

#include <algorithm>
#include <memwall/io/detail/sparse/name_ids.hpp>

namespace memwall::io::detail {

inline constexpr std::string_view label_prefix = "__label__";

/// Whether the start of a file has a label, other than in the comments of numbered samples.
inline bool starts_as_fasttext(std::string_view start) {
  if (start.find(label_prefix) == std::string_view::npos) {
    return false;
  }
  while (!start.empty()) {
    const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
    start.remove_prefix(std::min(line.size() + 1, start.size()));
    const std::string_view uncommented = line.substr(0, line.find('#'));
    if (uncommented.find(label_prefix) != std::string_view::npos) {
      return true;
    }
    if (uncommented.find(':') != std::string_view::npos &&
        uncommented.find_first_not_of("0123456789+-.,:eE \tqid") == std::string_view::npos) {
      return false;
    }
  }
  return true;
}

/// A blank line is a sample only in a file with no label, so that predictions keep to their lines.
inline sparse_samples read_fasttext(line_reader& lines, const sparse_options& given) {
  vocabulary known = given.names.value_or(vocabulary{});
  name_ids words{std::move(known.words)};
  name_ids labels{std::move(known.labels)};
  sparse_samples read;
  const auto read_word = [&](std::string_view word) {
    if (word == label_prefix) {
      lines.refuse("a label has no name; it must follow ", label_prefix, " with no space");
    }
    if (word.starts_with(label_prefix)) {
      if (word.find("\xC2\xA0") != std::string_view::npos) {
        lines.refuse(excerpt(word), " has a no-break space; end a label with a plain one");
      }
      read.label_ids.push_back(
          labels.add(word.substr(label_prefix.size()), "label", given.labels, lines));
    } else if (!given.names) {
      read.feature_values.emplace_back(words.add(word, "word", given.features, lines), 1.0F);
    } else if (const auto id = words.find(word)) {
      read.feature_values.emplace_back(*id, 1.0F);
    } else {
      ++read.unknown_words;
    }
  };
  std::vector<std::size_t> blanks;
  while (auto line = lines.next()) {
    std::string_view word = take_word(*line);
    if (word.empty()) {
      blanks.push_back(read.size());
      continue;
    }
    if (word.starts_with('"') && word.substr(1).starts_with(label_prefix)) {
      lines.refuse(
          "its label is in quotes, as a CSV writer leaves it; write the lines without them");
    }
    for (; !word.empty(); word = take_word(*line)) {
      read_word(word);
    }
    end_sample(read);
  }
  if (read.label_ids.empty()) {
    insert_empty_samples(read, blanks);
  }
  read.names = {std::move(words).names(), std::move(labels).names()};
  read.features = read.names.words.size();
  read.labels = read.names.labels.size();
  return read;
}

}  // namespace memwall::io::detail
