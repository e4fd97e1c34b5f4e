// The library and the application each compile Asio, and share its objects.
#pragma once

#if !defined(__cpp_rtti) && !defined(ASIO_NO_TYPEID)
#error "-fno-rtti needs ASIO_NO_TYPEID in weft too: build it with -Dcpp_args=-DASIO_NO_TYPEID"
#endif

// These conclude some of the settings from others.
#include <asio/buffer.hpp>
#include <asio/io_context.hpp>
#include <asio/version.hpp>

#include <weft/detail/settings.hpp>

WEFT_EACH_ASIO_SETTING(WEFT_CHECK_SETTING)
