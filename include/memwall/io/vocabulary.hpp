#pragma once

#include <string>
#include <vector>

namespace memwall::io {

/// What the ids of sparse samples stand for. A list is empty where the file's numbers are the ids.
struct vocabulary {
  std::vector<std::string> words{};   ///< Of each feature, in fastText's lines.
  std::vector<std::string> labels{};  ///< Without `__label__`; or numbers, if any is negative.

  [[nodiscard]] bool is_text() const noexcept { return !words.empty(); }
  bool operator==(const vocabulary&) const = default;
};

}  // namespace memwall::io
