#include "pim_parts/experiments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "common/scatter_plot.hpp"

namespace pim_parts {
namespace {

namespace mw = memwall;
using json = nlohmann::ordered_json;
using mw::kmeans::on_pim;
using mw::kmeans::pim_kernel;

/// The source's DPUs, wherever it does not vary them.
constexpr std::size_t source_dpus = 16;
constexpr std::array kernels{"baseline", "tuned"};

struct shape {
  const char* name;
  workload job;
  std::size_t source_break_even;
};

// The blobs overlap, so that a fit takes more than two passes.
constexpr std::array shapes{shape{"many points", {1'000'000, 10, 5, 4}, 94},
                            shape{"many dimensions", {500'000, 34, 3, 4}, 610},
                            shape{"many centres", {100'000, 2, 10, 4}, 491}};

/// The baseline's kernel seconds as one field of the system varies. Every pass costs it the same.
json sweep(workload job, on_pim system, std::size_t on_pim::* field,
           const std::vector<std::size_t>& values) {
  job.max_iterations = 0;
  job.most_sampled = std::min<std::size_t>(job.most_sampled, 4096);
  const auto sample = generate_sample(job);
  json curve;
  for (const std::size_t value : values) {
    system.*field = value;
    curve.push_back({value, estimate(job, sample, system).kernel_time_per_pass().count()});
  }
  return curve;
}

json against_host(workload job, on_pim system) {
  const auto report = estimate(job, generate_sample(job), system);
  const auto& with_transfers = report.break_even_dpus_with_transfers;
  json found{{"kernel_seconds_per_iteration", report.kernel_time_per_pass().count()},
             {"measured_host_seconds_per_iteration", report.host_only_time_per_pass.count()},
             {"break_even_dpus", report.break_even_dpus},
             {"break_even_dpus_with_transfers", with_transfers ? json(*with_transfers) : json()}};
  job.max_iterations = 0;
  const auto few = generate(job, job.clusters);  // Only the launch and the transfers are wanted.
  for (system.dpus = source_dpus; system.dpus <= 8192; system.dpus *= 2) {
    const mw::pim::usage pass = estimate(job, few, system).passes;
    const mw::seconds time = (report.kernel_time_per_pass() * source_dpus / system.dpus) +
                             pass.launch_time + pass.transfer_time;
    found["speed_over_host"].push_back({system.dpus, report.host_only_time_per_pass / time});
  }
  return found;
}

void print_sweep(const json& found, const char* key, std::string_view heading) {
  fmt::print("{:>9}", heading);
  for (const json& one : found["shapes"]) {
    fmt::print("{:>18}", one["name"].get<std::string>());
  }
  for (std::size_t row = 0; row < found["shapes"][0][key].size(); ++row) {
    fmt::print("\n{:>9}", found["shapes"][0][key][row][0].get<std::size_t>());
    for (const json& one : found["shapes"]) {
      fmt::print("{:>18.2f}", 1e3 * one[key][row][1].get<double>());
    }
  }
  fmt::print("\n\n");
}

examples::curve curve_of(std::string name, const json& pairs) {
  examples::curve drawn{std::move(name)};
  for (const json& pair : pairs) {
    drawn.points.push_back({pair[0].get<double>(), pair[1].get<double>()});
  }
  return drawn;
}

std::string label_of(const json& one) {
  return fmt::format("{}: n = {}, d = {}, k = {}", one["name"].get<std::string>(),
                     one["points"].dump(), one["dimensions"].dump(), one["clusters"].dump());
}

}  // namespace

json run_experiments(const mw::pim::device& device, const std::string& device_name,
                     const workload& like) {
  std::vector<std::size_t> tasklet_counts;
  for (std::size_t count = 1; count <= device.max_tasklets; ++count) {
    tasklet_counts.push_back(count);
  }
  const on_pim baseline{.device = device, .dpus = source_dpus, .kernel = pim_kernel::baseline};
  const on_pim tuned{.device = device, .dpus = source_dpus, .kernel = pim_kernel::tuned};
  json found{{"device", device_name}};
  for (auto [name, job, source_break_even] : shapes) {
    job.seed = like.seed;
    job.most_sampled = like.most_sampled;
    job.max_iterations = like.max_iterations;
    found["shapes"].push_back(
        {{"name", name},
         {"points", job.points},
         {"dimensions", job.dimensions},
         {"clusters", job.clusters},
         {"seconds_by_tasklets", sweep(job, baseline, &on_pim::tasklets, tasklet_counts)},
         {"seconds_by_dpus", sweep(job, baseline, &on_pim::dpus, {1, 2, 4, 8, 16, 32, 64})},
         {"baseline", against_host(job, baseline)},
         {"tuned", against_host(job, tuned)},
         {"source_break_even_dpus", source_break_even}});
  }
  return found;
}

void print_experiments(const json& found) {
  fmt::print("The experiments of Bihel et al. (2017), on simulated DPUs ({})\n",
             found["device"].get<std::string>());
  for (const json& one : found["shapes"]) {
    fmt::print("  {}\n", label_of(one));
  }
  fmt::print("\n1. Simulated ms an iteration of the baseline kernel, on {} DPUs\n", source_dpus);
  print_sweep(found, "seconds_by_tasklets", "tasklets");
  fmt::print("2. The same, with 16 tasklets\n");
  print_sweep(found, "seconds_by_dpus", "DPUs");
  fmt::print("3. The DPUs that match one thread of this host (the source had a plain C loop)\n");
  constexpr std::string_view row = "{:<17}{:<10}{:>14}{:>13}{:>12}{:>16}{:>12}\n";
  fmt::print(row, "", "kernel", "simulated ms", "measured ms", "break-even", "with transfers",
             "the source");
  fmt::print(row, "", "", fmt::format("on {} DPUs", source_dpus), "on the host", "DPUs", "", "");
  for (const json& one : found["shapes"]) {
    for (const char* const kernel : kernels) {
      const json& against = one[kernel];
      const json& with_transfers = against["break_even_dpus_with_transfers"];
      const auto ms = [&](const char* key) {
        return fmt::format("{:.2f}", 1e3 * against[key].get<double>());
      };
      fmt::print(row, one["name"].get<std::string>(), kernel, ms("kernel_seconds_per_iteration"),
                 ms("measured_host_seconds_per_iteration"), against["break_even_dpus"].dump(),
                 with_transfers.is_null() ? "never" : with_transfers.dump(),
                 kernel == kernels[0] ? one["source_break_even_dpus"].dump() : "");
    }
  }
}

void draw_experiments(const json& found, const std::string& folder) {
  const auto device = found["device"].get<std::string>();
  examples::scatter_plot tasklets{
      .title = fmt::format("Baseline k-means on {} DPUs ({})", source_dpus, device),
      .x_label = "Tasklets",
      .y_label = "Simulated speed over one tasklet"};
  examples::scatter_plot dpus{
      .title = fmt::format("Baseline k-means with 16 tasklets ({})", device),
      .x_label = "DPUs",
      .y_label = "Simulated kernel seconds an iteration",
      .is_logarithmic = true};
  examples::scatter_plot break_even{
      .title = fmt::format("Simulated DPUs ({}) against one thread of this host", device),
      .x_label = "DPUs",
      .y_label = "Speed over the host, with launches and transfers",
      .is_logarithmic = true};
  for (const json& one : found["shapes"]) {
    tasklets.curves.push_back(curve_of(label_of(one), one["seconds_by_tasklets"]));
    for (examples::point& each : tasklets.curves.back().points) {
      each.y = one["seconds_by_tasklets"][0][1].get<double>() / each.y;
    }
    dpus.curves.push_back(curve_of(label_of(one), one["seconds_by_dpus"]));
  }
  for (const char* const kernel : kernels) {
    for (const json& one : found["shapes"]) {
      break_even.curves.push_back(
          curve_of(fmt::format("{}, {}", kernel, label_of(one)), one[kernel]["speed_over_host"]));
    }
  }
  break_even.curves.push_back({"break-even", {{10, 1}, {10'000, 1}}});
  save_svg(tasklets, folder + "/pim_tasklets.svg");
  save_svg(dpus, folder + "/pim_dpus.svg");
  save_svg(break_even, folder + "/pim_break_even.svg");
}

}  // namespace pim_parts
