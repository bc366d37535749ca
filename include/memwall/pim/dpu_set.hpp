#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/core/execution.hpp>
#include <memwall/hardware/detail/parallel_blocks.hpp>
#include <memwall/hardware/run_argument.hpp>
#include <memwall/pim/detail/device_rules.hpp>
#include <memwall/pim/detail/memory_bank.hpp>
#include <memwall/pim/detail/scheduler.hpp>
#include <memwall/pim/detail/transfer_time.hpp>
#include <memwall/pim/device.hpp>
#include <memwall/pim/handles.hpp>
#include <memwall/pim/usage.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::pim {

struct options {
  pim::device device = v1a;
  std::size_t dpus = 1;       ///< From 1 to 2^20.
  std::size_t tasklets = 16;  ///< On each DPU.
  bytes stack_size = 256_B;   ///< The WRAM that each tasklet's stack takes.
};

/// Simulated DPUs, as the host program sees them. Memory starts as zeros, and keeps its contents
/// from one launch to the next.
class dpu_set {
 public:
  explicit dpu_set(const options& settings)
      : settings_{checked(settings)},
        declared_{.wram{settings.device.wram_size, settings.device.dma.alignment},
                  .mram{settings.device.mram_size, settings.device.dma.alignment}},
        memories_(settings.dpus) {
    declared_.wram.take(settings.stack_size.count(), settings.tasklets);
  }

  [[nodiscard]] std::size_t size() const noexcept { return settings_.dpus; }
  [[nodiscard]] std::size_t tasklets() const noexcept { return settings_.tasklets; }
  [[nodiscard]] const device& traits() const noexcept { return settings_.device; }
  [[nodiscard]] bytes wram_left() const noexcept { return bytes{declared_.wram.left()}; }
  [[nodiscard]] bytes mram_left() const noexcept { return bytes{declared_.mram.left()}; }

  /// The cost of every transfer and launch so far.
  [[nodiscard]] const usage& spent() const noexcept { return spent_; }

  /// Gives `spent()`, and starts it again from nothing: for timing a program's phases.
  usage take_spent() noexcept { return std::exchange(spent_, {}); }

  /// `count` elements on every DPU, aligned for DMA.
  template <storable T>
  wram_span<T> allocate_wram(std::size_t count) {
    return {declared_.wram.take(count, sizeof(T)), count};
  }
  template <storable T>
  mram_span<T> allocate_mram(std::size_t count) {
    return {declared_.mram.take(count, sizeof(T)), count};
  }
  template <storable T>
  mailbox<T> make_mailbox() {
    return {allocate_wram<T>(1)};
  }
  mutex make_mutex() { return static_cast<mutex>(declared_.mutexes++); }

  /// Opens each time that `participants` tasklets have reached it: by default, all of them.
  barrier make_barrier() { return make_barrier(tasklets()); }
  barrier make_barrier(std::size_t participants) {
    detail::require_within("pim: a barrier's participants", participants, 1, tasklets());
    declared_.barrier_sizes.push_back(participants);
    return static_cast<barrier>(declared_.barrier_sizes.size() - 1);
  }

  /// Copies `values` to the start of `into` on every DPU.
  template <class T, class Space>
  void broadcast(detail::device_span<T, Space> into, detail::same<std::span<const T>> values) {
    for (std::size_t dpu = 0; dpu < size(); ++dpu) {
      put(dpu, into, values);
    }
    charge(traits().broadcast, size(), values.size_bytes());
  }

  /// Fills `into` on each DPU in turn with the next of `values`, and with zeros once they run out.
  template <class T, class Space>
  void scatter(detail::device_span<T, Space> into, detail::same<std::span<const T>> values) {
    if (values.size() > into.size() * size()) {
      detail::fail("pim: scatter has ", values.size(), " values; ", size(), " DPUs with a span of ",
                   into.size(), " hold at most ", into.size() * size());
    }
    for (std::size_t dpu = 0; dpu < size(); ++dpu) {
      const auto part = values.first(std::min(into.size(), values.size()));
      std::ranges::fill(contents(dpu, into).subspan(part.size_bytes()), std::byte{});
      put(dpu, into, part);
      values = values.subspan(part.size());
    }
    charge(traits().scatter, size(), into.size_bytes());
  }

