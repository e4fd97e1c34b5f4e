// Completion tokens that Asio 1.22 still calls experimental.
#pragma once

#include <asio/version.hpp>

#if ASIO_VERSION >= 102300
#include <asio/as_tuple.hpp>
#include <asio/deferred.hpp>
using asio::as_tuple;
using asio::deferred;
#else
#include <asio/experimental/as_tuple.hpp>
#include <asio/experimental/deferred.hpp>
using asio::experimental::as_tuple;
using asio::experimental::deferred;
#endif
