#pragma once

#include <memwall/hashing/detail/search/list_scanner.hpp>

namespace memwall::hashing::detail {

/// What each query of a call asks.
struct query_request {
  scan_request scan{};
  search_plan plan{};
  std::optional<double> least_value{};  ///< All that reach it are wanted, and not just the top.
  const std::function<bool(row_place)>* leaves_out = nullptr;
};

/// Answers one query at a time. It is one worker's scratch.
template <class...>
class query_search {
 public:
  query_search(const index_contents& index, worker& done)
      : index_{&index}, done_{&done}, query_{index, done}, scanner_{index, query_, done} {}
  query_search(const query_search&) = delete;
  query_search& operator=(const query_search&) = delete;
  ~query_search() = default;

  [[nodiscard]] query_point<>& query() noexcept { return query_; }

  /// Best first, until the next call. `vector` is finite.
  std::span<const finalist> find(const float* vector, const query_request& asked) {
    is_scanned_ = query_.set(vector);
    if (!is_scanned_) {
      return find_among_all(asked);
    }
    float wanted = -no_floor;
    if (asked.least_value) {
      const double score = std::clamp(query_.score_for(*asked.least_value), -1e38, 1e38);
      wanted = static_cast<float>(score - (std::abs(score) * 1e-6) - 1e-37);
    }
    constexpr std::size_t stack_and_constants = 4096;
    done_->touch(this, sizeof *this + sizeof *index_ + stack_and_constants, use::write);
    best_.reset(asked.scan.top, wanted);
    best_.leaves_out = asked.leaves_out;
    scan_request scan = asked.scan;
    const bool is_usual =
        query_.length() >= asked.plan.shortest && query_.length() <= asked.plan.longest;
    const search_plan plan = is_usual ? asked.plan : search_plan{};
    scan.deviations = plan.deviations;
    scanner_.start(scan);
    probe(plan);
    best_.prune();
    if (index_->ranks_by_vectors()) {
      value_exactly();
    } else {
      for (finalist& each : best_.finalists) {
        each.value = query_.value_for(each.score);
      }
    }
    return rank(asked);
  }

  /// About how many of all the vectors are as good as the worst that the last `find` returned.
  [[nodiscard]] std::size_t depth() const {
    return is_scanned_ ? std::max(best_.finalists.size(), scanner_.depth_of(best_.floor())) : 0;
  }

  /// The best of `places` by their exact values. The query must have been set.
  std::span<const finalist> find_among(std::span<const row_place> places,
                                       const query_request& asked) {
    best_.finalists.clear();
    for (const row_place place : places) {
      best_.finalists.push_back({place, 0, 0});
    }
    value_exactly();
    return rank(asked);
  }

  /// The same, among all that the filter admits.
  std::span<const finalist> find_among_all(const query_request& asked) {
    std::vector<finalist>& kept = best_.finalists;
    kept.clear();
    index_->for_each_place([&](row_place place) {
      if (asked.scan.filter != nullptr && !(*asked.scan.filter)(index_->id_at(place))) {
        return;
      }
      const double value = query_.is_blank() ? 0 : query_.value_of(place);
      if (!asked.least_value || value >= *asked.least_value) {
        kept.push_back({.place = place, .score = 0, .bound = 0, .value = value});
      }
      if (!asked.least_value && kept.size() > (2 * asked.scan.top) + 256) {
        rank(asked);
      }
    });
    const std::uint64_t size = index_->stored_bytes(true);
    done_->reread(size, query_.is_blank() ? 0 : size - index_->stored_bytes(false));
    return rank(asked);
  }

 private:
  /// Scans the lists, about in order of reach, until none is left that reaches the floor.
  void probe(const search_plan& plan) {
    query_.find_reaches(plan, reaches_.values);
    const auto floor = [&] {
      return plan.rule == probe_rule::every_list ? no_floor : best_.floor();
    };
    hopeful_.clear();
    const auto list_at = [&](std::uint32_t place) {
      return hopeful_.empty() ? place : hopeful_[place];
    };
    for (std::size_t wanted = 1; !reaches_.values.empty(); wanted *= 3) {
      const std::span<const std::uint32_t> some = reaches_.next(*done_, wanted, floor());
      for (std::size_t at = 0; at < some.size(); ++at) {
        if (std::exchange(reaches_.values[some[at]], no_floor) > floor()) {
          scanner_.scan(list_at(some[at]), list_at(some[std::min(at + 1, some.size() - 1)]), best_);
        }
      }
      const std::span<std::uint32_t> kept = reaches_.keep_above(*done_, floor());
      std::ranges::transform(kept, kept.begin(), list_at);
      hopeful_.assign(kept.begin(), kept.end());
    }
    scanner_.finish(best_);
  }

  void value_exactly() {
    constexpr std::size_t ahead = 4;
    const list_format& format = index_->format;
    const std::size_t unit = format.units[vectors_section];
    std::vector<finalist>& kept = best_.finalists;
    for (std::size_t at = 0, fetched = 0; at < kept.size(); ++at) {
      for (; fetched < std::min(at + ahead + (4096 / (unit + 1)), kept.size()); ++fetched) {
        const auto [list, row] = kept[fetched].place;
        const char* const start = index_->lists[list].starts[vectors_section] + (row * unit);
        const char* const id =
            index_->lists[list].starts[ids_section] + (row * sizeof(std::uint64_t));
        __builtin_prefetch(id);
        memwall::detail::prefetch_bytes(start, unit);
        done_->touch_row(start, unit, vectors_section);
        done_->touch_row(id, sizeof(std::uint64_t), ids_section);
      }
      kept[at].value = query_.value_of(kept[at].place);
    }
  }

  std::span<const finalist> rank(const query_request& asked) {
    std::vector<finalist>& kept = best_.finalists;
    for (finalist& each : kept) {
      each.id = index_->id_at(each.place);
      if (!is_finite(each.value)) {  // Only a file that was made by hand has such a vector.
        fail<numeric_error>("hashing::vector_index: vector ", each.id, " is not finite");
      }
    }
    if (asked.least_value) {
      std::erase_if(kept, [&](const finalist& each) { return each.value < *asked.least_value; });
    }
    std::ranges::sort(kept, [](const finalist& a, const finalist& b) {
      return a.value != b.value ? a.value > b.value : a.id < b.id;
    });
    if (!asked.least_value && kept.size() > asked.scan.top) {
      kept.erase(kept.begin() + static_cast<std::ptrdiff_t>(asked.scan.top), kept.end());
    }
    done_->count_instructions(60 * kept.size());
    return kept;
  }

  const index_contents* index_;
  worker* done_;
  query_point<> query_;
  list_scanner<> scanner_;
  shortlist best_;
  best_first reaches_;
  std::vector<std::uint32_t> hopeful_;  ///< The list of each reach that is left. At first, all are.
  bool is_scanned_ = false;             ///< Whether the last query went through the lists.
};

/// One `Scratch` for each worker of a call, made when that worker first asks.
template <class Scratch>
class per_worker {
 public:
  per_worker(const index_contents& index, counted_context& run)
      : index_{&index}, run_{&run}, made_(run.concurrency()) {}

  Scratch& operator[](std::size_t number) {
    if (!made_[number]) {
      made_[number] = std::make_unique<Scratch>(*index_, run_->workers[number]);
    }
    return *made_[number];
  }

 private:
  const index_contents* index_;
  counted_context* run_;
  std::vector<std::unique_ptr<Scratch>> made_;
};

}  // namespace memwall::hashing::detail
