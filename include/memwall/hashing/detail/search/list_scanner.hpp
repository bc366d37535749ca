#pragma once

#include <memwall/hashing/detail/search/int8_refiner.hpp>
#include <numeric>

namespace memwall::hashing::detail {

/// What one query asks of the lists.
struct scan_request {
  std::size_t top = 1;
  bool keeps_ties = false;  ///< Whether more than `top` equal vectors may be needed.
  float deviations = search_plan{}.deviations;
  const std::function<bool(std::uint64_t)>* filter = nullptr;
};

/// Offers a shortlist those vectors of some lists that may belong on it. It is one worker's
/// scratch.
template <class...>
class list_scanner {
 public:
  list_scanner(const index_contents& index, query_point<>& query, worker& done)
      : index_{&index},
        format_{index.format},
        query_{&query},
        done_{&done},
        forms_{index, query, done},
        refiner_{index, done} {}

  /// Once the query is set.
  void start(const scan_request& asked) {
    asked_ = asked;
    forms_.start();
    refiner_.start();
    tested_ = admitted_ = 0;
  }

  /// `next` is the list that is likely to follow.
  void scan(std::uint32_t number, std::uint32_t next, shortlist& best) {
    const vector_list& list = index_->lists[number];
    if (rows_.size() < list.size + (2 * block_rows)) {
      rows_.resize(std::max<std::size_t>(2 * list.size, 512) + (2 * block_rows));
      bounds_.resize(rows_.size());
      masks_.resize(rows_.size() / block_rows);
      done_->touch_all(rows_, use::write);
      done_->touch_all(bounds_, use::write);
    }
    const list_terms own = forms_.terms_of(number);
    std::size_t count = list.size;
    if (format_.has(signs_section)) {
      count = scan_signs_of(list, index_->lists[next], own, best.floor());
      refiner_.refine_fetched(best);
    } else {
      std::iota(rows_.data(), rows_.data() + count, 0U);
    }
    if (count == 0) {
      return;
    }
    refiner_.begin_list(own);
    if (format_.has(signs_section)) {
      take_from_signs(own, count, best);
      return;
    }
    const std::span<const std::uint32_t> rows = admitted(own, {rows_.data(), count});
    if (format_.has(int8_section)) {
      done_->touch_row(list.starts[int8_section], format_.bytes_of(int8_section, list.size),
                       int8_section);
      for (const std::uint32_t row : rows) {
        refiner_.take_streamed(row);
      }
      refiner_.refine_fetched(best);
    } else {
      score_exactly(own, rows, best);
    }
  }

  /// After the last list.
  void finish(shortlist& best) { refiner_.finish(batch_size(), best); }

  /// About how many vectors, admitted or not, score above `floor`. For after the last list.
  [[nodiscard]] std::size_t depth_of(float floor) const {
    std::size_t in_good_lists = 0;
    for (const list_terms& own : refiner_.lists()) {
      const float spread =
          index_->space.metric == metric::inner_product ? 0 : index_->centres.spread[own.list];
      in_good_lists += own.base - (spread * spread / 2) > floor ? index_->lists[own.list].size : 0;
    }
    return std::max(in_good_lists, asked_.top * tested_ / std::max<std::size_t>(admitted_, 1));
  }

 private:
  [[nodiscard]] std::size_t batch_size() const noexcept { return asked_.top + 1; }

  /// Sets `bounds_`, which leave out the base, and lists the rows that pass.
  std::size_t scan_signs_of(const vector_list& list, const vector_list& next, const list_terms& own,
                            float floor) {
    sign_query signs = own.form->signs;
    signs.offset += asked_.deviations * own.sign_error;
    signs.weight = own.weight;
    const char* const blocks = list.read_all(format_, signs_section);
    const std::size_t size = format_.bytes_of(signs_section, list.size);
    if (done_->is_tracing) {
      done_->touch_row(blocks, size, signs_section);
      done_->touch(&list, 5 * std::size_t{64});  // With its entries among the centres.
      done_->touch(rows_.data(), 2 * std::size_t{64}, use::write);
    }
    done_->touch(signs.tables, 4 * format_.width);
    done_->touch(bounds_.data(), list.size * sizeof(float), use::write);
    done_->count_vectors(size / 4);
    done_->count_instructions(100);
    const float least = least_bound(own, floor);
    return dispatch(done_->set, [&](auto target) {
      const std::size_t passed =
          scan_signs(target, blocks, next.starts[signs_section], list.size, format_.width, signs,
                     least, bounds_.data(), masks_.data());
      return list_rows(target, {masks_.data(), passed}, list.size, rows_.data());
    });
  }

  static float least_bound(const list_terms& own, float floor) noexcept {
    return floor == no_floor ? floor : floor - own.base - own.slack;
  }

