#pragma once

#include <memwall/hashing/detail/index/vector_rows.hpp>
#include <memwall/hashing/tables.hpp>

namespace memwall::hashing::detail {

/// The vectors that a hasher learns from, in rising order. Half are the longest, which give most of
/// the greatest inner products. The rest are drawn from the others, by Knuth's selection sampling.
std::vector<std::uint32_t> choose_sample(const auto& vectors, std::size_t wanted,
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
  std::vector<scored> ranked = lengths;
  std::nth_element(ranked.data(), &ranked[longest], ranked.data() + ranked.size(), better{});
  std::vector<std::uint32_t> chosen;
  std::size_t left = vectors.rows() - longest;
  std::size_t to_draw = wanted - longest;
  for (std::uint32_t row = 0; row < vectors.rows(); ++row) {
    const bool is_long = better{}(lengths[row], ranked[longest]);
    if (is_long || uniform_below(engine, left--) < to_draw) {
      to_draw -= is_long ? 0 : 1;
      chosen.push_back(row);
    }
  }
  return chosen;
}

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
template <class...>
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
  std::size_t refresh(vector_rows& vectors, double drift, counted_context& run) {
    for (worker& each : run.workers) {
      each.sample(0);
    }
    const auto drifted = static_cast<double>(state.changed(index_state::since_learning));
    if (learns() && drifted > drift * static_cast<double>(rows_)) {
      learn(vectors, run);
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
      worker& done = run.workers[part.worker];
      const auto some = vectors.copy({&changed[part.first], part.size}, done);
      std::vector<std::uint32_t> codes(part.size * width);
      encode(some.view(), {codes.data(), part.size, width}, false, done);
      for (std::size_t at = 0; at < part.size; ++at) {
        std::copy_n(&codes[at * width], width, &state.codes[changed[part.first + at] * width]);
      }
    });
    tables_.assign({state.codes.data(), rows_, width});
    // It passes three times over the codes, and twice goes to each one's bucket.
    const std::uint64_t entries = state.codes.size();
    run.workers[0].reread(size_in_bytes(), (12 * entries) + (3 * tables_.memory().count()));
    run.workers[0].count_instructions(50 * entries);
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
              worker& done) const {
    for (std::size_t row = 0; done.is_tracing && row < vectors.rows(); ++row) {
      done.touch(&vectors(row, 0), vectors.cols() * sizeof(float));
    }
    functions_.encode(vectors, codes, is_query, &done);
    done.count_sums(functions_.counts_itself ? 0 : vectors.rows() * functions_.operations() / 2);
    done.touch(codes.data(), codes.rows() * codes.cols() * sizeof(std::uint32_t), use::write);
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

  void learn(vector_rows& vectors, counted_context& run) {
    worker& done = run.workers[0];
    const any_hasher& family = options.hasher;
    random_engine engine{options.seed, 2};
    const std::size_t size = std::clamp<std::size_t>(family.sample_size_(family, rows_), 1, rows_);
    const std::vector<std::uint32_t> ids = choose_sample(vectors, size, engine, done.set);
    done.reread(rows_ * vectors.stored_bytes(), rows_ * vectors.stored_bytes());
    done.count_instructions(rows_ * (100 + (vectors.stride() / 8)));
    if (!vectors.is_plain()) {
      state.parameters = family.learn_(family, vectors.copy(ids, done).view(), rows_, engine, run);
    } else {
      // The sample is swapped to the front and back, as a copy would be an eighth of a network.
      const auto swap_rows = [&](bool goes_back) {
        for (std::size_t step = 0; step < size; ++step) {
          const std::size_t row = goes_back ? size - 1 - step : step;
          std::swap_ranges(vectors.floats[row], vectors.floats[row == ids[row] ? row : row + 1],
                           vectors.floats[ids[row]]);
        }
      };
      swap_rows(false);
      for (std::size_t at = 0; done.is_tracing && at < 2 * size; ++at) {  // There, and back.
        vectors.touch(at % size, done, use::stored_write);
        vectors.touch(ids[at % size], done, use::stored_write);
      }
      const auto undo = [&](const row_index* /*unused*/) { swap_rows(true); };
      const std::unique_ptr<const row_index, decltype(undo)> guard{this, undo};
      state.parameters =
          family.learn_(family, vectors.floats.view().row_range(0, size), rows_, engine, run);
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
