#include <filesystem>
#include <fstream>
#include <memwall/core/detail/system/resources.hpp>
#include <string>

#include "support/catch.hpp"

using memwall::detail::memory_limit_under;
using memwall::detail::processor_limit;
using memwall::detail::processor_quota;

namespace {

/// The kernel's files, for a machine of 8 GiB.
struct mock_system {
  std::string root = "resources_test_scratch";

  mock_system() {
    std::filesystem::remove_all(root);
    put("/proc/meminfo", "MemTotal:        8388608 kB\nMemFree: 1 kB");
  }

  void put(const std::string& name, const std::string& text) const {
    const std::filesystem::path file = root + name;
    create_directories(file.parent_path());
    std::ofstream{file} << text << '\n';
  }
};

}  // namespace

TEST_CASE_METHOD(mock_system, "the lowest limit of a group and those above it holds") {
  put("/proc/self/cgroup", "0::/pods/one");
  put("/sys/fs/cgroup/pods/one/memory.max", "max");
  put("/sys/fs/cgroup/pods/one/cpu.max", "max 100000");
  put("/sys/fs/cgroup/pods/other/memory.max", "5");
  CHECK(memory_limit_under(root) == 8ULL << 30);
  CHECK(processor_quota(root) == memwall::detail::no_limit);

  put("/sys/fs/cgroup/pods/memory.max", "2000000");
  put("/sys/fs/cgroup/pods/cpu.max", "250000 100000");
  CHECK((memory_limit_under(root) == 2'000'000 && processor_quota(root) == 3));

  put("/sys/fs/cgroup/pods/one/memory.max", "1000000");
  put("/sys/fs/cgroup/pods/one/cpu.max", "20000 100000");
  CHECK((memory_limit_under(root) == 1'000'000 && processor_limit(root) == 1));
}

TEST_CASE_METHOD(mock_system, "a container of version 1 sees its own group at the top") {
  put("/proc/self/cgroup", "5:cpuset:/x\n4:memory:/docker/a1\n3:cpu,cpuacct:/docker/a1\n0::/");
  put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
  put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
  put("/sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000");
  CHECK(memory_limit_under(root) == 8ULL << 30);
  CHECK(processor_quota(root) == memwall::detail::no_limit);

  put("/sys/fs/cgroup/memory/memory.limit_in_bytes", "536870912");
  put("/sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000");
  CHECK((memory_limit_under(root) == 512U << 20 && processor_quota(root) == 2));
}
