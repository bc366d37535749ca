#pragma once

// The processors and memory that this process may use. A container sets them through Linux's
// control groups, of version 1 or 2, and any group above the process's own may set a lower limit.

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <memwall/core/detail/numeric.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace memwall::detail {

inline constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();

/// The start of one of the kernel's files, or nothing if it has no such file.
[[gnu::cold]] inline std::string kernel_text([[maybe_unused]] const std::string& path) {
  std::array<char, 4096> text{};
  std::size_t size = 0;
#ifdef __linux__
  if (std::FILE* const file = std::fopen(path.c_str(), "re"); file != nullptr) {
    size = std::fread(text.data(), 1, text.size(), file);
    static_cast<void>(std::fclose(file));
  }
#endif
  return {text.data(), size};
}

/// The number that follows the first `key` and any spaces. "max", -1 and nothing are `no_limit`.
[[gnu::cold]] inline std::uint64_t limit_in(std::string_view text, std::string_view key = "") {
  const std::size_t at = text.find(key);
  text.remove_prefix(at == std::string_view::npos ? text.size() : at + key.size());
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  std::uint64_t limit = no_limit;
  std::from_chars(text.data(), text.data() + text.size(), limit);
  return limit;
}

/// The least `limit_of(folder)` among the process's groups for `controller`, and all above them.
/// A container may see only the top folder, which is then its own.
[[gnu::cold]] inline std::uint64_t least_group_limit(
    const std::string& root, const std::string& controller,
    std::uint64_t (*limit_of)(const std::string&)) {
  std::uint64_t least = no_limit;
  const std::string groups = kernel_text(root + "/proc/self/cgroup");
  for (std::size_t at = 0, end = groups.find('\n'); end != std::string::npos;
       at = end + 1, end = groups.find('\n', at)) {
    const std::size_t names_at = groups.find(':', at) + 1;  // A line is ID:CONTROLLERS:PATH.
    const std::size_t path_at = groups.find(':', names_at) + 1;
    const std::string names = ',' + groups.substr(names_at, path_at - 1 - names_at) + ',';
    const bool is_version_2 = names.size() == 2;
    if (is_version_2 || names.find(',' + controller + ',') != std::string::npos) {
      const std::string top = root + "/sys/fs/cgroup/" + (is_version_2 ? "" : controller);
      const std::string path = groups.substr(path_at, end - path_at) + '/';
      for (std::size_t cut = path.find('/'); cut != std::string::npos;
           cut = path.find('/', cut + 1)) {
        least = std::min(least, limit_of(top + path.substr(0, cut + 1)));
      }
    }
  }
  return least;
}

/// In bytes: the machine's memory, or its container's if that is less. `root` stands for "/".
[[gnu::cold]] inline std::uint64_t memory_limit_under(const std::string& root) {
  const std::uint64_t kibibytes = limit_in(kernel_text(root + "/proc/meminfo"), "MemTotal:");
  return std::min(kibibytes == no_limit ? no_limit : kibibytes * 1024,
                  least_group_limit(root, "memory", [](const std::string& folder) {
                    return std::min(limit_in(kernel_text(folder + "memory.max")),
                                    limit_in(kernel_text(folder + "memory.limit_in_bytes")));
                  }));
}

/// A container's quota of processor time, in processors and rounded up.
inline std::uint64_t processor_quota(const std::string& root = "") {
  return least_group_limit(root, "cpu", [](const std::string& folder) {
    const std::string both = kernel_text(folder + "cpu.max");
    const std::uint64_t quota =
        std::min(limit_in(both), limit_in(kernel_text(folder + "cpu.cfs_quota_us")));
    const std::uint64_t period =
        std::min(limit_in(both, " "), limit_in(kernel_text(folder + "cpu.cfs_period_us")));
    return quota == no_limit || period == 0 ? no_limit : divide_up(quota, period);
  });
}

#ifdef CPU_COUNT
// They are null unless the program has OpenMP.
[[gnu::weak]] int openmp_places() noexcept asm("omp_get_num_places");
[[gnu::weak]] int openmp_place_size(int place) noexcept asm("omp_get_place_num_procs");
[[gnu::weak]] void openmp_place(int place, int* ids) noexcept asm("omp_get_place_proc_ids");

/// Those that the calling thread may run on. Under OMP_PROC_BIND, OpenMP has pinned it to one of
/// its places, so all of those count. None if the system has too many to tell.
inline cpu_set_t allowed_processors() {
  cpu_set_t allowed{};
  if (::sched_getaffinity(0, sizeof allowed, &allowed) == 0 && openmp_places != nullptr) {
    for (int place = 0; place < openmp_places(); ++place) {
      std::vector<int> ids(static_cast<std::size_t>(openmp_place_size(place)));
      openmp_place(place, ids.data());
      for (const int id : ids) {
        CPU_SET(static_cast<std::size_t>(id), &allowed);
      }
    }
  }
  return allowed;
}
#endif

/// The count of those, or a container's quota if that is less.
inline std::size_t processor_limit(const std::string& root = "") {
#ifdef _WIN32
  long count = ::pthread_num_processors_np();
#else
  long count = ::sysconf(_SC_NPROCESSORS_ONLN);
#endif
#ifdef CPU_COUNT
  if (const cpu_set_t allowed = allowed_processors(); CPU_COUNT(&allowed) > 0) {
    count = CPU_COUNT(&allowed);
  }
#endif
  return std::max<std::size_t>(
      std::min(static_cast<std::uint64_t>(std::max(count, 1L)), processor_quota(root)), 1);
}

}  // namespace memwall::detail
