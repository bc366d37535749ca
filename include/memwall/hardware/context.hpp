#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/config.hpp>
#include <memwall/core/detail/function_ref.hpp>
#include <memwall/hardware/run_argument.hpp>
#include <string_view>

namespace memwall {

/// What one call runs on: its execution policy, ledger, observer, machine and cost model, whatever
/// their types. Every family makes one from its optional arguments, and hands it to the user's
/// policies. It is itself an `execution_policy` and a `ledger`, so it can be passed on to another
/// call.
///
/// It refers to those arguments, which must outlive it. Use it from the thread that made it.
class context {
 public:
  /// A run of consecutive items, and the worker that has it to itself.
  struct block {
    std::size_t first;
    std::size_t size;
    std::size_t worker;  ///< Below `concurrency()`: an index into each worker's own scratch.

    [[nodiscard]] constexpr std::size_t end() const noexcept { return first + size; }
  };

  /// `caller` starts the call's messages. Arguments of other kinds are passed over.
  template <class... Optional>
  explicit context(std::string_view caller, Optional&... optional)
      : caller_{caller}, isa_{detail::isa_in(optional...)} {
    using detail::is_execution, detail::is_ledger, detail::is_observer, detail::is_machine;
    if constexpr ((is_execution<Optional>::value || ...)) {
      use_execution(detail::execution_in(optional...));
    }
    if constexpr ((is_ledger<Optional>::value || ...)) {
      use_ledger(detail::ledger_in(optional...));
    }
    if constexpr ((is_observer<Optional>::value || ...)) {
      use_observer(detail::observer_in(optional...));
    }
    if constexpr ((is_context<Optional>::value || ...)) {
      const context& outer = detail::pick<is_context>(caller, optional...);
      steering_ = outer.steering_;
      if (ledger_ == &outer && !outer.has_ledger()) {
        record_ = nullptr;
      }
    }
    if constexpr ((is_machine<Optional>::value || ...)) {
      use_machine(detail::pick<is_machine>(caller, optional...));
    }
    if constexpr ((detail::is_cost_model<Optional>::value || ...)) {
      static_assert((is_machine<Optional>::value || ...), "a cost model needs a machine to price");
      use_cost_model(detail::pick<detail::is_cost_model>(caller, optional...));
    }
    if constexpr ((detail::is_objective<Optional>::value || ...)) {
      static_assert((is_machine<Optional>::value || ...), "an objective needs a machine to price");
      steering_.aim = detail::pick<detail::is_objective>(caller, optional...);
    }
  }

  [[nodiscard]] std::string_view caller() const noexcept { return caller_; }

  /// At least 1.
  [[nodiscard]] std::size_t concurrency() const noexcept { return workers_; }

  /// As any `execution_policy`.
  void run(std::size_t count, detail::function_ref<void(std::size_t)> task) const {
    run_(execution_, count, task);
  }

  /// Calls `body(block)` for each `block_size` of `count` items. The cuts do not depend on the
  /// workers, so results need not either. The first exception stops the blocks not yet begun, and
  /// is thrown again on the calling thread.
  MEMWALL_DECL void for_each_block(std::size_t count, std::size_t block_size,
                                   detail::function_ref<void(block)> body) const;

  /// Whether anything keeps what `read`, `write` and `compute` are told.
  [[nodiscard]] bool has_ledger() const noexcept { return record_ != nullptr; }
  void read(place where, bytes size, std::uint64_t count = 1) const {
    record(event::read, where, size, count);
  }
  void write(place where, bytes size, std::uint64_t count = 1) const {
    record(event::write, where, size, count);
  }
  void compute(place where, std::uint64_t count) const {
    record(event::compute, where, bytes{}, count);
  }

  /// Tells the observer, and returns whether the work goes on.
  [[nodiscard]] bool notify(const progress& now) const {
    return notify_ == nullptr || notify_(observer_, now);
  }

  /// The machine that the call is to suit, or null.
  [[nodiscard]] const memwall::machine* machine() const noexcept { return steering_.machine; }

  /// What cache `index` holds, from 0 to 2, on that machine or else on this one. Where there are
  /// fewer caches, it is what the last holds. Without a machine this differs from host to host, so
  /// it may decide the speed and the ledger's counts, but never a result.
  [[nodiscard]] MEMWALL_DECL bytes cache_size(std::size_t index) const;