  /// Those of `rows` that the request allows, less any duplicates that it cannot need.
  std::span<std::uint32_t> admitted(const list_terms& own, std::span<std::uint32_t> rows) {
    const vector_list& list = index_->lists[own.list];
    if (asked_.filter != nullptr) {
      tested_ += rows.size();
      rows = {rows.begin(), std::remove_if(rows.begin(), rows.end(), [&](std::uint32_t row) {
                return !(*asked_.filter)(list.id(format_, row));
              })};
      admitted_ += rows.size();
    }
    if (asked_.keeps_ties || !format_.has(signs_section) || rows.size() <= 2 * asked_.top) {
      return rows;
    }
    const section finest = format_.has(vectors_section) ? vectors_section : int8_section;
    const auto are_equal = [&](std::size_t a, std::size_t b) {
      return std::memcmp(list.read(format_, finest, a), list.read(format_, finest, b),
                         format_.units[finest]) == 0;
    };
    std::size_t kept = 1;
    std::size_t copies = 0;
    for (const std::uint32_t row : rows.subspan(1)) {
      // Once so many in a row have been equal, the same bound is taken to mean another of them.
      const bool is_copy = bounds_[row] == bounds_[rows[kept - 1]];
      if (!is_copy || copies <= asked_.top) {
        copies = is_copy && are_equal(row, rows[kept - 1]) ? copies + 1 : 0;
        rows[kept++] = row;
      }
    }
    return rows.first(kept);
  }

  /// `count` rows have passed. If those are many, the best go first, to raise the floor.
  void take_from_signs(const list_terms& own, std::size_t count, shortlist& best) {
    if (const std::size_t size = index_->lists[own.list].size; count > 2 * batch_size()) {
      std::fill_n(&bounds_[size], simd::most_float_lanes, no_floor);
      const auto rows_above = [&](float least) {
        return std::span{rows_.data(), dispatch(done_->set, [&](auto target) {
                           return list_above(target, bounds_.data(), size, least, rows_.data());
                         })};
      };
      const float cut = dispatch(done_->set, [&](auto target) {
        return threshold_for(target, bounds_.data(), size, least_bound(own, best.floor()),
                             batch_size());
      });
      take(own, admitted(own, rows_above(cut)), no_floor);
      refiner_.refine_fetched(best);
      const std::span<std::uint32_t> rest = rows_above(least_bound(own, best.floor()));
      const auto is_taken = [&](std::uint32_t row) { return bounds_[row] > cut; };
      count = static_cast<std::size_t>(std::remove_if(rest.begin(), rest.end(), is_taken) -
                                       rest.begin());
      done_->count_vectors(300 + (2 * size));
    }
    take(own, admitted(own, {rows_.data(), count}),
         count > 2 * batch_size() ? -no_floor : best.floor());
    if (!forms_.lasts(own)) {
      finish(best);
    } else if (!best.is_full()) {
      refiner_.refine_waiting(batch_size(), best);
    }
  }

  /// Those whose signs score above `likely` are fetched, and the others wait.
  void take(const list_terms& own, std::span<const std::uint32_t> rows, float likely) {
    const auto* const blocks =
        reinterpret_cast<const float*>(index_->lists[own.list].starts[signs_section]);
    const std::size_t block_floats = format_.units[signs_section] / sizeof(float);
    for (const std::uint32_t row : rows) {
      const float scale =
          blocks[(row / block_rows * block_floats) + format_.width + (row % block_rows)];
      const float bound = own.base + own.slack + bounds_[row];
      const float error = scale * own.sign_error;
      refiner_.take(row, bound, bound - (asked_.deviations * error), error, likely);
    }
    refiner_.count_taking(rows.size());
  }

  void score_exactly(const list_terms& own, std::span<const std::uint32_t> rows, shortlist& best) {
    const vector_list& list = index_->lists[own.list];
    done_->touch_row(list.starts[vectors_section], format_.bytes_of(vectors_section, list.size),
                     vectors_section);
    done_->count_instructions(20 * rows.size());
    for (const std::uint32_t row : rows) {
      const auto score = static_cast<float>(query_->score_for(query_->value_of({own.list, row})));
      best.offer({{own.list, row}, score, score + (std::abs(score) * 1e-6F) + 1e-30F});
    }
  }

  const index_contents* index_;
  list_format format_;
  query_point<>* query_;
  worker* done_;
  query_forms<> forms_;
  int8_refiner<> refiner_;
  scan_request asked_;
  std::size_t tested_ = 0;  ///< By the filter.
  std::size_t admitted_ = 0;
  std::vector<float> bounds_;  ///< Of the list that is being scanned, as are the rows.
  std::vector<std::uint32_t> rows_;
  std::vector<block_mask> masks_;
};

}  // namespace memwall::hashing::detail
