#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memwall/hardware/detail/trace/batches.hpp>
#include <memwall/hardware/detail/trace/cache_stage.hpp>
#include <memwall/hardware/detail/trace/runs.hpp>
#include <memwall/hardware/traffic.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace memwall::detail {

/// The caches before a machine's main memory: least recently used, write-back and write-allocate.
/// No level depends on what a farther one holds, so each serves a whole batch before the next does.
class cache_hierarchy {
 public:
  /// For a trace, large caches may hash their sets, and scratchpads hold whole bursts.
  cache_hierarchy(std::string_view caller, const machine& chip, bool is_for_trace,
                  memory_port behind = {})
      : keeps_victims_{chip.main_memory() > 1 && chip[1].is_exclusive},
        behind_{behind},
        window_{chip[0].compute.value_or(processor{}).window},
        strided_window_{chip[0].compute.value_or(processor{}).strided_window} {
    if (const bytes reach = chip[0].compute.value_or(processor{}).tlb_reach; reach > 0_B) {
      translated_.emplace(std::min<std::uint64_t>(reach.count() / page_size, 1U << 16));
    }
    std::vector<level> levels(chip.begin(), chip.end());
    if (is_for_trace) {
      widen_words(std::span{levels}.first(chip.main_memory() + 1));
    }
    for (std::size_t index = 0; index <= chip.main_memory(); ++index) {
      block_sizes_.push_back(levels[index].block_size.count());
      has_conflict_times_ |=
          levels[index].read.conflict_time + levels[index].write.conflict_time > 0_ns;
      if (index == 0 && index < chip.main_memory()) {
        first_.emplace(caller, levels[0], is_for_trace);
      } else if (index < chip.main_memory()) {
        stages_.emplace_back(caller, std::span<const level>{levels}.first(chip.main_memory()),
                             index, is_for_trace);
      }
    }
  }

  /// One load or store by the processor, of at least one byte.
  void access(std::uint64_t address, std::uint64_t size, bool writes) {
    const std::uint64_t block_size = block_sizes_[0];
    asked_[writes ? 1 : 0] += size;
    ++elements_;
    for (std::uint64_t block = address / block_size; block * block_size < address + size; ++block) {
      ++(writes ? first_counts_.writes : first_counts_.reads);
      const cache_entry wanted = entry_of(block, writes);
      if (!first_) {
        behind_(block * block_size, block_size, writes);
      } else if (const cache_entry found = first_->exchange(wanted);
                 !is_same_block(found, wanted)) {
        ++(writes ? first_counts_.write_misses : first_counts_.read_misses);
        first_counts_.write_backs += found % 2;
        misses_.wanted[0] = wanted;
        misses_.victims[0] = found;
        misses_.places[0] = 0;
        pass_on(1, ask_for(1));
      }
    }
  }

  /// Those of `batch` that lie within `arrays`. This is `access` for each, but for its speed and
  /// that the first level's `cache_counts` are left out.
  void replay(std::span<const tracing::access> batch, std::span<const tracing::extent> arrays) {
    if (first_ && block_sizes_[0] >= 8 && std::has_single_bit(block_sizes_[0])) {
      lru_cache& first = *first_;
      const std::span traced = decode(batch, arrays);
      const std::size_t period = tracing::loop_period(traced);
      const auto run = [&](const auto& exchange) __attribute__((always_inline)) {
        return replay({entries_.data(), traced.size()}, period, first.ways(), exchange);
      };
      pass_on(1, ask_for(with_exchange(first, run)));
      elements_ += traced.size();
      return;
    }
    for (const tracing::access now : batch) {
      if (is_within(arrays, now.address())) {
        access(now.address(), now.size(), now.writes());
      }
    }
  }

  void flush() {
    const auto write_back = [&](std::size_t index, const std::vector<std::uint64_t>& blocks) {
      for (const std::uint64_t block : blocks) {
        asking_[0] = {entry_of(block, true), cache_request::store};
        pass_on(index + 1, asking_.data() + 1);
      }
      return blocks.size();
    };
    if (first_) {
      first_counts_.write_backs += write_back(0, first_->drain());
    }
    for (std::size_t index = 1; index <= stages_.size(); ++index) {
      write_back(index, stages_[index - 1].drain());
    }
  }

  void reset_counts() {
    for (cache_stage& stage : stages_) {
      stage.counts = {};
      stage.runs = 0;
    }
    first_counts_ = memory_counts_ = {};
    asked_ = conflicts_ = {};
    elements_ = memory_runs_ = page_walks_ = stalls_ = 0;
  }

  /// 0 if a stride gains nothing.
  [[nodiscard]] std::size_t strided_window() const noexcept {
    return strided_window_ > window_ ? strided_window_ : 0;
  }

  /// That `share` of the misses so far kept to a stride, and so met the longer window.
  void prefetch_strides(double share) noexcept {
    const double spared = 1 - (static_cast<double>(window_) / static_cast<double>(strided_window_));
    stalls_ -= static_cast<std::uint64_t>(static_cast<double>(stalls_) * share * spared);
  }

