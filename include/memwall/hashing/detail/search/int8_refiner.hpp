#pragma once

#include <memwall/core/detail/prefetch.hpp>
#include <memwall/hashing/detail/search/best_first.hpp>
#include <memwall/hashing/detail/search/query_forms.hpp>

namespace memwall::hashing::detail {

/// Scores one query's candidates by their int8 codes. It is one worker's scratch.
///
/// The code of a likely candidate is fetched while the next list is scanned, to raise the floor.
/// The others wait for the end, when the floor has passed most of them, and their codes are never
/// read.
template <class...>
class int8_refiner {
 public:
  int8_refiner(const index_contents& index, worker& done)
      : index_{&index}, format_{index.format}, done_{&done} {}

  /// For a new query.
  void start() {
    terms_.clear();
    waiting_.clear();
    fetched_.clear();
    bounds_of_waiting_.values.clear();
  }

  /// The rows that follow are of this list.
  void begin_list(const list_terms& own) { terms_.push_back(own); }
  [[nodiscard]] std::span<const list_terms> lists() const noexcept { return terms_; }

  /// It is fetched if its signs score above `likely`, and otherwise waits.
  void take(std::uint32_t row, float bound, float sign_score, float sign_error, float likely) {
    const candidate found{current(), row, sign_score, sign_error};
    if (sign_score > likely) {
      fetch(found);
    } else {
      waiting_.push_back(found);
      bounds_of_waiting_.values.push_back(bound);
    }
  }

  /// Counts the last `count` calls of `take`.
  void count_taking(std::size_t count) {
    done_->count_instructions(10 * count);
    touch_appended(waiting_, count);
    touch_appended(bounds_of_waiting_.values, count);
    touch_appended(terms_, 1);
  }

  /// A row of a list whose codes are all read in turn.
  void take_streamed(std::uint32_t row) { fetched_.push_back({current(), row}); }

  /// Four at a time where those meet the same form of the query.
  void refine_fetched(shortlist& best) {
    for (std::size_t first = 0, count = 0; first < fetched_.size(); first += count) {
      const query_form* const form = terms_[fetched_[first].terms].form;
      std::array<const std::int8_t*, 4> codes{};
      for (count = 0; count < 4 && first + count < fetched_.size(); ++count) {
        const candidate& found = fetched_[first + count];
        if (terms_[found.terms].form != form) {
          break;
        }
        const vector_list& list = index_->lists[terms_[found.terms].list];
        codes[count] = reinterpret_cast<const std::int8_t*>(
            list.read(format_, int8_section, found.row) + sizeof(int8_header));
      }
      std::fill(&codes[count - 1] + 1, codes.data() + 4, codes[0]);
      std::array<float, 4> products{};
      dispatch(done_->set, [&](auto target) {
        int8_products(target, codes, form->shorts, format_.width, products.data());
      });
      for (std::size_t at = 0; at < count; ++at) {
        offer(fetched_[first + at], codes[at], products[at] * form->short_step, best);
      }
    }
    touch_appended(fetched_, fetched_.size());
    touch_appended(best.finalists, fetched_.size());
    done_->touch(this, fetched_.empty() ? 0 : format_.width * sizeof(std::int16_t));
    done_->count_vectors(fetched_.size() * format_.width / 6);
    done_->count_instructions(40 * fetched_.size());
    fetched_.clear();
  }

  /// About the best `wanted`. Returns whether there may be more.
  bool refine_waiting(std::size_t wanted, shortlist& best) {
    std::vector<float>& bounds = bounds_of_waiting_.values;
    const std::span<const std::uint32_t> some =
        bounds_of_waiting_.next(*done_, wanted, best.floor());
    for (const std::uint32_t at : some) {
      fetch(waiting_[at]);
      bounds[at] = no_floor;
    }
    refine_fetched(best);
    touch_appended(waiting_, waiting_.size());
    touch_appended(bounds, bounds.size());
    const std::span<const std::uint32_t> kept = bounds_of_waiting_.keep_above(*done_, best.floor());
    for (std::size_t at = 0; at < kept.size(); ++at) {
      waiting_[at] = waiting_[kept[at]];
    }
    waiting_.resize(kept.size());
    return !kept.empty();
  }

  /// All that are left, in batches that start at this size.
  void finish(std::size_t batch_size, shortlist& best) {
    refine_fetched(best);
    for (std::size_t wanted = batch_size; refine_waiting(wanted, best); wanted *= 2) {
    }
    waiting_.clear();
    bounds_of_waiting_.values.clear();
  }

 private:
  struct candidate {
    std::uint32_t terms;
    std::uint32_t row;
    float sign_score = 0;
    float sign_error = 0;
  };

  [[nodiscard]] std::uint32_t current() const noexcept {
    return static_cast<std::uint32_t>(terms_.size() - 1);
  }

  void fetch(const candidate& found) {
    const std::size_t unit = format_.units[int8_section];
    const char* const code =
        index_->lists[terms_[found.terms].list].starts[int8_section] + (found.row * unit);
    memwall::detail::prefetch_bytes(code, unit);
    done_->touch_row(code, unit, int8_section);
    fetched_.push_back(found);
  }

  void offer(const candidate& found, const std::int8_t* code, float product,
             shortlist& best) const {
    const list_terms& own = terms_[found.terms];
    int8_header header{};
    std::memcpy(&header, code - sizeof header, sizeof header);
    const float score = own.base + ((own.weight * header.bias) + (header.step * product));
    const float error = index_->ranks_by_vectors()
                            ? (header.step * own.int8_error) + own.slack + (std::abs(score) * 1e-6F)
                            : 0;
    best.offer({{own.list, found.row}, score, score + error, found.sign_score, found.sign_error});
  }

  /// Counts a use of the lines of the last `count` items.
  void touch_appended(const auto& items, std::size_t count) {
    const std::size_t end = done_->is_tracing ? items.size() * sizeof(items[0]) : 0;
    for (std::size_t line = (end - std::min(end, count * sizeof(items[0]))) / 64; line * 64 < end;
         ++line) {
      done_->touch(&items, 64, use::write, line);
    }
  }

  const index_contents* index_;
  list_format format_;
  worker* done_;
  std::vector<list_terms> terms_;
  std::vector<candidate> fetched_;
  std::vector<candidate> waiting_;
  best_first bounds_of_waiting_;
};

}  // namespace memwall::hashing::detail
