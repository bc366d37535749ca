#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/hashing/any_hasher.hpp>
#include <memwall/hashing/detail/row_sample.hpp>
#include <memwall/hashing/detail/vector_rows.hpp>
#include <memwall/hashing/tables.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace memwall::hashing::detail {

struct index_settings {
  any_hasher family;
  std::size_t capacity = 0;
  overflow when_full = overflow::reservoir;
  std::uint64_t seed = 0;
};

/// All that a `row_index` needs, beside its settings, to be made again.
struct index_state {
  std::vector<float> parameters;      ///< What the hasher has learned.
  std::vector<std::uint32_t> codes;   ///< Each vector's, in each table. None until it is built.
  std::vector<std::uint8_t> changes;  ///< Each vector's `since_hashing` and `since_learning`.
};

/// Tables over vectors that someone else holds, and may change.
class row_index {
 public:
  static constexpr std::uint8_t since_hashing = 1;
  static constexpr std::uint8_t since_learning = 2;

  row_index(index_settings settings, const vector_rows& vectors)
      : settings_{std::move(settings)}, rows_{vectors.rows()}, cols_{vectors.cols()} {
    require_within("hashing: capacity", settings_.capacity, 0, none);
    state_ = unbuilt(rows_);
    if (family().learn) {
      static_cast<void>(family().sample_size(rows_));  // It refuses bad settings now.
    } else {
      make_functions();
    }
  }

  /// In a table. Buckets far beyond the vectors in number would be empty, and cost memory.
  static std::size_t most_slots(std::size_t rows) {
    return std::clamp<std::size_t>(rows, 4096, std::size_t{1} << 18);
  }

  static index_state unbuilt(std::size_t rows) {
    return {{}, {}, std::vector<std::uint8_t>(rows, since_hashing | since_learning)};
  }

  [[nodiscard]] const index_settings& settings() const noexcept { return settings_; }
  [[nodiscard]] const index_state& state() const noexcept { return state_; }
  [[nodiscard]] bool is_built() const noexcept { return !state_.codes.empty(); }
  [[nodiscard]] bool is_current() const noexcept { return count_of(since_hashing) == 0; }
  [[nodiscard]] const tables& held() const noexcept { return tables_; }

  [[nodiscard]] std::uint64_t size_in_bytes() const noexcept {
    return tables_.memory().count() + state_.changes.size() +
           (4 * (state_.codes.size() + (2 * state_.parameters.size())));
  }

  /// Threads may mark different vectors at once.
  void mark_changed(std::size_t row) noexcept {
    state_.changes[row] = since_hashing | since_learning;
  }

  /// Hashes the vectors that have changed, and returns their number. A learned hasher first learns
  /// again, so that all change, if more than `drift` of them have since it last did.
  std::size_t refresh(vector_rows& vectors, double drift, context& run) {
    if (family().learn &&
        static_cast<double>(count_of(since_learning)) > drift * static_cast<double>(rows_)) {
      learn(vectors, run.workers[0]);
    }
    std::vector<std::uint32_t> changed;
    for (std::uint32_t row = 0; row < rows_; ++row) {
      if ((state_.changes[row] & since_hashing) != 0) {
        changed.push_back(row);
      }
    }
    state_.codes.resize(rows_ * functions_.tables);
    run.crew.share(changed.size(), 1024, [&](block part) {
      rehash(run.workers[part.worker], vectors, std::span{changed}.subspan(part.first, part.size));
    });
    tables_.assign({state_.codes, functions_.tables});
    for (const std::uint32_t row : changed) {
      state_.changes[row] &= since_learning;
    }
    return changed.size();
  }

  void restore(index_state saved) {
    state_ = std::move(saved);
    if (is_built() && family().learn) {
      make_functions();
    }
    const bool fits = is_built() ? state_.codes.size() == rows_ * functions_.tables
                                 : count_of(since_learning) == rows_;
    if (state_.changes.size() != rows_ || !fits) {
      fail("its tables do not fit the layer and its hasher");
    }
    if (is_built()) {
      tables_.assign({state_.codes, functions_.tables});
    }
  }

  /// The probes that a search takes, when it asks for `asked`.
  [[nodiscard]] std::size_t probes_for(std::size_t asked) const {
    if (asked > 1 && !functions_.probe) {
      fail("hashing::retrieval: probes is ", asked,
           "; it must be at most 1, since the hasher's functions have no probe()");
    }
    const std::size_t usual = functions_.probe ? functions_.usual_probes : 1;
    return std::clamp<std::size_t>(asked == 0 ? usual : asked, 1, functions_.buckets);
  }

  /// `codes` has a column for each table and probe.
  void probe(worker& on, matrix_view<const float> queries, matrix_view<std::uint32_t> codes) const {
    encode(on, functions_.probe ? functions_.probe : functions_.hash, queries, codes);
  }

  /// Whether buckets share slots, so that two probes may reach the same one.
  [[nodiscard]] bool is_folded() const noexcept {
    return functions_.buckets > tables_.options().buckets;
  }

 private:
  [[nodiscard]] const erased_hasher& family() const noexcept {
    return detail_erased(settings_.family);
  }

  [[nodiscard]] std::size_t count_of(std::uint8_t change) const noexcept {
    return static_cast<std::size_t>(std::ranges::count_if(
        state_.changes, [change](std::uint8_t flags) { return (flags & change) != 0; }));
  }

  void make_functions() {
    random_engine engine{settings_.seed, 1};
    functions_ = family().functions(cols_, state_.parameters, engine);
    tables_ = tables{{functions_.tables, std::min(functions_.buckets, most_slots(rows_)),
                      settings_.capacity, settings_.when_full, settings_.seed}};
  }

  void learn(vector_rows& vectors, worker& on) {
    random_engine engine{settings_.seed, 2};
    const std::size_t wanted = std::clamp<std::size_t>(family().sample_size(rows_), 1, rows_);
    const std::vector<std::uint32_t> chosen = choose_sample(vectors, wanted, on, engine);
    const rows_in_front sample{vectors, chosen, on};
    state_.parameters = family().learn(sample.view(), rows_, engine);
    make_functions();
    std::ranges::fill(state_.changes, since_hashing);
  }

  void encode(worker& on, const erased_functions::encoder& encoder,
              matrix_view<const float> vectors, matrix_view<std::uint32_t> codes) const {
    encoder(vectors, codes);
    on.operations += vectors.rows() * functions_.operations;
    const std::size_t slots = tables_.options().buckets;
    for (std::uint32_t& code : std::span{codes.data(), codes.rows() * codes.cols()}) {
      if (code != none && code >= functions_.buckets) {
        fail("the hasher gave bucket ", code, "; it must be below ", functions_.buckets);
      }
      if (code != none && is_folded()) {
        code = static_cast<std::uint32_t>(memwall::detail::splitmix64(code) % slots);
      }
    }
  }

  void rehash(worker& on, const vector_rows& vectors, std::span<const std::uint32_t> ids) {
    const std::size_t width = functions_.tables;
    padded_matrix<float> some;
    vectors.copy(on, ids, some);
    std::vector<std::uint32_t> codes(ids.size() * width);
    encode(on, functions_.hash, some.view(), {codes, width});
    for (std::size_t at = 0; at < ids.size(); ++at) {
      std::copy_n(codes.data() + (at * width), width, state_.codes.data() + (ids[at] * width));
    }
  }

  index_settings settings_;
  std::size_t rows_;
  std::size_t cols_;
  index_state state_;
  erased_functions functions_;
  tables tables_{{}};
};

}  // namespace memwall::hashing::detail
