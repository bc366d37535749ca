#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <memwall/core.hpp>
#include <memwall/hardware/presets.hpp>
#include <string>
#include <system_error>
#include <vector>

#include "probe_parts/measure.hpp"

namespace probe_parts {
namespace {

/// It has no name, so nothing is left behind however the program ends.
class nameless_file {
 public:
  explicit nameless_file(const std::filesystem::path& folder)
      : folder_{folder.string()}, file_{open(folder.c_str(), O_TMPFILE | O_RDWR, 0600)} {
    if (std::string name = folder_ + "/memwall-XXXXXX"; file_ < 0) {  // As on NFS.
      file_ = mkstemp(name.data());
      require(file_ >= 0 && unlink(name.c_str()) == 0);
    }
  }
  nameless_file(const nameless_file&) = delete;
  nameless_file& operator=(const nameless_file&) = delete;
  ~nameless_file() { close(file_); }

  /// Returns once the device has it.
  void write(const void* data, std::size_t size, std::size_t at) const {
    errno = ENOSPC;  // For a short write, which sets none.
    require(pwrite(file_, data, size, static_cast<off_t>(at)) == static_cast<ssize_t>(size));
    require(fdatasync(file_) == 0);
  }
  void read(void* data, std::size_t size, std::size_t at) const {
    errno = ENODATA;
    require(pread(file_, data, size, static_cast<off_t>(at)) == static_cast<ssize_t>(size));
  }
  void advise(int advice) const {
    errno = posix_fadvise(file_, 0, 0, advice);
    require(errno == 0);
  }

 private:
  void require(bool holds) const {
    if (!holds) {
      throw std::system_error{errno, std::generic_category(), "a file in " + folder_};
    }
  }

  std::string folder_;
  int file_;
};

}  // namespace

memwall::level measure_disk(const std::filesystem::path& folder, const memwall::level& memory,
                            const limits& allowed) {
  memwall::level disk = memwall::presets::nvme;
  disk.name = "disk";
  const std::uint64_t room = space(folder).available;
  disk.capacity = memwall::bytes{room};
  const nameless_file file{folder};
  memwall::random_engine engine{1};
  std::vector<std::uint64_t> data(std::size_t{1} << 20);
  std::ranges::generate(data, std::ref(engine));  // So that a file system cannot compress it.
  const std::size_t piece = data.size() * sizeof(std::uint64_t);
  const auto rate = [](std::size_t size, memwall::seconds time) {
    return memwall::bytes_per_second{static_cast<double>(size) / time.count()};
  };
  // Sets the bandwidth. Returns the bytes moved before the time or `most` ran out.
  const auto stream = [&](std::size_t most, memwall::access_cost& cost, const auto& transfer) {
    std::size_t size = 0;
    memwall::seconds time;
    for (; size == 0 || (size < most && time < allowed.each * 4); size += piece) {
      time += time_of([&] { transfer(size); });
    }
    cost.bandwidth = rate(size, time);
    return size;
  };
  // A folder may be in RAM, where the file counts against a container's limit.
  const std::size_t most =
      std::min({allowed.most.count() / 4, memory.capacity.count() / 4, room / 2});
  const std::size_t size =
      stream(most, disk.write, [&](std::size_t at) { file.write(data.data(), piece, at); });
  file.advise(POSIX_FADV_DONTNEED);
  stream(size, disk.read, [&](std::size_t at) { file.read(data.data(), piece, at); });

  const std::size_t block = disk.block_size.count();
  const auto any_block = [&] { return block * memwall::uniform_below(engine, size / block); };
  file.advise(POSIX_FADV_RANDOM);
  file.advise(POSIX_FADV_DONTNEED);
  std::vector<memwall::seconds> reads;  // Few enough that nearly all are of new blocks.
  for (memwall::seconds time; reads.size() < 200 && time < allowed.each * 2; time += reads.back()) {
    reads.push_back(time_of([&] { file.read(data.data(), block, any_block()); }));
  }
  std::ranges::sort(reads);
  disk.read.latency = reads[reads.size() / 2];
  disk.write.latency =
      usual_time(allowed.each, [&] { file.write(data.data(), block, any_block()); });
  return disk;
}

}  // namespace probe_parts
