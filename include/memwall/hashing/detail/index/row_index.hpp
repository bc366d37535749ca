#pragma once

#include <algorithm>
#include <memwall/hashing/detail/index/vector_rows.hpp>
#include <memwall/hashing/tables.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::hashing::detail {

/// The vectors that a hasher learns from, in rising order. Half are the longest, which give most of
/// the greatest inner products. The rest are drawn from the others, by Knuth's selection sampling.
template <class...>
std::vector<std::uint32_t> choose_sample(const vector_rows& vectors, std::size_t wanted,
                                         random_engine& engine, simd::isa set) {
  std::vector<scored> lengths(vectors.rows());
  std::vector<float> spare(vectors.stride());
  for (std::uint32_t row = 0; row < vectors.rows(); ++row) {
    const float* const values = vectors.read(row, spare.data());
    const float square = dispatch(
        set, [&](auto target) { return dot_product(target, values, values, spare.size()); });
    lengths[row] = {memwall::detail::is_finite(square) ? square : 0, row};
  }
  const std::size_t longest = wanted / 2;
  std::nth_element(lengths.data(), &lengths[longest], lengths.data() + lengths.size(), better{});
  std::vector<std::uint8_t> is_long(vectors.rows());
  for (std::size_t at = 0; at < longest; ++at) {
    is_long[lengths[at].id] = 1;
  }
  std::vector<std::uint32_t> chosen;
  std::size_t left = vectors.rows() - longest;
  std::size_t to_draw = wanted - longest;
  for (std::uint32_t row = 0; row < vectors.rows(); ++row) {
    const bool is_drawn = is_long[row] == 0 && uniform_below(engine, left--) < to_draw;
    to_draw -= is_drawn ? 1 : 0;
    if (is_drawn || is_long[row] != 0) {
      chosen.push_back(row);
    }
  }
  return chosen;
}

/// Swaps the rows `ids`, which rise, with the first ones for as long as it lives. They are then one
/// matrix, of which a copy would be an eighth of a network.
class rows_in_front {
 public:
  rows_in_front(padded_matrix<float>& rows, std::span<const std::uint32_t> ids)
      : rows_{&rows}, ids_{ids} {
    for (std::size_t row = 0; row < ids_.size(); ++row) {
      swap(row);
    }
  }
  rows_in_front(const rows_in_front&) = delete;
  rows_in_front& operator=(const rows_in_front&) = delete;
  ~rows_in_front() {
    for (std::size_t row = ids_.size(); row-- > 0;) {
      swap(row);
    }
  }

 private:
  void swap(std::size_t row) const noexcept {
    std::swap_ranges((*rows_)[row], (*rows_)[row == ids_[row] ? row : row + 1],
                     (*rows_)[ids_[row]]);
  }

  padded_matrix<float>* rows_;
  std::span<const std::uint32_t> ids_;
};

/// All that a `row_index` needs, beside its options, to be made again.
struct index_state {
  static constexpr std::uint8_t since_hashing = 1;
  static constexpr std::uint8_t since_learning = 2;

  std::vector<float> parameters;      ///< What the hasher has learned.
  std::vector<std::uint32_t> codes;   ///< Each vector's, in each table. None until it is built.
  std::vector<std::uint8_t> changes;  ///< Whether each vector has changed since those two.

  explicit index_state(std::size_t rows) : changes(rows, since_hashing | since_learning) {}

  [[nodiscard]] std::size_t changed(std::uint8_t since) const noexcept {
    const auto has_changed = [since](std::uint8_t flags) { return (flags & since) != 0; };
    return static_cast<std::size_t>(std::count_if(changes.begin(), changes.end(), has_changed));
  }
};

/// Tables over vectors that someone else holds, and may change.
class row_index {
 public:
  index_options options;  ///< An empty hasher must be replaced before `refresh` or `restore`.
  index_state state;      ///< Call `restore` after changing it.

  row_index(index_options given, std::size_t rows, std::size_t cols)
      : options{std::move(given)}, state{rows}, rows_{rows}, cols_{cols} {
    require_within("hashing: capacity", options.capacity, 0, none);
    if (learns()) {
      options.hasher.sample_size_(options.hasher, rows);  // It refuses bad settings now.
    } else if (options.hasher.has_value()) {
      make_functions();
    }
  }

  /// In a table. Buckets far beyond the vectors in number would be empty, and cost memory.
  static std::size_t most_slots(std::size_t rows) {
    return std::clamp<std::size_t>(rows, 4096, std::size_t{1} << 18);
  }

  [[nodiscard]] bool is_built() const noexcept { return !state.codes.empty(); }
  [[nodiscard]] bool is_current() const { return state.changed(index_state::since_hashing) == 0; }
  /// Whether buckets share slots, so that two probes may reach the same one.
  [[nodiscard]] bool is_folded() const { return functions_.buckets() > tables_.options().buckets; }
  [[nodiscard]] const tables& held() const noexcept { return tables_; }

  [[nodiscard]] std::uint64_t size_in_bytes() const noexcept {
    return tables_.memory().count() + rows_ + (4 * state.codes.size()) +
           (8 * state.parameters.size());
  }

