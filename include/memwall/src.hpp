#pragma once

// Include this in one file of a program that defines MEMWALL_SEPARATE_COMPILATION everywhere.

#ifndef MEMWALL_SEPARATE_COMPILATION
#error "<memwall/src.hpp> needs MEMWALL_SEPARATE_COMPILATION, defined for every file of the program"
#endif

#include <memwall/core/detail/hide_macros.inl>

#include <memwall/core/detail/process.ipp>
#include <memwall/core/detail/system/thread_pool.ipp>
#include <memwall/hardware/detail/cache_simulator.ipp>
#include <memwall/hardware/detail/context.ipp>
#include <memwall/hardware/detail/detect_host.ipp>
#include <memwall/hardware/detail/dram/cost.ipp>
#include <memwall/hardware/detail/dram/simulator.ipp>
#include <memwall/io/detail/read_sparse.ipp>
#include <memwall/io/detail/read_table.ipp>
#include <memwall/io/detail/trace_reader.ipp>

#include <memwall/core/detail/restore_macros.inl>
