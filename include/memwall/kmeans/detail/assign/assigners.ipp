#pragma once

#include <memwall/kmeans/assignment.hpp>
#include <memwall/kmeans/detail/assign/elkan.hpp>
#include <memwall/kmeans/detail/assign/hamerly.hpp>

namespace memwall::kmeans {
namespace detail {

/// An assigner that keeps bounds, unless there is no second pass to use them in.
template <class Assigner, class Setting>
assigner_pointer start_with_bounds(const assignment_task& task, const char* name, Setting setting) {
  if (task.sums == nullptr) {
    return start_lloyd(task);
  }
  const std::size_t each = Assigner::bytes_for_each_point(setting);
  if (task.spare_bytes / task.points.rows < each) {
    fail(task.work.run.caller(), ": the bounds of ", name, " take ",
         static_cast<double>(each) * static_cast<double>(task.points.rows),
         " bytes, and memory_budget leaves ", task.spare_bytes,
         "; raise it, or leave the choice of assigner to the default");
  }
  return assigner_pointer{new Assigner{task, setting}};
}

/// Takes its labels from a user's policy, or from the DPUs.
class external_assigner final : public assigner_base {
 public:
  external_assigner(const assignment_task& task, assign_function assign)
      : task_{task}, assign_{assign}, given_(task.points.rows) {}

  void assign(const double_matrix& centroids, std::span<const double> shifts,
              std::span<std::uint32_t> labels) override {
    const buffer<double> moves(shifts.size());
    std::transform(shifts.data(), shifts.data() + shifts.size(), moves.begin(),
                   [](double square) { return std::sqrt(square); });
    assign_(centroids.view(), {given_.data(), given_.size()}, {moves.data(), moves.size()},
            task_.work.run);
    const std::uint32_t* const greatest = std::max_element(given_.data(), given_.end());
    if (*greatest >= centroids.rows()) {
      fail(task_.work.run.caller(), ": the assigner gave row ", greatest - given_.begin(),
           " the label ", *greatest, "; it must be below ", centroids.rows());
    }
    task_.relabel(labels, task_.points.block_rows(), [&](block part) {
      std::copy_n(&given_[part.first], part.size, &labels[part.first]);
    });
  }

 private:
  assignment_task task_;
  assign_function assign_;
  buffer<std::uint32_t> given_;
};

MEMWALL_DECL assigner_pointer start_external(const assignment_task& task, assign_function assign) {
  return assigner_pointer{new external_assigner{task, assign}};
}

}  // namespace detail

MEMWALL_DECL detail::assigner_pointer lloyd::detail_start(const detail::assignment_task& task) {
  return start_lloyd(task);
}

MEMWALL_DECL detail::assigner_pointer hamerly::detail_start(const detail::assignment_task& task) {
  return detail::start_with_bounds<detail::hamerly_assigner>(task, "hamerly", false);
}

MEMWALL_DECL detail::assigner_pointer border::detail_start(const detail::assignment_task& task) {
  return detail::start_with_bounds<detail::hamerly_assigner>(task, "border", true);
}

MEMWALL_DECL detail::assigner_pointer elkan::detail_start(const detail::assignment_task& task) {
  return detail::start_with_bounds<detail::elkan_assigner>(task, "elkan", task.clusters);
}

MEMWALL_DECL detail::assigner_pointer yinyang::detail_start(
    const detail::assignment_task& task) const {
  const std::size_t wanted = groups == 0 ? detail::divide_up(task.clusters, 10) : groups;
  return detail::start_with_bounds<detail::elkan_assigner>(task, "yinyang",
                                                           std::min(wanted, task.clusters));
}

MEMWALL_DECL detail::assigner_pointer automatic::detail_start(
    const detail::assignment_task& task) const {
  using namespace detail;
  const machine* const chip = task.work.run.machine();
  const double usual = chip == nullptr || operations_per_byte_ > 0 ? 16 : ratio_of(*chip);
  const double ratio = operations_per_byte_ > 0 ? operations_per_byte_ : usual;
  const std::size_t room = task.spare_bytes / task.points.rows;
  const bool has_room = room >= hamerly_assigner::bytes_for_each_point(true);
  if (task.is_narrow()) {
    return has_room && task.clusters >= 64 ? border::detail_start(task) : start_lloyd(task);
  }
  // Reading a bound, of 2 bytes, may take half as long as its group's distances, each of which is
  // worth `cols` float operations. Keeping the codes comes first, if it leaves a fair share.
  const double members = std::ceil(4 * ratio / static_cast<double>(task.points.cols));
  const auto wanted = static_cast<std::size_t>(static_cast<double>(task.clusters) / members);
  const std::size_t codes = quantised_points::bytes_for_all(task.points) / task.points.rows;
  const std::size_t groups =
      std::min(wanted, elkan_assigner::groups_within(std::max(left_of(room, codes), room / 4)));
  if (groups > 1) {
    return yinyang{groups}.detail_start(task);
  }
  return has_room ? border::detail_start(task) : start_lloyd(task);
}

}  // namespace memwall::kmeans
