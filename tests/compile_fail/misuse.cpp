// Compiles as it stands. Each macro adds one family's mistakes. After each comes what its error
// must say, which misuse_test.cmake reads.

#include <memwall/hardware/machine.hpp>
#include <memwall/hardware/presets.hpp>
#include <span>
#include <vector>

using namespace memwall;

static_assert(make_machine(presets::sram(256_KiB), presets::hbm2).size() == 2);

#if defined(MISUSE_hardware)
constexpr auto a = make_machine(presets::hbm2, presets::sram(256_KiB));
// error: impossible_machine.*capacity must exceed
constexpr auto b = make_machine(level{.name = "mine", .capacity = 1_MiB});
// error: impossible_machine.*read.bandwidth must be finite
constexpr auto c = make_machine(std::span<const level>{});
// error: impossible_machine.*1 to 8 levels

#elif defined(MISUSE_wht)
#include <memwall/hardware/traffic.hpp>
#include <memwall/wht.hpp>
void a(std::span<const float> signal) { wht::transform(signal); }
// error: writable_signals
void b(std::span<float> signal, traffic& one, traffic& two) { wht::transform(signal, one, two); }
// error: at most one optional argument of each kind

#elif defined(MISUSE_kmeans)
#include <memwall/kmeans.hpp>
void a(matrix_view<const int> points) { kmeans::fit(points, {}); }
// error: point_matrix
struct seeder_without_seed {};
void b(matrix_view<const float> points) { kmeans::fit(points, {}, seeder_without_seed{}); }
// error: fit_argument
struct ignored_seeder : kmeans::plus_plus {};
// error: final
auto dangling = kmeans::model{}.matrix();
// error: deleted

#elif defined(MISUSE_pebbling)
#include <memory>
#include <memwall/pebbling.hpp>
void a(const pebbling::schedule& actions, double state) {
  pebbling::run(actions, state, [](double, pebbling::forward_step) {}, [](double&, auto) {});
}
// error: step_callback
struct named {
  std::vector<int> values;
};
void b(const named& state) { static_cast<void>(pebbling::in_files{"."}.open(state)); }
// error: needs a state_codec
struct handle {
  std::unique_ptr<int> owned;
};
void c(const pebbling::schedule& actions, handle& state) {
  pebbling::run(actions, state, [](handle&, pebbling::forward_step) {}, [](handle&, auto) {});
}
// error: cannot be copied, so each tier needs a store with a codec
void d(handle& state) { pebbling::measure_store(state, pebbling::encoded_in_ram{}, 1); }
// error: encoded_in_ram needs a state_codec
void e(handle& state) {
  pebbling::measure_step(state, [](handle&, pebbling::forward_step) {});
}
// error: measure_step needs a store
auto dangling(pebbling::kept_values kept) { return std::move(kept)[0]; }
// error: deleted

#elif defined(MISUSE_nn)
#include <memwall/nn.hpp>
void a(nn::network& net, const std::vector<std::vector<int>>& labels) { net.train(labels, labels); }
// error: feature_rows
struct incomplete {};
const nn::any_optimiser b{incomplete{}};
// error: (satisfy '|satisfaction of [^ ]+)optimiser
const hashing::any_hasher c{incomplete{}};
// error: (satisfy '|satisfaction of [^ ]+)hasher

#elif defined(MISUSE_batching)
#include <memwall/batching.hpp>
#include <memwall/sampling.hpp>
void a(sampling::byte_entropy& entropy) { entropy.add(1.5F); }
// error: alphabet_for
void b(batching::batcher<>& batcher) { static_cast<void>(batcher.batches(7)); }
// error: item_stream
#endif
