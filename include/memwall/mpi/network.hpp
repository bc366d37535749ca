#pragma once

#include <memwall/mpi/communicator.hpp>
#include <memwall/mpi/detail/sample_parts.hpp>
#include <memwall/mpi/detail/sharded_passes.hpp>
#include <memwall/nn/detail/growing.hpp>
#include <memwall/nn/detail/train/fitting.hpp>
#include <memwall/nn/network_file.hpp>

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
          return detail::checked(ranks, nn::detail::build(settings, detail::shard_of(ranks)));
        })} {}

  /// Not for users.
  network(nn::detail::model loaded, communicator<Local> world)
      : world_{std::move(world)}, part_{std::move(loaded)} {}

  [[nodiscard]] std::size_t features() const noexcept { return part_.features(); }
  [[nodiscard]] std::size_t labels() const noexcept { return part_.labels; }
  /// How many of them this rank holds: those that leave its number, divided by the ranks.
  [[nodiscard]] std::size_t own_labels() const noexcept { return part_.layers.back().shape.width; }
  [[nodiscard]] std::uint64_t epochs() const noexcept { return part_.at.epochs; }
  [[nodiscard]] const nn::label_frequencies& frequencies() const noexcept {
    return part_.record.frequencies;
  }
  [[nodiscard]] const io::vocabulary& names() const noexcept { return part_.names; }
  [[nodiscard]] const nn::feature_scaling& scaling() const noexcept { return part_.scaling; }
  /// On this rank.
  [[nodiscard]] nn::memory_use memory() const noexcept { return part_.memory(); }

  /// Every rank gives all the samples, and gets the same result but for `rehashed`, its own.
  template <nn::feature_rows Features, nn::label_rows Labels, detail::network_argument... Optional>
  nn::train_result train(const Features& samples, const Labels& targets,
                         const nn::train_options& settings = {}, Optional&&... optional) {
    return train_on(samples, targets, settings, false, optional...);
  }

  /// The same, where each rank gives only its own part of the samples and of their weights, which
  /// may be empty. The result is that of `train` on all the parts in the order of the ranks, with
  /// the `sample_losses` of this rank's part.
  template <nn::feature_rows Features, nn::label_rows Labels, detail::network_argument... Optional>
  nn::train_result train_on_parts(const Features& samples, const Labels& targets,
                                  const nn::train_options& settings = {}, Optional&&... optional) {
    return train_on(samples, targets, settings, true, optional...);
  }

  /// As `nn::network::calibrate`.
  template <nn::feature_rows Features, nn::label_rows Labels, detail::network_argument... Optional>
  nn::held_out_score calibrate(const Features& samples, const Labels& targets,
                               Optional&&... optional) {
    return together("mpi::network::calibrate", [&](detail::exchange& ranks) {
      const auto source = nn::detail::checked_samples(samples, UINT64_MAX, targets, UINT64_MAX, {});
      detail::require_same_samples(ranks, source);
      const auto merge = detail::merger_over(ranks);
      const context run{ranks.caller(), world_, optional...};
      const nn::held_out_score score = nn::detail::calibrate(part_, source, run, &merge);
      ranks.report(run);
      return score;
    });
  }

  /// As `nn::network::predict`. Every rank gets the whole ranking.
  template <nn::feature_rows Features, detail::network_argument... Optional>
  [[nodiscard]] nn::ranking predict(const Features& samples, const nn::predict_options& wanted,
                                    Optional&&... optional) const {
    return rank(samples, wanted, nullptr, optional...);
  }
  template <nn::feature_rows Features, detail::network_argument... Optional>
  [[nodiscard]] nn::ranking predict(const Features& samples, std::size_t top = 1,
                                    Optional&&... optional) const {
    return rank(samples, {top}, nullptr, optional...);
  }

  template <nn::feature_rows Features, detail::network_argument... Optional>
  [[nodiscard]] nn::ranking predict_by_tables(const Features& samples,
                                              const nn::predict_options& wanted,
                                              const hashing::retrieval& how = {},
                                              Optional&&... optional) const {
    return rank(samples, wanted, &how, optional...);
  }
  template <nn::feature_rows Features, detail::network_argument... Optional>
  [[nodiscard]] nn::ranking predict_by_tables(const Features& samples, std::size_t top = 1,
                                              const hashing::retrieval& how = {},
                                              Optional&&... optional) const {
    return rank(samples, {top}, &how, optional...);
  }

  void grow(std::size_t feature_count, std::size_t label_count) {
    change("mpi::network::grow", [&](auto& net, const char* caller) {
      nn::detail::grow_numbered(net, feature_count, label_count, caller);
    });
  }
  void add_words(const std::vector<std::string>& words) {
    change("mpi::network::add_words",
           [&](auto& net, const char* caller) { nn::detail::add_names(net, words, true, caller); });
  }
  void add_labels(const std::vector<std::string>& label_names) {
    change("mpi::network::add_labels", [&](auto& net, const char* caller) {
      nn::detail::add_names(net, label_names, false, caller);
    });
  }

  template <ledger... Optional>
  void rebuild_tables(Optional&&... optional) {
    together("mpi::network::rebuild_tables", [&](const detail::exchange& ranks) {
      rebuild_output_tables(part_, context{ranks.caller(), world_, optional...});
    });
  }

  void drop_optimiser_state() noexcept { part_.drop_optimiser_state(); }

  [[nodiscard]] const nn::detail::model& detail_model() const noexcept { return part_; }
  [[nodiscard]] MPI_Comm detail_handle() const noexcept { return world_.handle(); }

 private:
  template <class Work>
  auto together(const char* caller, const Work& work) const {
    detail::exchange ranks{world_.handle(), caller};
    return ranks.together([&] { return work(ranks); });
  }

  /// On a copy, so that no rank changes unless all can.
  void change(const char* caller, const auto& edit) {
    part_ = together(caller, [&](detail::exchange& ranks) {
      nn::detail::model changed = part_;
      edit(changed, caller);
      return detail::checked(ranks, std::move(changed));
    });
  }

  template <class... Optional>
  nn::train_result train_on(const auto& samples, const auto& targets,
                            const nn::train_options& settings, bool is_part,
                            Optional&... optional) {
    bool is_sharded = false;  // In the epochs, a rank keeps only its own rows of features current.
    const auto train_all = [&](detail::exchange& ranks) {
      const auto own = nn::detail::checked_samples(samples, features(), targets, labels(),
                                                   settings.sample_weights);
      detail::require_same_options(ranks, nn::detail::checked(settings));
      ranks.require_same_numbers("call", is_part);
      // The layers that run on all ranks stay equal only if all round alike.
      const auto sets = ranks.gather(std::vector{memwall::detail::isa_in(optional...)});
      const auto watcher = detail::agreeing(ranks, memwall::detail::observer_in(optional...));
      const context run{ranks.caller(), world_, memwall::detail::ledger_in(optional...), watcher,
                        *std::min_element(sets.begin(), sets.end())};
      if (!is_part) {
        detail::require_same_samples(ranks, own);
        return fit(ranks, own, settings, run, is_sharded);
      }
      const detail::sample_parts parts{ranks, own};
      nn::train_result result = fit(ranks, parts.whole(), settings, run, is_sharded);
      if (std::vector<float>& losses = result.sample_losses; !losses.empty()) {
        losses = std::vector(losses.data() + parts.first(),
                             losses.data() + parts.first() + own.features.count);
      }
      return result;
    };
    return memwall::detail::on_error<detail::known_to_all>(
        [&] { return together("mpi::network::train", train_all); },
        [&](const detail::known_to_all& /*error*/) {
          // A rank that failed before this call is not here to share, but then nothing has changed.
          if (is_sharded) {
            together("mpi::network::train", [&](auto& ranks) { share_first_layer(ranks, part_); });
          }
        });
  }

  nn::train_result fit(detail::exchange& ranks, const nn::detail::sample_source& source,
                       const nn::train_options& settings, const context& run, bool& is_sharded) {
    const auto run_epochs = [&](auto& net, auto& rows, auto& set, auto& given, auto& inner,
                                auto start) {
      detail::sharded_passes passes{ranks, net, rows, inner};
      nn::detail::trainer training{net, rows, set, given, inner, &passes};
      const bool trains = !ranks.any(given.epochs == 0);  // No rank changes unless all can.
      is_sharded = trains && &net == &part_;
      start();
      nn::train_result result = std::move(training).train();
      if (trains) {
        detail::share_first_layer(ranks, net);
      }
      is_sharded = false;
      passes.report();
      return result;
    };
    const auto merge = detail::merger_over(ranks);
    nn::train_result result =
        nn::detail::fitting<>{part_, source, settings, run, run_epochs, &merge}.train();
    ranks.report(run);
    return result;
  }

  /// `how` is null for an exact scan.
  template <class Features, class... Optional>
  nn::ranking rank(const Features& samples, const nn::predict_options& wanted,
                   const hashing::retrieval* how, Optional&... optional) const {
    return together("mpi::network::predict", [&](detail::exchange& ranks) {
      const auto rows = nn::detail::checked_rows(samples, UINT64_MAX);
      ranks.require_same_numbers("samples and top", detail::digest_of(rows), wanted.top.value_or(0),
                                 wanted.threshold);
      const auto merge = detail::merger_over(ranks);
      const context run{ranks.caller(), world_, optional...};
      nn::ranking best = nn::detail::predict(part_, {rows}, wanted, how, run, &merge);
      ranks.report(run);
      return best;
    });
  }

  communicator<Local> world_;
  nn::detail::model part_;
};

/// Rank 0 writes the file of an `nn::network`, less the output layer's tables.
template <class Local>
void save_network(const network<Local>& saved, const file_path& path) {
  detail::exchange ranks{saved.detail_handle(), "mpi::save_network"};
  ranks.together([&] { detail::save(ranks, saved.detail_model(), path); });
}

/// Any saved network, of which each rank reads the file and keeps its share. Call `rebuild_tables`
/// before `predict_by_tables`.
template <class Local>
network<Local> load_network(const file_path& path, const communicator<Local>& world,
                            const nn::load_options& given = {}) {
  detail::exchange ranks{world.handle(), "mpi::load_network"};
  const auto load = [&] {
    nn::detail::archive_reader in{ranks.caller(), path, nn::detail::network_format};
    return detail::checked(ranks, nn::detail::get_model(in, given, detail::shard_of(ranks)));
  };
  return {ranks.together(load), world};
}

}  // namespace memwall::mpi
