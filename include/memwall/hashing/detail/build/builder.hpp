#pragma once

#include <memwall/hashing/detail/build/partition.hpp>
#include <memwall/hashing/detail/code/list_encoder.hpp>

namespace memwall::hashing::detail {

/// Fills the contents of an index, whose options and whose space's metric and columns are
/// set.
template <class...>
class builder {
 public:
  builder(index_contents& index, const row_source& source, counted_context& run)
      : index_{&index}, space_{&index.space}, source_{&source}, run_{&run} {}

  /// Returns the hashes of the rows.
  row_index<> build(bool keeps_vectors, index_options tables = {}) {
    const std::size_t rows = source_->rows;
    require_within(memwall::detail::join_text({run_->caller(), ": the number of vectors"}), rows, 0,
                   none - 1);
    const double closeness = fit_space(check_rows());
    tables.hasher = index_->partition.has_value() ? index_->partition : learned_buckets{};
    tables.seed = index_->seed;
    const auto* const learned = tables.hasher.target<learned_buckets>();
    const std::size_t lists = learned != nullptr ? std::min(learned->buckets, rows) : 0;
    const layout_choice layout = choose_layout(
        *space_, {rows, space_->cols, closeness, index_->asked_code, keeps_vectors, lists}, *run_);
    index_->format = {*space_, layout.scanned, keeps_vectors};
    index_->size = index_->size_when_built = rows;
    if (rows == 0) {
      return {tables, 0, space_->cols};
    }
    partition<> parts{tables, *source_, *space_, layout, *run_};
    index_->is_by_direction = layout.is_by_direction;
    fill_lists(parts.lists());
    plan_of(*index_, 10, 0.5, *run_);
    return std::move(parts.hashed);
  }

  /// Only makes `count` learned lists, in contents that have their space and format already.
  void build_lists(std::size_t count) {
    const layout_choice layout{index_->format.scanned(), count, index_->is_by_direction};
    fill_lists(partition<>{
        {.hasher = learned_buckets{}, .seed = index_->seed}, *source_, *space_, layout, *run_}
                   .lists());
  }

 private:
  /// Chooses the type in which they are kept, and returns the greatest magnitude.
  float check_rows() {
    std::vector<float> greatest(run_->concurrency());
    std::vector<exact_types> types(greatest.size());
    run_->for_each_block(source_->rows, 1024, [&](context::block part) {
      std::vector<float> spare(space_->width());
      std::vector<char> narrowed(2 * space_->cols);
      exact_types seen = types[part.worker];
      float most = greatest[part.worker];
      for (std::size_t row = part.first; row < part.end(); ++row) {
        const std::span values{source_->floats(row, spare.data()), space_->cols};
        most = std::max(most, check_row(*run_, "vectors", row, values));
        seen.see(run_->detail_isa(), values, narrowed.data());
      }
      greatest[part.worker] = most;
      types[part.worker] = seen;
    });
    for (const exact_types& each : types) {
      types[0].merge(each);
    }
    space_->type = types[0].narrowest();
    // The rows are read for this, for their buckets, and for their codes.
    const std::uint64_t size = source_->rows == 0 ? 0 : source_->rows * source_->prefetch(0);
    run_->workers[0].reread(size, 3 * size, source_->rows);
    return *std::ranges::max_element(greatest);
  }

  /// From a sample, less any rows that are far longer than the rest. Returns the closeness.
  double fit_space(float greatest) {
    const std::size_t width = space_->width();
    const simd::isa set = run_->detail_isa();
    const bool is_cosine = space_->metric == metric::cosine;
    // At first the points are the vectors, at a scale where none overflows.
    const int largest = is_cosine ? 0 : std::ilogb(std::max(greatest, 0x1p-80F));
    space_->scale = std::ldexp(1.0F, -largest + (is_cosine ? 0 : 32));
    space_->shift.assign(width, 0);
    random_engine engine{index_->seed, 4};
    const std::vector<std::uint32_t> drawn = draw_rows(source_->rows, 1024, engine);
    padded_matrix<float> sample{drawn.size(), space_->cols};
    std::vector<double> squares;
    for (std::size_t at = 0; at < drawn.size(); ++at) {
      space_->centre(set, source_->floats(drawn[at], sample[at]), sample[at]);
      squares.push_back(precise_product(set, sample[at], sample[at], width));
    }
    const double most_square = 16 * upper_quartile(squares);
    std::vector<double> sums(width);
    double count = 0;
    for (std::size_t at = 0; at < drawn.size(); ++at) {
      if (squares[at] <= most_square) {
        dispatch(set, [&](auto target) { add_to_doubles(target, sample[at], sums.data(), width); });
        ++count;
      }
    }
    for (std::size_t col = 0; col < width; ++col) {
      space_->shift[col] = static_cast<float>(sums[col] / std::max(count, 1.0));
    }
    for (std::size_t at = 0; at < drawn.size(); ++at) {
      space_->multiply(set, sample[at], 1, space_->shift.data(), sample[at]);
      squares[at] = precise_product(set, sample[at], sample[at], width);
    }
    const double typical = upper_quartile(squares);
    const int change = std::min(typical > 0 ? -std::ilogb(typical) / 2 : -32, is_cosine ? 20 : 8);
    const int bounded = std::max(change, is_cosine ? 0 : largest - 32 - 126);
    space_->scale = std::ldexp(space_->scale, bounded);
    for (float& value : space_->shift) {
      value = std::ldexp(value, bounded);
    }
    space_->draw_rotation(index_->seed);
    return closeness_of(sample, set);
  }

