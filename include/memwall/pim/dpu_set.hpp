#pragma once

#include <cstddef>
#include <memwall/hardware/context.hpp>
#include <memwall/pim/device.hpp>
#include <memwall/pim/handles.hpp>
#include <memwall/pim/tasklet.hpp>
#include <memwall/pim/usage.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::pim {
namespace detail {

inline constexpr std::size_t most_dpus = std::size_t{1} << 20;

/// Throws unless `dpus` of this device can each run `tasklets`.
MEMWALL_DECL void check_system(const device& traits, std::size_t dpus, std::size_t tasklets);

}  // namespace detail

struct options {
  pim::device device = v1a;
  std::size_t dpus = 1;       ///< From 1 to 2^20.
  std::size_t tasklets = 16;  ///< On each DPU.
  bytes stack_size = 256_B;   ///< The WRAM that each tasklet's stack takes.
};

/// Simulated DPUs, as the host program sees them. Memory starts as zeros, and keeps its contents
/// from one launch to the next.
class dpu_set {
  using space = detail::address_space;

 public:
  MEMWALL_DECL explicit dpu_set(const options& settings);

  [[nodiscard]] std::size_t size() const noexcept { return settings_.dpus; }
  [[nodiscard]] std::size_t tasklets() const noexcept { return settings_.tasklets; }
  [[nodiscard]] const device& traits() const noexcept { return settings_.device; }
  [[nodiscard]] bytes wram_left() const noexcept { return traits().wram_size - bytes{wram_used_}; }
  [[nodiscard]] bytes mram_left() const noexcept { return traits().mram_size - bytes{mram_used_}; }

  /// The cost of every transfer and launch so far.
  [[nodiscard]] const usage& spent() const noexcept { return spent_; }

  /// Gives `spent()`, and starts it again from nothing: for timing a program's phases.
  usage take_spent() noexcept { return std::exchange(spent_, {}); }

  /// `count` elements on every DPU, aligned for DMA.
  template <storable T>
  wram_span<T> allocate_wram(std::size_t count) {
    return {allocate(space::wram, count, sizeof(T)), count};
  }
  template <storable T>
  mram_span<T> allocate_mram(std::size_t count) {
    return {allocate(space::mram, count, sizeof(T)), count};
  }
  template <storable T>
  mailbox<T> make_mailbox() {
    return {allocate_wram<T>(1)};
  }
  mutex make_mutex() { return static_cast<mutex>(mutexes_++); }

  /// Opens each time that `participants` tasklets have reached it: by default, all of them.
  barrier make_barrier() { return make_barrier(tasklets()); }
  MEMWALL_DECL barrier make_barrier(std::size_t participants);

  /// Copies `values` to the start of `into` on every DPU.
  template <class T, space Space>
  void broadcast(detail::device_span<T, Space> into, detail::same<std::span<const T>> values) {
    for (std::size_t dpu = 0; dpu < size(); ++dpu) {
      put(dpu, into, values);
    }
    charge(traits().broadcast, size(), values.size_bytes());
  }

  /// Fills `into` on each DPU in turn with the next of `values`, and with zeros once they run out.
  template <class T, space Space>
  void scatter(detail::device_span<T, Space> into, detail::same<std::span<const T>> values) {
    if (values.size() > into.size() * size()) {
      detail::fail("pim: scatter has ", values.size(), " values; ", size(), " DPUs with a span of ",
                   into.size(), " hold at most ", into.size() * size());
    }
    for (std::size_t dpu = 0; dpu < size(); ++dpu) {
      const auto part = values.size() > into.size() ? values.first(into.size()) : values;
      store(dpu, Space, into.address(), into.size_bytes(), std::as_bytes(part));
      values = values.subspan(part.size());
    }
    charge(traits().scatter, size(), into.size_bytes());
  }

  /// `from` of each DPU, one after another.
  template <class T, space Space>
  std::vector<T> gather(detail::device_span<T, Space> from) {
    std::vector<T> values(from.size() * size());
    for (std::size_t dpu = 0; dpu < size(); ++dpu) {
      load(dpu, Space, from.address(), from.size_bytes(), values.data() + (dpu * from.size()));
    }
    charge(traits().gather, size(), from.size_bytes());
    return values;
  }

  /// Transfers with one DPU, which are much slower for each byte than those with all.
  template <class T, space Space>
  void copy_to(std::size_t dpu, detail::device_span<T, Space> into,
               detail::same<std::span<const T>> values) {
    put(dpu, into, values);
    charge(traits().scatter, 1, values.size_bytes());
  }
  template <class T, space Space>
  std::vector<T> copy_from(std::size_t dpu, detail::device_span<T, Space> from) {
    std::vector<T> values(from.size());
    load(dpu, Space, from.address(), from.size_bytes(), values.data());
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
    return run_kernel(body, context{"pim", optional...});
  }

 private:
  friend detail::scheduler;

  template <class T, space Space>
  void put(std::size_t dpu, detail::device_span<T, Space> into, std::span<const T> values) {
    if (values.size() > into.size()) {
      detail::fail("pim: a transfer has ", values.size(), " values; its ", name_of(Space),
                   " span holds at most ", into.size());
    }
    store(dpu, Space, into.address(), values.size_bytes(), std::as_bytes(values));
  }

  MEMWALL_DECL std::size_t allocate(space where, std::size_t count, std::size_t element_size);
  MEMWALL_DECL std::byte* memory_at(std::size_t dpu, space where, std::size_t address,
                                    std::size_t length);
  MEMWALL_DECL void store(std::size_t dpu, space where, std::size_t address, std::size_t length,
                          std::span<const std::byte> values);
  MEMWALL_DECL void load(std::size_t dpu, space where, std::size_t address, std::size_t length,
                         void* values);
  MEMWALL_DECL void charge(const host_link& link, std::size_t dpus, std::size_t size_each);
  MEMWALL_DECL usage add_to_spent(usage cost);
  MEMWALL_DECL usage run_kernel(memwall::detail::function_ref<program(tasklet&)> body,
                                const context& run);

  options settings_;
  std::size_t wram_used_ = 0;  // Bytes, which are the same on every DPU.
  std::size_t mram_used_ = 0;
  std::size_t mutexes_ = 0;
  std::vector<std::size_t> barrier_sizes_;
  std::vector<std::vector<std::byte>> memories_;  // Each DPU's WRAM, and then its MRAM.
  usage spent_;
};

}  // namespace memwall::pim

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/pim/detail/dpu_set.ipp>
#include <memwall/pim/detail/scheduler.ipp>
#endif