  /// Nothing reaches a level behind main memory.
  [[nodiscard]] const cache_counts& counts(std::size_t index) const noexcept {
    static constexpr cache_counts none{};
    if (index == 0 || index >= block_sizes_.size()) {
      return index == 0 ? first_counts_ : none;
    }
    return index <= stages_.size() ? stages_[index - 1].counts : memory_counts_;
  }

  /// The bytes that each level was asked for. Its transfers are the runs of lines that it served.
  [[nodiscard]] traffic moved() const {
    traffic all;
    all.loop({.elements = elements_,
              .page_walks = page_walks_ - std::min(page_walks_, memory_runs_),
              .stalls = stalls_,
              .load_conflicts = conflicts_[0],
              .store_conflicts = conflicts_[1]});
    all.read(place::at_level(0), bytes{asked_[0]}, 0);
    all.write(place::at_level(0), bytes{asked_[1]}, 0);
    for (std::size_t index = 1; index < block_sizes_.size(); ++index) {
      // The requests for the parts of a larger block move it once.
      const std::uint64_t each = std::min(block_sizes_[index - 1], block_sizes_[index]);
      all.read(place::at_level(index), bytes{counts(index).reads * each},
               index <= stages_.size() ? stages_[index - 1].runs : memory_runs_);
      all.write(place::at_level(index), bytes{counts(index).writes * each}, 0);
    }
    return all;
  }

 private:
  static constexpr std::uint64_t page_size = 4096;
  using requests = std::vector<cache_request>;

  /// What the first cache has taken in, in place of what, and for which access of the batch.
  struct miss_list {
    std::array<cache_entry, tracing::batch_size> wanted;
    std::array<cache_entry, tracing::batch_size> victims;
    std::array<std::uint32_t, tracing::batch_size> places;
  };

  /// A cache with no ways, such as a scratchpad of words, keeps all of each block that it is sent.
  static void widen_words(std::span<level> levels) {
    for (std::size_t index = levels.size() - 1; index-- > 0;) {
      level& at = levels[index];
      if (const bytes sent = levels[index + 1].block_size;
          at.associativity == 0 && !at.is_exclusive && at.block_size < sent &&
          sent * 16 <= at.capacity) {
        at.block_size = sent;
      }
    }
  }

  /// Returns those of `batch` that lie within `arrays`. It adds up their bytes, and sets
  /// `entries_`.
  std::span<const tracing::access> decode(std::span<const tracing::access> batch,
                                          std::span<const tracing::extent> arrays) {
    const int bits = std::countr_zero(block_sizes_[0]);
    const tracing::extent_test is_traced{arrays};
    tracing::batch_totals totals = tracing::decode(batch, is_traced.hull(), bits, entries_.data());
    if (totals.has_strays) {
      kept_.resize(batch.size());
      std::size_t count = 0;
      for (const tracing::access each : batch) {
        kept_[count] = each;
        count += is_traced(each.address()) ? 1U : 0U;
      }
      batch = {kept_.data(), count};
      totals = tracing::decode(batch, {}, bits, entries_.data());
    }
    asked_ = {asked_[0] + totals.loaded, asked_[1] + totals.stored};
    return batch;
  }

  /// Fills `misses_`, and returns how many there are.
  template <class Exchange>
  [[gnu::always_inline]] std::size_t replay(std::span<const cache_entry> batch, std::size_t period,
                                            std::uint64_t ways, const Exchange exchange) {
    std::size_t missed = 0;
    for (std::size_t at = 0; at < batch.size();) {
      const std::size_t missed_before = missed;
      for (const std::size_t end = std::min(at + period, batch.size()); at < end; ++at) {
        const cache_entry wanted = batch[at];
        if (cache_entry victim = 0; !exchange.is_idle(wanted) && !exchange(wanted, victim)) {
          misses_.wanted[missed] = wanted;
          misses_.victims[missed] = victim;
          misses_.places[missed++] = static_cast<std::uint32_t>(at);
        }
      }
      // A turn of the kernel's loop that uses the same lines as the last turn changes nothing, so
      // long as they are all still cached.
      if (period <= ways || missed == missed_before) {
        at = exchange.after_repeats(batch, at, period);
      }
    }
    return missed;
  }

  /// Fills `asking_` with what the first `count` of `misses_` ask, and returns the end of that.
  cache_request* ask_for(std::size_t count) {
    const std::uint32_t* const starts = streams_.run_starts(misses_.wanted, count);
    if (has_conflict_times_) {
      count_conflicts({starts, count});
    }
    const cache_entry passed_bits = keeps_victims_ ? ~cache_entry{0} : 1;
    const auto now = static_cast<std::uint32_t>(elements_);
    cache_request* next = asking_.data();
    for (std::size_t at = 0; at < count; ++at) {
      const cache_entry victim = misses_.victims[at];
      *next++ = {misses_.wanted[at] & ~cache_entry{1}, cache_request::kind{starts[at]},
                 now + misses_.places[at]};
      *next = {victim, cache_request::store};
      next += (victim & passed_bits) != 0 ? 1 : 0;
    }
    return next;
  }