  /// `from` of each DPU, one after another.
  template <class T, class Space>
  std::vector<T> gather(detail::device_span<T, Space> from) {
    std::vector<T> values(from.size() * size());
    for (std::size_t dpu = 0; dpu < size(); ++dpu) {
      get(dpu, from, std::span{values}.subspan(dpu * from.size(), from.size()));
    }
    charge(traits().gather, size(), from.size_bytes());
    return values;
  }

  /// Transfers with one DPU, which are much slower for each byte than those with all.
  template <class T, class Space>
  void copy_to(std::size_t dpu, detail::device_span<T, Space> into,
               detail::same<std::span<const T>> values) {
    put(dpu, into, values);
    charge(traits().scatter, 1, values.size_bytes());
  }
  template <class T, class Space>
  std::vector<T> copy_from(std::size_t dpu, detail::device_span<T, Space> from) {
    std::vector<T> values(from.size());
    get(dpu, from, std::span{values});
    charge(traits().gather, 1, from.size_bytes());
    return values;
  }

  /// Puts `value` in every DPU's mailbox. For a value each, scatter to `box.slot`.
  template <class T>
  void post(mailbox<T> box, const detail::same<T>& value) {
    broadcast(box.slot, std::span{&value, 1});
  }
  template <class T>
  std::vector<T> collect(mailbox<T> box) {
    return gather(box.slot);
  }

  /// Runs `body` on every tasklet of every DPU, and returns the cost of this launch alone. Optional
  /// arguments: an execution policy, to simulate DPUs side by side, and a ledger of the DMA and the
  /// instructions. What a tasklet throws ends the launch, and is thrown here.
  template <kernel Kernel, class... Optional>
    requires((execution_policy<Optional> || ledger<Optional>) && ...)
  usage launch(const Kernel& body, Optional&&... optional) {
    auto& execution = memwall::detail::execution_in(optional...);
    std::vector<detail::dpu_outcome> outcomes(size());
    memwall::detail::parallel_blocks(
        execution, memwall::detail::worker_count(execution), size(), 1,
        [&](memwall::detail::block dpu) {
          outcomes[dpu.first] =
              detail::scheduler{traits(), declared_, memories_[dpu.first], dpu.first, tasklets()}
                  .run(body);
        });
    usage cost{.launches = 1, .launch_time = traits().launch_latency};
    for (const auto& [cycles, work] : outcomes) {
      cost.cycles = std::max(cost.cycles, cycles);
      cost.work += work;
    }
    cost.kernel_time = seconds{static_cast<double>(cost.cycles) / traits().clock_hertz};
    auto& book = memwall::detail::ledger_in(optional...);
    const place where = memwall::detail::working_set_of(declared_.mram.used() * size());
    book.read(where, cost.work.dma_read, cost.work.dma_reads);
    book.write(where, cost.work.dma_written, cost.work.dma_writes);
    book.compute(where, cost.work.instructions);
    return add_to_spent(cost);
  }

 private:
  static const options& checked(const options& settings) {
    detail::check_system(settings.device, settings.dpus, settings.tasklets);
    return settings;  // NOLINT(bugprone-return-const-ref-from-parameter): copied at once
  }

  template <class T, class Space>
  std::span<std::byte> contents(std::size_t dpu, detail::device_span<T, Space> array) {
    detail::require_within("pim: dpu", dpu, 0, size() - 1);
    declared_[Space{}].check(array);
    return memories_[dpu][Space{}].at(array.address(), array.size_bytes());
  }

  template <class T, class Space>
  void put(std::size_t dpu, detail::device_span<T, Space> into, std::span<const T> values) {
    if (values.size() > into.size()) {
      detail::fail("pim: a transfer has ", values.size(), " values; its ", Space::name,
                   " span holds at most ", into.size());
    }
    std::ranges::copy(std::as_bytes(values), contents(dpu, into.first(values.size())).begin());
  }

  template <class T, class Space>
  void get(std::size_t dpu, detail::device_span<T, Space> from, std::span<T> values) {
    std::ranges::copy(contents(dpu, from), std::as_writable_bytes(values).begin());
  }

  void charge(const host_link& link, std::size_t dpus, std::size_t size_each) {
    const bytes padded{detail::round_up(size_each, traits().dma.alignment.count())};
    add_to_spent({.transfer_time = detail::transfer_time(traits(), link, dpus, padded)});
  }

  usage add_to_spent(usage cost) {
    cost.energy = traits().power * size() * cost.time();
    spent_ += cost;
    return cost;
  }

  options settings_;
  detail::declarations declared_;
  std::vector<detail::dpu_memories> memories_;
  usage spent_;
};

}  // namespace memwall::pim
