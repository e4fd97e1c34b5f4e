// What weft can promise on a provider.
#pragma once

#include <string_view>

#include "library.hpp"
#include "links/link.hpp"

namespace weft::transport::fabric {

[[nodiscard]] link_traits traits_of(const fi_info& provider) noexcept;

/// The points of the contract that are known not to hold on the provider. Empty if there are none.
[[nodiscard]] std::string_view broken_promises(const fi_info& provider) noexcept;

/// These take bodies, because their remote writes are not safe: they check a key only as a write
/// begins, let any connection use it, and tell the receiver nothing of what came.
[[nodiscard]] bool is_tcp(std::string_view provider) noexcept;

[[nodiscard]] bool is_shared_memory(const fi_info& provider) noexcept;

}  // namespace weft::transport::fabric
