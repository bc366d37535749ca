#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memwall/hardware/run_argument.hpp>
#include <memwall/mpi/communicator.hpp>
#include <memwall/mpi/detail/sample_digest.hpp>
#include <memwall/mpi/detail/sharded_file.hpp>
#include <memwall/mpi/detail/sharded_training.hpp>
#include <memwall/nn/network.hpp>
#include <memwall/nn/network_file.hpp>
#include <utility>
#include <vector>

namespace memwall::mpi {

namespace detail {

/// An optional last argument of a sharded network, whose communicator holds the execution policy.
template <class Argument>
concept network_argument = run_argument<Argument> && !execution_policy<Argument>;

}  // namespace detail

/// An `nn::network` whose output layer, with its optimiser's state and its tables, is shared out
/// among the ranks by label. All ranks make it, and call each member that is not `noexcept`, with
/// the same arguments. Optional arguments are a ledger and an observer.
template <execution_policy Local = sequential>
class network {
 public:
  network(const nn::network_options& settings, communicator<Local> world)
      : world_{std::move(world)}, part_{together("mpi::network", [&](auto& ranks) {
          return detail::build(ranks, settings);
        })} {}

  /// Not for users.
  network(detail::sharded_model loaded, communicator<Local> world)
      : world_{std::move(world)}, part_{std::move(loaded)} {}

  [[nodiscard]] std::size_t features() const noexcept { return part_.own.features(); }
  [[nodiscard]] std::size_t labels() const noexcept { return part_.labels; }
  /// How many of them this rank holds: those that leave its number, divided by the ranks.
  [[nodiscard]] std::size_t own_labels() const noexcept { return part_.own.labels(); }
  [[nodiscard]] std::uint64_t epochs() const noexcept { return part_.own.at.epochs; }
  [[nodiscard]] const nn::label_frequencies& frequencies() const noexcept {
    return part_.own.record.frequencies;
  }
  [[nodiscard]] const io::vocabulary& names() const noexcept { return part_.own.names; }
  /// On this rank.
  [[nodiscard]] nn::memory_use memory() const noexcept { return nn::detail::memory_of(part_.own); }

  /// Every rank gives all the samples, and gets the same result but for `rehashed`, its own.
  template <nn::feature_rows Features, nn::label_rows Labels, detail::network_argument... Optional>
  nn::train_result train(const Features& samples, const Labels& targets,
                         const nn::train_options& settings = {}, Optional&&... optional) {
    namespace nnd = nn::detail;
    const auto train_on = [&](detail::exchange& ranks) {
      nnd::check(settings, part_.own);
      nnd::check_features(samples, features());
      nnd::check_labels(targets, nnd::row_count(samples), labels());
      ranks.require_same_numbers("samples, in the same order,", detail::digest_of_features(samples),
                                 detail::digest_of_labels(targets));
      const auto watcher = detail::agreeing(ranks, memwall::detail::observer_in(optional...));
      const auto set = detail::common_instruction_set(ranks, memwall::detail::isa_in(optional...));
      auto run = nnd::context::from(world_, watcher, set);
      nn::train_result result = detail::train(
          ranks, part_, run, settings,
          {nnd::feature_reader(samples, part_.own, false), nnd::label_reader(targets)},
          nnd::row_count(samples));
      detail::share_first_layer(ranks, part_);
      report(run, ranks, optional...);
      return result;
    };
    try {
      return together("mpi::network::train", train_on);
    } catch (const detail::known_to_all&) {
      // A rank that failed before this call is not here to share, but then nothing has changed.
      if (part_.is_first_layer_apart) {
        together("mpi::network::train", [&](auto& ranks) { share_first_layer(ranks, part_); });
      }
      throw;
    }
  }

  /// As `nn::network::predict`. Every rank gets the whole ranking.
  template <nn::feature_rows Features, detail::network_argument... Optional>
  [[nodiscard]] nn::ranking predict(const Features& samples, std::size_t top = 1,
                                    Optional&&... optional) const {
    return rank(samples, top, nullptr, optional...);
  }

  template <nn::feature_rows Features, detail::network_argument... Optional>
  [[nodiscard]] nn::ranking predict_by_tables(const Features& samples, std::size_t top = 1,
                                              const hashing::retrieval& how = {},
                                              Optional&&... optional) const {
    return rank(samples, top, &how, optional...);
  }

  template <ledger... Optional>
  void rebuild_tables(Optional&&... optional) {
    together("mpi::network::rebuild_tables", [&](const detail::exchange& ranks) {
      auto run = nn::detail::context::from(world_);
      nn::detail::rebuild_tables(part_.own, run);
      report(run, ranks, optional...);
    });
  }

  void drop_optimiser_state() noexcept { part_.own.drop_optimiser_state(); }

  friend const detail::sharded_model& detail_model_of(const network& whole) noexcept {
    return whole.part_;
  }
  friend MPI_Comm detail_handle_of(const network& whole) noexcept { return whole.world_.handle(); }

 private:
  template <class Work>
  auto together(const char* caller, const Work& work) const {
    detail::exchange ranks{world_.handle(), caller};
    return ranks.together([&] { return work(ranks); });
  }

  void report(const nn::detail::context& run, const detail::exchange& ranks,
              auto&... optional) const {
    auto& book = memwall::detail::ledger_in(optional...);
    run.report(book, (memory().parameters + memory().optimiser).count());
    ranks.report(book);
  }

  /// `how` is null for an exact scan.
  template <class Features, class... Optional>
  nn::ranking rank(const Features& samples, std::size_t top, const hashing::retrieval* how,
                   Optional&... optional) const {
    return together("mpi::network::predict", [&](detail::exchange& ranks) {
      namespace nnd = nn::detail;
      nnd::require_within("mpi::network::predict: top", top, 1, labels());
      nnd::check_features(samples, ~std::uint64_t{0});
      const std::size_t rows = nnd::row_count(samples);
      ranks.require_same_numbers("samples and top", detail::digest_of_features(samples), top);
      const auto set = memwall::detail::isa_in(optional...);
      auto run = nnd::context::from(world_, memwall::detail::observer_in(optional...), set);
      const std::size_t known = part_.own.record.known_labels_up_to(top);
      const nn::ranking own =
          nnd::rank(part_.own, run, {nnd::feature_reader(samples, part_.own, true)}, rows,
                    nnd::request_for(part_.own, std::min(known, own_labels()), how),
                    detail::dealing{ranks}.own_part(part_.own.record.knows_label));
      nn::ranking best = detail::best_of_all(ranks, own, known);
      best.is_exhaustive = known < top;
      report(run, ranks, optional...);
      return best;
    });
  }

  communicator<Local> world_;
  detail::sharded_model part_;
};

/// Rank 0 writes the file of an `nn::network`, less the output layer's tables.
template <class Local>
void save_network(const network<Local>& saved, const std::filesystem::path& path) {
  detail::exchange ranks{detail_handle_of(saved), "mpi::save_network"};
  ranks.together([&] { detail::save(ranks, detail_model_of(saved), path); });
}

/// Any saved network, of which each rank reads the file and keeps its share. Call `rebuild_tables`
/// before `predict_by_tables`.
template <class Local>
network<Local> load_network(const std::filesystem::path& path, const communicator<Local>& world,
                            const nn::load_options& given = {}) {
  detail::exchange ranks{world.handle(), "mpi::load_network"};
  return {ranks.together([&] { return detail::load(ranks, path, given); }), world};
}

}  // namespace memwall::mpi
