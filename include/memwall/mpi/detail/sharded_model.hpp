#pragma once

// A network whose last layer is shared out among the ranks: its checks, its file and its rankings.

#include <cstring>
#include <memwall/mpi/detail/exchange.hpp>
#include <memwall/nn/detail/file/model_format.hpp>

namespace memwall::mpi::detail {

namespace nnd = nn::detail;

inline nnd::shard shard_of(const exchange& ranks) {
  return {static_cast<std::uint32_t>(ranks.rank()), static_cast<std::uint32_t>(ranks.size()),
          false};
}

/// Throws unless all ranks have made the same network, and each has a label.
inline nnd::model checked(exchange& ranks, nnd::model net) {
  if (net.labels < ranks.size()) {
    fail(ranks.caller(), ": labels is ", net.labels, "; it must be from the number of ranks, ",
         ranks.size(), ", to ", nnd::none - 1);
  }
  ranks.require_same_numbers("network", net.features(), net.labels, net.layers.size(), net.seed,
                             net.has_unit_rows, net.is_bfloat16, net.at.steps);
  for (const nnd::layer_state& layer : std::span{net.layers}.first(net.layers.size() - 1)) {
    const nnd::layer_shape& shape = layer.shape;
    ranks.require_same_numbers("layers", shape.kind, shape.width, shape.has_relu, shape.active);
  }
  ranks.require_same_numbers("layers", net.layers.back().shape.kind);
  return net;
}

/// A hash by which ranks tell that they were given the same rows, in the same order.
template <class T>
std::uint64_t digest_of(const nnd::row_source<T>& source) {
  using memwall::detail::splitmix64;
  std::uint64_t digest = source.count;
  nnd::ragged_rows<T> batch;
  for (std::uint32_t row = 0; row < source.count; ++row) {
    source.read({&row, 1}, batch);
    for (const T& each : batch.values) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, &each, sizeof(T));
      digest += splitmix64(bits, splitmix64(row));
    }
  }
  return digest;
}

inline void require_same_samples(exchange& ranks, const nnd::sample_source& source) {
  ranks.require_same_numbers("samples, in the same order,", digest_of(source.features),
                             digest_of(source.labels));
  ranks.require_same("sample_weights", source.weights);
}

/// Calls `use(id, row)` on every rank for each id below `count`, in order. `own` has the rows
/// of this rank's ids. About a megabyte travels at a time.
template <class T, class Use>
void gather_rows(exchange& ranks, std::size_t count, matrix_view<T> own, const Use& use) {
  const std::size_t width = own.cols();
  const std::size_t each =
      std::max<std::size_t>((std::size_t{1} << 18) / (width + 1) / ranks.size(), 1);
  std::vector<std::remove_const_t<T>> ours;
  for (std::size_t first = 0; width > 0 && first < count; first += each * ranks.size()) {
    const std::size_t end = std::min(first + (each * ranks.size()), count);
    ours.clear();
    for (std::size_t id = first + ranks.rank(); id < end; id += ranks.size()) {
      const T* const row = &own(id / ranks.size(), 0);
      ours.insert(ours.end(), row, row + width);
    }
    ours.resize(nnd::divide_up(end - first, ranks.size()) * width);
    const auto all = ranks.gather(ours);
    for (std::size_t at = 0; at < end - first; ++at) {
      use(first + at, std::span{all}.subspan(
                          (at % ranks.size() * ours.size()) + (at / ranks.size() * width), width));
    }
  }
}

/// Rank 0 writes the file of a whole network. No rank ever holds the whole last layer.
inline void save(exchange& ranks, const nnd::model& net, const file_path& path) {
  const auto write = [&](nnd::archive_writer& out) {
    put_model(out, net, [&](auto own) {
      gather_rows(ranks, net.labels, own,
                  [&](std::size_t /*id*/, auto row) { nnd::transfer_all(out, row); });
    });
  };
  if (ranks.rank() == 0) {
    save_archive(ranks.caller(), path, nnd::network_format, write);
  } else {
    nnd::archive_writer nowhere;  // `save_archive` writes twice.
    write(nowhere);
    write(nowhere);
  }
}

/// A `list_merger`: the best `top` of what every rank found among its own labels.
inline void merge_lists(exchange& ranks, hashing::neighbours& own, std::size_t top) {
  using hashing::detail::scored;
  const std::size_t rows = own.ids.size() / own.top;
  const std::size_t at_once = std::max<std::size_t>((std::size_t{1} << 20) / top / ranks.size(), 1);
  hashing::neighbours best{.top = top};
  std::vector<scored> rivals;
  for (std::size_t first = 0; first < rows; first += at_once) {
    const std::size_t count = std::min(at_once, rows - first);
    std::vector<scored> ours(count * top, {hashing::detail::best_lists<>::no_floor, nnd::none});
    for (std::size_t at = 0; at < count * own.top; ++at) {
      if (const std::size_t from = (first * own.top) + at; own.ids[from] != nnd::none) {
        ours[(at / own.top * top) + (at % own.top)] = {own.scores[from],
                                                       shard_of(ranks).id_at(own.ids[from])};
      }
    }
    const std::vector<scored> all = ranks.gather(ours);
    for (std::size_t row = 0; row < count; ++row) {
      rivals.clear();
      for (std::size_t start = row * top; start < all.size(); start += ours.size()) {
        rivals.insert(rivals.end(), &all[start], &all[start] + top);
      }
      keep_best(rivals, top);
      for (const scored each : rivals) {
        best.ids.push_back(each.id);
        best.scores.push_back(each.score);
      }
    }
  }
  own = std::move(best);
}

inline std::function<void(hashing::neighbours&, std::size_t)> merger_over(exchange& ranks) {
  return [&ranks](hashing::neighbours& own, std::size_t top) { merge_lists(ranks, own, top); };
}

}  // namespace memwall::mpi::detail
