// Between what the strict provider offers and what the TCP provider beneath it does.
#pragma once

#include "links/fabric/library.hpp"

namespace weft::strict {

using transport::fabric::owned_info;

inline constexpr std::size_t inject_bytes = 64;
[[nodiscard]] std::size_t longest_message_bytes() noexcept;

/// libfabric's name for the provider beneath.
[[nodiscard]] const char* inner_name();

/// Null if `hints` ask for more than is offered, or do not accept every demand.
[[nodiscard]] owned_info offer_for(const fi_info& hints, const char* source_host);
/// `offered` as the provider beneath takes it.
[[nodiscard]] owned_info unwrapped(const fi_info& offered);

}  // namespace weft::strict
