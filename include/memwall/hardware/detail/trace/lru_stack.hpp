#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace memwall::detail {

/// Gives each use of a line its depth in the stack of least recently used lines. Every use takes
/// the next time, and strikes out the line's last one; the depth is the count of later times that
/// still stand (Bennett and Kruskal 1975). A Fenwick tree counts the others, 64 times to a leaf.
class lru_stack {
 public:
  static constexpr std::uint64_t first_use = ~std::uint64_t{0};

  /// A line that is among the newest `settled` stays where it is, which saves most of the work. So
  /// a depth is off by less than that.
  lru_stack(std::size_t lines, std::uint64_t settled) : last_use_(lines), settled_{settled} {}

  /// The other lines that were used since `line` last was, or `first_use`.
  [[gnu::always_inline]] std::uint64_t use(std::size_t line) {
    const std::uint64_t since = owners_.size() - last_use_[line];
    return since < settled_ && last_use_[line] != 0 ? since : raise(line);
  }

  void prefetch(std::size_t line) const noexcept { __builtin_prefetch(&last_use_[line]); }

 private:
  /// Most lines come back soon, so the latest words of times are counted without the tree.
  static constexpr std::size_t latest_words = 8;

  /// `std::popcount` is a call on x86, unless the user's flags allow the instruction.
  static constexpr std::uint64_t ones_in(std::uint64_t word) noexcept {
    word -= (word >> 1) & 0x5555555555555555;
    word = (word & 0x3333333333333333) + ((word >> 2) & 0x3333333333333333);
    return ((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56;
  }

  [[gnu::always_inline]] std::uint64_t raise(std::size_t line) {
    if (owners_.size() % 64 == 0) {
      start_word();
    }
    const std::uint64_t last = last_use_[line];
    const std::uint64_t depth = last == 0 ? first_use : owners_.size() - last - strike(last - 1);
    owners_.push_back(line);
    last_use_[line] = owners_.size();
    return depth;
  }

  /// Strikes out a time, which here counts from 0. Returns how many later ones are struck out.
  std::uint64_t strike(std::uint64_t time) noexcept {
    const std::size_t word = time / 64;
    std::uint64_t later = ones_in(struck_[word] >> (time % 64));
    struck_[word] |= std::uint64_t{1} << (time % 64);
    ++struck_count_;
    if (word >= words_in_tree_) {
      ++counts_[word];
#pragma GCC unroll 8
      for (std::size_t next = 1; next < latest_words; ++next) {
        later += counts_[word + next];
      }
      return later;
    }
    add_to_tree(word, 1);
    later += struck_count_;
    for (std::size_t node = word + 1; node > 0; node &= node - 1) {
      later -= tree_[node - 1];
    }
    return later;
  }

  void add_to_tree(std::size_t word, std::uint64_t count) noexcept {
    for (std::size_t node = word; node < tree_.size(); node |= node + 1) {
      tree_[node] += count;
    }
  }

  /// The next time is the first of its word.
  [[gnu::noinline]] void start_word() {
    if (owners_.size() == 64 * struck_.size()) {
      renumber();
    }
    for (; words_in_tree_ + latest_words <= owners_.size() / 64; ++words_in_tree_) {
      add_to_tree(words_in_tree_, counts_[words_in_tree_]);
    }
  }

  /// Closes the gaps, and makes room for as many times again.
  void renumber() {
    std::size_t kept = 0;
    for (std::size_t time = 0; time < owners_.size(); ++time) {
      if ((struck_[time / 64] >> (time % 64) & 1) == 0) {
        owners_[kept++] = owners_[time];
        last_use_[owners_[time]] = kept;
      }
    }
    owners_.resize(kept);
    struck_.assign((kept / 32) + 256, 0);
    tree_.assign(struck_.size(), 0);
    counts_.assign(struck_.size() + latest_words, 0);
    struck_count_ = words_in_tree_ = 0;
  }

  std::vector<std::uint64_t> last_use_;  ///< Times count from 1, and 0 is never.
  std::uint64_t settled_;
  std::vector<std::size_t> owners_;  ///< The line that was used at each time.
  std::vector<std::uint64_t> struck_;
  std::vector<std::uint64_t> tree_;
  std::vector<std::uint16_t> counts_;  ///< Of the bits of each word, until it joins the tree.
  std::size_t words_in_tree_ = 0;
  std::uint64_t struck_count_ = 0;
};

}  // namespace memwall::detail