  /// Of those that are not zero.
  static double upper_quartile(std::vector<double> values) {
    std::erase(values, 0.0);
    std::ranges::sort(values);
    return values.empty() ? 0 : values[values.size() * 3 / 4];
  }

  void fill_lists(const ragged_rows<std::uint32_t>& members) {
    const list_format& format = index_->format;
    std::vector<std::size_t> sizes;
    for (std::size_t list = 0; list < members.rows(); ++list) {
      sizes.push_back(members[list].size());
      index_->lists.push_back({.size = sizes.back()});
    }
    const auto held = std::make_shared<const storage>(lay_out(format, sizes));
    lay_out(format, sizes, index_->lists, held);
    index_->centres = {sizes.size(), format.width};
    std::vector<padded_matrix<float>> rooms(run_->concurrency());
    for_each_block_watched(*run_, "lists", sizes.size(), 1, [&](context::block part) {
      fill_list(part.first, members[part.first], rooms[part.worker], run_->workers[part.worker]);
    });
    run_->workers[0].touch(held->data(), held->size(), use::stored_write);
  }

  void fill_list(std::size_t number, std::span<const std::uint32_t> rows,
                 padded_matrix<float>& points, worker& done) {
    const list_format& format = index_->format;
    const vector_list& list = index_->lists[number];
    const std::size_t width = format.width;
    points.reshape(rows.size(), width);
    std::vector<double> sums(width);
    std::vector<bool> is_zero(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) {
      source_->prefetch(rows[std::min(at + 2, rows.size() - 1)]);
      const float* const vector = source_->floats(rows[at], points[at]);
      if (format.has(vectors_section)) {
        narrow_row(done.set, space_->type, {vector, space_->cols},
                   list.write(format, vectors_section, at));
      }
      is_zero[at] = space_->centre(done.set, vector, points[at]);
      space_->rotate(done.set, points[at]);
      dispatch(done.set,
               [&](auto target) { add_to_doubles(target, points[at], sums.data(), width); });
    }
    const auto count = static_cast<double>(rows.size());
    std::vector<float> mean(width);
    std::ranges::transform(sums, mean.begin(),
                           [&](double sum) { return static_cast<float>(sum / count); });
    double squares = 0;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      squares += dispatch(done.set, [&](auto target) {
        return squared_distance(target, points[at], mean.data(), width);
      });
    }
    index_->centres.set(number, mean.data(), std::sqrt(squares / count), *space_);

    std::memset(list.write(format, signs_section, 0), 0, format.bytes_of(signs_section, list.size));
    list_encoder encoder{*space_, format, done.set};
    encoder.start(index_->centres, number);
    for (std::size_t at = 0; at < rows.size(); ++at) {
      encoder.encode(list, at, points[at], is_zero[at], source_->id(rows[at]));
    }
    done.reread(points.size_in_bytes(), 3 * points.size_in_bytes());
    done.count_vectors(rows.size() * width * 6);
  }

  index_contents* index_;
  vector_space* space_;
  const row_source* source_;
  counted_context* run_;
};

/// The contents of a new index of `vectors`, and their hashes, for tables with the options
/// `tables`.
template <class...>
std::pair<std::shared_ptr<index_contents>, row_index<>> build_index(
    const any_matrix& vectors, const vector_index_options& settings, const index_options& tables,
    const context& run) {
  using memwall::detail::join_text;
  require_within(join_text({run.caller(), ": the number of columns"}), vectors.cols(), 1,
                 settings.code == code::sign_bits ? most_sign_dimensions : std::size_t{1} << 24);
  require_within(join_text({run.caller(), ": metric"}), static_cast<int>(settings.metric), 0, 2);
  require_within(join_text({run.caller(), ": code"}), static_cast<int>(settings.code), 0, 3);
  if (settings.code == code::floats && !settings.keeps_vectors) {
    fail(run.caller(), ": code is floats, so keeps_vectors must be true");
  }
  if (!settings.ids.empty()) {
    check_ids(run, settings.ids, vectors.rows());
  }
  if (!settings.names.empty() && settings.names.size() != vectors.cols()) {
    fail(run.caller(), ": there are ", settings.names.size(), " names; there must be none, or ",
         vectors.cols());
  }
  auto index = std::make_shared<index_contents>();
  index->partition = settings.partition;
  index->asked_code = settings.code;
  index->names = settings.names;
  index->seed = settings.seed;
  index->space = {.metric = settings.metric, .cols = vectors.cols()};
  const row_source source = source_of(vectors, settings.ids, run.detail_isa());
  counted_context counted{run};
  auto hashed = builder<>{*index, source, counted}.build(settings.keeps_vectors, tables);
  counted.report(index->stored_bytes(true));
  return {std::move(index), std::move(hashed)};
}

}  // namespace memwall::hashing::detail