  /// Threads may mark different vectors at once.
  void mark_changed(std::size_t row) noexcept {
    state.changes[row] = index_state::since_hashing | index_state::since_learning;
  }

  /// Hashes the vectors that have changed, and returns their number. A learned hasher first learns
  /// again, so that all change, if more than `drift` of them have since it last did.
  template <class...>
  std::size_t refresh(vector_rows& vectors, double drift, const context& run,
                      std::vector<work_counts>& tallies) {
    const auto drifted = static_cast<double>(state.changed(index_state::since_learning));
    if (learns() && drifted > drift * static_cast<double>(rows_)) {
      learn(vectors, run.detail_isa(), tallies[0]);
    }
    std::vector<std::uint32_t> changed;
    for (std::uint32_t row = 0; row < rows_; ++row) {
      if ((state.changes[row] & index_state::since_hashing) != 0) {
        changed.push_back(row);
      }
    }
    const std::size_t width = functions_.tables();
    state.codes.resize(rows_ * width);
    run.for_each_block(changed.size(), 1024, [&](context::block part) {
      const auto some = vectors.copy({&changed[part.first], part.size}, tallies[part.worker]);
      std::vector<std::uint32_t> codes(part.size * width);
      encode(some.view(), {codes.data(), part.size, width}, false, tallies[part.worker]);
      for (std::size_t at = 0; at < part.size; ++at) {
        std::copy_n(&codes[at * width], width, &state.codes[changed[part.first + at] * width]);
      }
    });
    tables_.assign({state.codes.data(), rows_, width});
    for (const std::uint32_t row : changed) {
      state.changes[row] &= index_state::since_learning;
    }
    return changed.size();
  }

  void restore() {
    if (is_built() && learns()) {
      make_functions();
    }
    const bool fits = is_built() ? state.codes.size() == rows_ * functions_.tables()
                                 : state.changed(index_state::since_learning) == rows_;
    if (state.changes.size() != rows_ || !fits) {
      fail("its tables do not fit the layer and its hasher");
    }
    if (is_built()) {
      tables_.assign({state.codes.data(), rows_, functions_.tables()});
    }
  }

  /// The probes that a search takes, when it asks for `asked`.
  [[nodiscard]] std::size_t probes_for(std::size_t asked) const {
    if (asked > 1 && !functions_.can_probe) {
      fail("hashing::retrieval: probes is ", asked,
           "; it must be at most 1, since the hasher's functions have no probe()");
    }
    const std::size_t usual = functions_.can_probe ? functions_.usual_probes() : 1;
    return std::clamp<std::size_t>(asked == 0 ? usual : asked, 1, functions_.buckets());
  }

  /// `codes` is contiguous, with a column for each table and probe.
  void encode(matrix_view<const float> vectors, matrix_view<std::uint32_t> codes, bool is_query,
              work_counts& done) const {
    functions_.encode(vectors, codes, is_query);
    done.operations += vectors.rows() * functions_.operations();
    const std::size_t slots = tables_.options().buckets;
    for (std::uint32_t& code : std::span{codes.data(), codes.rows() * codes.cols()}) {
      if (code != none && code >= functions_.buckets()) {
        fail("the hasher gave bucket ", code, "; it must be below ", functions_.buckets());
      }
      if (code != none && is_folded()) {
        code = static_cast<std::uint32_t>(memwall::detail::splitmix64(code) % slots);
      }
    }
  }

 private:
  [[nodiscard]] bool learns() const noexcept { return options.hasher.learn_ != nullptr; }

  [[gnu::cold]] void make_functions() {
    random_engine engine{options.seed, 1};
    functions_ = options.hasher.functions_(options.hasher, cols_, state.parameters, engine);
    tables_ = tables{{functions_.tables(), std::min(functions_.buckets(), most_slots(rows_)),
                      options.capacity, options.when_full, options.seed}};
  }

  template <class...>
  void learn(vector_rows& vectors, simd::isa set, work_counts& done) {
    const any_hasher& family = options.hasher;
    random_engine engine{options.seed, 2};
    const std::size_t size = std::clamp<std::size_t>(family.sample_size_(family, rows_), 1, rows_);
    const std::vector<std::uint32_t> ids = choose_sample(vectors, size, engine, set);
    done.add_read(rows_ * vectors.row_bytes(), rows_);
    if (vectors.is_bfloat16) {
      state.parameters = family.learn_(family, vectors.copy(ids, done).view(), rows_, engine);
    } else {
      const rows_in_front moved{vectors.floats, ids};
      state.parameters =
          family.learn_(family, vectors.floats.view().row_range(0, size), rows_, engine);
      done.add_read(4 * size * vectors.row_bytes(), 4 * size);
      done.add_write(4 * size * vectors.row_bytes(), 4 * size);
    }
    make_functions();
    state.changes.assign(rows_, index_state::since_hashing);
  }

  std::size_t rows_;
  std::size_t cols_;
  erased_functions functions_;
  tables tables_{{}};
};

}  // namespace memwall::hashing::detail