  /// The modelled cost of a `traffic` on `machine()`, which must not be null. This and `score` need
  /// cost_model.hpp.
  template <std::same_as<traffic> Traffic>
  [[nodiscard]] cost price(const Traffic& moved) const {
    return steering_.price != nullptr ? steering_.price(steering_.model, *machine(), moved)
                                      : estimate(*machine(), moved);
  }

  /// The part of that cost which the call is to make least, in seconds or in joules.
  template <std::same_as<traffic> Traffic>
  [[nodiscard]] double score(const Traffic& moved) const {
    return detail::score_of(price(moved), steering_.aim);
  }

  /// For work within one block, on any thread: it has no threads, ledger or observer.
  [[nodiscard]] context alone() const noexcept {
    context inner{caller_, isa_};
    inner.steering_ = steering_;
    return inner;
  }

  /// The same, but for its observer, which must outlive it.
  template <class Observer>
  [[nodiscard]] context observed_by(Observer& watcher) const {
    context inner = *this;
    inner.use_observer(watcher);
    return inner;
  }

  [[nodiscard]] detail::simd::isa detail_isa() const noexcept { return isa_; }

 private:
  enum class event : std::uint8_t { read, write, compute };
  template <class Argument>
  using is_context = std::is_same<std::remove_cv_t<Argument>, context>;
  using task_ref = detail::function_ref<void(std::size_t)>;

  template <class Execution>
  void use_execution(Execution& execution) {
    const std::size_t offered = execution.concurrency();
    workers_ = offered > 1 ? offered : 1;
    execution_ = &execution;
    run_ = [](const void* erased, std::size_t count, task_ref task) {
      detail::restore<Execution>(erased).run(count,
                                             [task](std::size_t index) noexcept { task(index); });
    };
  }

  template <class Ledger>
  void use_ledger(Ledger& book) {
    if constexpr (detail::keeps_records<Ledger>) {
      ledger_ = &book;
      record_ = [](const void* erased, event kind, place where, bytes size, std::uint64_t count) {
        if (kind == event::read) {
          detail::restore<Ledger>(erased).read(where, size, count);
        } else if (kind == event::write) {
          detail::restore<Ledger>(erased).write(where, size, count);
        } else {
          detail::restore<Ledger>(erased).compute(where, count);
        }
      };
    }
  }

  template <class Observer>
  void use_observer(Observer& watcher) {
    observer_ = detail::erase_type(watcher);
    notify_ = [](const void* erased, const progress& now) {
      return detail::notify(detail::restore<Observer>(erased), now);
    };
  }

  template <class Machine>
  void use_machine(Machine& chip) {
    steering_.machine = &chip;
    steering_.cache_size = [](const void* erased, std::size_t index) {
      auto& given = detail::restore<Machine>(erased);
      const std::size_t last = given.main_memory() == 0 ? 0 : given.main_memory() - 1;
      return given.reach_of(index < last ? index : last);
    };
  }

  template <class Model>
  void use_cost_model(Model& model) {
    steering_.model = detail::erase_type(model);
    steering_.price = [](const void* erased, const memwall::machine& chip, const traffic& moved) {
      return detail::restore<Model>(erased)(chip, moved);
    };
  }

  void record(event kind, place where, bytes size, std::uint64_t count) const {
    if (has_ledger()) {
      record_(ledger_, kind, where, size, count);
    }
  }

  std::string_view caller_;
  detail::simd::isa isa_;
  std::size_t workers_ = 1;
  const void* execution_ = nullptr;
  void (*run_)(const void*, std::size_t, task_ref) =
      [](const void*, std::size_t count, task_ref task) { sequential::run(count, task); };
  const void* ledger_ = nullptr;
  void (*record_)(const void*, event, place, bytes, std::uint64_t) = nullptr;
  const void* observer_ = nullptr;
  bool (*notify_)(const void*, const progress&) = nullptr;
  struct {
    const memwall::machine* machine = nullptr;
    bytes (*cache_size)(const void*, std::size_t) = nullptr;
    const void* model = nullptr;
    cost (*price)(const void*, const memwall::machine&, const traffic&) = nullptr;
    objective aim = least_time;
  } steering_;
};

}  // namespace memwall

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/hardware/detail/context.ipp>
#endif
