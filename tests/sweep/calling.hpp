// The server's methods, and calls to them.
#pragma once

#include <cstdint>

#include "scene.hpp"

namespace weft::sweep {

enum class call_style : std::uint8_t { small, with_body, throwing, cancelled };

void open_service(scene& at);
void serve_client(scene& at, client& served);
/// Calls until the outcome is the one that the style asks for.
void make_call(scene& at, client& from, call_style style);

}  // namespace weft::sweep