  /// Misses that start runs are under way together, until two lie at one place in their pages.
  void count_conflicts(std::span<const std::uint32_t> starts) {
    const std::uint64_t block_size = block_sizes_[0];
    std::uint64_t busy = busy_places_;
    for (std::size_t at = 0; at < starts.size(); ++at) {
      const cache_entry wanted = misses_.wanted[at];
      const std::uint64_t place = std::uint64_t{starts[at]}
                                  << (block_in(wanted) * block_size / 64 % 64);
      const bool must_wait = (busy & place) != 0;
      conflicts_[wanted % 2] += must_wait ? 1 : 0;
      busy = must_wait ? place : busy | place;
    }
    busy_places_ = busy;
  }

  /// Has level `index` and those behind it serve `asking_`, up to `end`.
  void pass_on(std::size_t index, const cache_request* end) {
    if (translated_ && index == 1) {
      translate({asking_.data(), end}, *translated_);
    }
    for (std::span<const cache_request> asked{asking_.data(), end}; !asked.empty(); ++index) {
      if (block_sizes_[index] != block_sizes_[index - 1]) {
        asked = in_blocks_of(index, asked);
      }
      if (index > stages_.size()) {
        serve_from_memory(asked);
        return;
      }
      if (answering_.size() < 2 * asked.size()) {
        answering_.resize(2 * asked.size());
      }
      asked = {answering_.data(), stages_[index - 1].serve(asked, answering_.data())};
      asking_.swap(answering_);
    }
  }

  /// A stream's pages are left out: its bandwidth pays for them.
  void translate(std::span<const cache_request> asked, tracing::recent_numbers& pages) {
    for (const auto [entry, what, time] : asked) {
      if (const std::uint64_t page = block_in(entry) * block_sizes_[0] / page_size;
          what == cache_request::fetch_first_of_run && !pages.has(page)) {
        pages.add(page);
        ++page_walks_;
      }
    }
  }

  /// Turns requests for blocks of the level before into those of level `index`.
  std::span<const cache_request> in_blocks_of(std::size_t index,
                                              std::span<const cache_request> asked) {
    const std::uint64_t from = block_sizes_[index - 1];
    const std::uint64_t to = block_sizes_[index];
    resized_.clear();
    for (auto [entry, what, time] : asked) {
      const std::uint64_t first = block_in(entry) * from;
      for (std::uint64_t block = first / to; block * to < first + from; ++block) {
        const bool is_part = block * to < first || (block + 1) * to > first + from;
        resized_.push_back({entry_of(block, is_dirty(entry)),
                            is_dirty(entry) && is_part ? cache_request::store_part : what, time});
        what = what == cache_request::fetch_first_of_run ? cache_request::fetch : what;
      }
    }
    return resized_;
  }

  void serve_from_memory(std::span<const cache_request> asked) {
    std::uint64_t writes = 0;
    std::uint64_t runs = 0;
    for (const auto [entry, what, time] : asked) {
      writes += entry % 2;
      if (what == cache_request::fetch_first_of_run) {
        ++runs;
        if (window_ > 0 && time - stalled_at_ >= window_) {
          ++stalls_;
          stalled_at_ = time;
        }
      }
      behind_(block_in(entry) * block_sizes_.back(), block_sizes_.back(), is_dirty(entry));
    }
    memory_counts_.reads += asked.size() - writes;
    memory_counts_.writes += writes;
    memory_runs_ += runs;
  }

  std::vector<std::uint64_t> block_sizes_;  ///< Up to main memory's.
  std::optional<lru_cache> first_;
  bool keeps_victims_;  ///< Whether the second cache is exclusive.
  std::vector<cache_stage> stages_;
  memory_port behind_;
  std::size_t window_;
  std::size_t strided_window_;
  tracing::stream_detector streams_;
  std::optional<tracing::recent_numbers> translated_;  ///< Pages, if the machine has a TLB.
  std::uint64_t page_walks_ = 0;
  std::uint32_t stalled_at_ = 1U << 31;
  std::uint64_t stalls_ = 0;
  bool has_conflict_times_ = false;
  std::uint64_t busy_places_ = 0;             ///< A bit for each 64 bytes of a page.
  std::array<std::uint64_t, 2> conflicts_{};  ///< Of loads, and of stores.
  std::vector<tracing::access> kept_;
  buffer<cache_entry> entries_{tracing::batch_size};
  miss_list misses_{};
  requests asking_ = requests(2 * tracing::batch_size);
  requests answering_ = requests(2 * tracing::batch_size);
  requests resized_;
  cache_counts first_counts_;
  cache_counts memory_counts_;
  std::uint64_t memory_runs_ = 0;
  std::array<std::uint64_t, 2> asked_{};  ///< The bytes of the loads, and of the stores.
  std::uint64_t elements_ = 0;
};

}  // namespace memwall::detail
