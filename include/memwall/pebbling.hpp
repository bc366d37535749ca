#pragma once

#include <memwall/core/detail/hide_macros.inl>

#include <memwall/pebbling/action.hpp>
#include <memwall/pebbling/codec.hpp>
#include <memwall/pebbling/graph_value.hpp>
#include <memwall/pebbling/measure.hpp>
#include <memwall/pebbling/on_machine.hpp>
#include <memwall/pebbling/plan.hpp>
#include <memwall/pebbling/plan_chain.hpp>
#include <memwall/pebbling/plan_game.hpp>
#include <memwall/pebbling/problems.hpp>
#include <memwall/pebbling/run.hpp>
#include <memwall/pebbling/run_graph.hpp>
#include <memwall/pebbling/schedule.hpp>
#include <memwall/pebbling/store.hpp>
#include <memwall/pebbling/verify.hpp>

#include <memwall/core/detail/restore_macros.inl>
