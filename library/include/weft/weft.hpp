// All of weft's public interface.
#pragma once

#include <asio/error.hpp>

#include <weft/arrival.hpp>
#include <weft/batch.hpp>
#include <weft/call_error.hpp>
#include <weft/call_server.hpp>
#include <weft/caller.hpp>
#include <weft/counters.hpp>
#include <weft/custom_operation.hpp>
#include <weft/engine.hpp>
#include <weft/error.hpp>
#include <weft/info.hpp>
#include <weft/job.hpp>
#include <weft/listener.hpp>
#include <weft/match.hpp>
#include <weft/message.hpp>
#include <weft/method.hpp>
#include <weft/options.hpp>
#include <weft/pack_buffer.hpp>
#include <weft/packed.hpp>
#include <weft/peer.hpp>
#include <weft/receiver.hpp>
#include <weft/region.hpp>
#include <weft/remote_handle.hpp>
#include <weft/timeout.hpp>
