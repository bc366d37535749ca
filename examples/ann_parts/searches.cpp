#include "ann_parts/searches.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "common/interruption.hpp"
#include "common/stopwatch.hpp"

namespace ann_parts {
namespace {

using memwall::hashing::matches;

/// The queries, cut into calls.
class search_calls {
 public:
  search_calls(const memwall::hashing::vector_index& index, const memwall::io::table& queries,
               const flags& given)
      : index_{&index},
        queries_{&queries},
        given_{&given},
        batch_{given.batch == 0 ? queries.rows : std::min(given.batch, queries.rows)},
        answers_((queries.rows + batch_ - 1) / batch_) {}

  /// The index measures itself in its first search for so many matches.
  void calibrate(examples::progress_line& progress) const {
    if (given_->recall != 1) {
      static_cast<void>(search(
          0, 1, memwall::threads{given_->threads},
          [&](const memwall::progress& now) { return now.unit == "queries" || progress(now); }));
    }
  }

  void run(examples::progress_line& progress) {
    const memwall::threads execution{given_->threads};
    const std::size_t workers = execution.concurrency();
    // A call of fewer queries than this gives each thread too little to do.
    if (batch_ < 128 * workers && answers_.size() >= workers) {
      share_calls(memwall::context{"ann", execution, progress});
      return;
    }
    for (std::size_t call = 0; call < answers_.size(); ++call) {
      const std::size_t first = call * batch_;
      answers_[call] = search(first, batch_, execution, [&](const memwall::progress& now) {
        return progress(now.unit == "queries"
                            ? memwall::progress{now.unit, first + now.done, queries_->rows}
                            : now);
      });
    }
  }

  [[nodiscard]] matches joined() const {
    matches all;
    for (const matches& part : answers_) {
      for (const std::size_t end : part.ends) {
        all.ends.push_back(all.ids.size() + end);
      }
      all.ids.insert(all.ids.end(), part.ids.begin(), part.ids.end());
      all.scores.insert(all.scores.end(), part.scores.begin(), part.scores.end());
    }
    return all;
  }

 private:
  /// Up to `count` queries from `first`.
  [[nodiscard]] matches search(std::size_t first, std::size_t count,
                               const auto&... optional) const {
    return queries_->visit([&](auto all) {
      const auto some = all.row_range(first, std::min(count, all.rows() - first));
      const memwall::hashing::search_options settings{.recall = given_->recall};
      return given_->has_radius ? index_->search_within(some, given_->radius, settings, optional...)
                                : index_->search(some, given_->top, settings, optional...);
    });
  }

  /// Each thread makes calls of its own. The observer is told between rounds of them.
  void share_calls(const memwall::context& threads) {
    const std::size_t round = std::max(8 * threads.concurrency(), answers_.size() / 32);
    for (std::size_t done = 0; done < answers_.size(); done += round) {
      const std::size_t count = std::min(round, answers_.size() - done);
      threads.for_each_block(count, 1, [&](memwall::context::block part) {
        if (examples::is_interrupted()) {
          throw memwall::cancelled{"interrupted"};
        }
        answers_[done + part.first] = search((done + part.first) * batch_, batch_);
      });
      const std::size_t answered = std::min((done + count) * batch_, queries_->rows);
      if (!threads.notify({"queries", answered, queries_->rows})) {
        throw memwall::cancelled{"interrupted"};
      }
    }
  }

  const memwall::hashing::vector_index* index_;
  const memwall::io::table* queries_;
  const flags* given_;
  std::size_t batch_;
  std::vector<matches> answers_;  ///< One for each call.
};

}  // namespace

timed_matches search_all(const memwall::hashing::vector_index& index,
                         const memwall::io::table& queries, const flags& given,
                         examples::progress_line& progress) {
  search_calls calls{index, queries, given};
  const examples::stopwatch calibrating;
  calls.calibrate(progress);
  const double calibration_seconds = calibrating.seconds();
  const examples::stopwatch searching;
  calls.run(progress);
  const double seconds = searching.seconds();
  return {calls.joined(), calibration_seconds, seconds};
}

}  // namespace ann_parts
