#pragma once

// The layout of `layer_table`: its unit of memory, and the states that its tasks may start from.

#include <memwall/pebbling/detail/planner.hpp>
#include <numeric>

namespace memwall::pebbling::detail {

/// What running a layer takes, beside whatever is held.
inline std::uint64_t room_to_pass(const layers& problem, std::size_t step) {
  return state_size(problem, step) + state_size(problem, step + 1);
}
inline std::uint64_t room_to_tape(const layers& problem, std::size_t step) {
  return room_to_pass(problem, step) + problem.steps[step].tape.count();
}

/// Must reverse the layers from `low` to `high`.
struct layer_task {
  std::size_t low;
  std::size_t start;  ///< The place of its first state among the starts of `low`.
  std::size_t high;
};

template <class Layers>
class table_layout {
 public:
  /// There is at least one layer. It refuses a table that passes 512 MiB even with no early starts.
  table_layout(std::string_view caller, const Layers& problem, std::uint64_t budget)
      : budget_{budget}, starts_(problem.steps.size()), first_rows_(problem.steps.size() + 1) {
    choose_unit(problem);
    const std::size_t count = starts_.size();
    if (count * (count + 1) / 2 * (units() + 32) > std::size_t{1} << 27) {
      fail<too_large>(caller, ": there are ", count, " layers and ", units(),
                      " memory units, too many to plan exactly; lower memory_units, or use "
                      "pebbling::plan_heuristic");
    }
    for (std::size_t low = 0; low < count; ++low) {
      starts_[low] = {low};
    }
    // Each round gives every layer its next start, for as long as the memory lasts.
    const std::uint64_t most_rows = problem.planner_memory.count() / sizeof(float) / (units() + 1);
    for (std::size_t depth = 1, rows = 0, before = 1; rows != before && is_complete_; ++depth) {
      before = rows;
      for (std::size_t low = count; low-- > 0;) {
        const std::size_t last = starts_[low].back();
        std::size_t smaller = starts_[low].size() == depth ? last : 0;
        while (smaller > 0 && state_size(problem, smaller - 1) >= state_size(problem, last)) {
          --smaller;
        }
        if (smaller > 0 && rows + (count - low) > most_rows) {
          is_complete_ = false;
        } else if (smaller > 0) {
          starts_[low].push_back(smaller - 1);
          rows += count - low;
        }
      }
    }
    for (std::size_t low = 0; low < count; ++low) {
      first_rows_[low + 1] = first_rows_[low] + (starts_[low].size() * (count - low));
    }
  }

  /// Whether no size is rounded and no start is left out.
  [[nodiscard]] bool is_exact() const noexcept { return is_whole_ && is_complete_; }

  /// Memory m stands for the budget less `units()` - m units.
  [[nodiscard]] std::size_t units() const noexcept { return budget_ / unit_; }
  [[nodiscard]] std::size_t units_held(std::uint64_t size) const noexcept {
    return memwall::detail::divide_up(size, unit_);
  }
  /// The least memory that has `size` bytes free. It may be past `units()`.
  [[nodiscard]] std::size_t least_with(std::uint64_t size) const noexcept {
    return size > budget_ ? units() + 1 : units() - ((budget_ - size) / unit_);
  }

  /// Latest first, from `low` itself.
  [[nodiscard]] const auto& starts(std::size_t low) const noexcept { return starts_[low]; }
  [[nodiscard]] std::size_t rows() const noexcept { return first_rows_.back(); }
  [[nodiscard]] std::size_t row(const layer_task& at) const {
    return first_rows_[at.low] + (at.start * (starts_.size() - at.low)) + (at.high - at.low - 1);
  }
  [[nodiscard]] std::size_t state_of(const layer_task& at) const {
    return starts_[at.low][at.start];
  }

 private:
  void choose_unit(const layers& problem) {
    const std::uint64_t count = problem.steps.size();
    const std::uint64_t most =
        problem.memory_units > 0
            ? problem.memory_units
            : std::clamp<std::uint64_t>(std::uint64_t{1'000'000} / (count * count), 500, 20'000);
    std::uint64_t common = 0;
    for (std::size_t step = 0; step + 1 < count; ++step) {
      common = std::gcd(common, state_size(problem, step));
      common = std::gcd(common, problem.holds_tapes ? problem.steps[step].tape.count() : 0);
    }
    is_whole_ = common == 0 || budget_ / common <= most;
    unit_ = std::max<std::uint64_t>(
        is_whole_ && common > 0 ? common : memwall::detail::divide_up(budget_, most), 1);
  }

  std::uint64_t budget_;
  std::uint64_t unit_ = 1;
  bool is_whole_ = true;
  bool is_complete_ = true;
  std::vector<std::vector<std::size_t>> starts_;
  std::vector<std::size_t> first_rows_;
};

}  // namespace memwall::pebbling::detail
