#pragma once

#include <memwall/core/detail/hide_macros.inl>

#include <memwall/mpi/communicator.hpp>
#include <memwall/mpi/kmeans.hpp>
#include <memwall/mpi/link.hpp>
#include <memwall/mpi/network.hpp>
#include <memwall/mpi/sampling.hpp>
#include <memwall/mpi/vector_index.hpp>

#include <memwall/core/detail/restore_macros.inl>
