#pragma once

#include <memwall/core/detail/hide_macros.inl>

#include <memwall/batching/batch.hpp>
#include <memwall/batching/batcher.hpp>
#include <memwall/batching/entropy_size.hpp>
#include <memwall/batching/estimator.hpp>
#include <memwall/batching/projections.hpp>
#include <memwall/batching/samplers.hpp>
#include <memwall/batching/size_policies.hpp>
#include <memwall/batching/surprisal.hpp>

#include <memwall/core/detail/restore_macros.inl>
