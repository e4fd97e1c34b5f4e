#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <weft/packable.hpp>

namespace weft {

/// The channel that calls use unless both sides name another.
inline constexpr std::size_t default_call_channel = 65535;

/// How many calls to one peer, on one channel, are sent and unanswered at a time. Others wait in
/// the calling process. A server holds this many for each peer, so it never has to stop reading.
inline constexpr std::size_t call_window = 256;

/// What a caller and a server agree on, declared once for both:
///
///     inline constexpr weft::method<std::string, std::optional<entry>> get{1};
///
/// The request may hold views, which stay valid for as long as its handler runs. The reply may be
/// `void`.
template <unpackable Request, class Reply>
  requires(std::is_void_v<Reply> || self_contained<Reply>)
struct method {
  std::uint32_t id = 0;
  pack_mode mode = pack_mode::described;  ///< Of the request and the reply.
};

}  // namespace weft
