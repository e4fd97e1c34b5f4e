// The types for which `pack_traits` gives a conversion or a name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include <weft/pack_traits.hpp>
#include <weft/serial/codec.hpp>

namespace weft::serial {

template <class T>
struct converting_codec {
  using traits = pack_traits<T>;
  using packed = std::remove_cvref_t<decltype(traits::to_packed(std::declval<const T&>()))>;

  using parts = type_list<packed>;
  static constexpr ability able = requires(packed from) {
    traits::from_packed(std::move(from));
  } ? ability::own : ability::pack;

  static constexpr std::size_t least_bytes(bool described) {
    return codec<packed>::least_bytes(described);
  }

  static std::byte* write(auto out, std::byte* at, const T& from) {
    return write_item(out, at, traits::to_packed(from));
  }

  template <class Source>
  static position read(Source in, position at, T& to) {
    if constexpr (Source::rehearsing) {
      return not_in_place;
    } else {
      auto found = packed();
      const position start = at;
      at = read_item(in, at, found);
      if (!at || !in->charge(bytes_kept(found, static_cast<std::size_t>(at - start))))
        return nullptr;
      std::optional<T> made = traits::from_packed(std::move(found));
      if (!made) return in->fail(pack_errc::invalid_value);
      to = std::move(*made);
      return at;
    }
  }

 private:
  /// The heap that `from_packed` will take, beyond what `found` has been charged for. Unless the
  /// traits say, it is a copy of what `found` views, and of `found` if that does not fit in a `T`.
  static std::size_t bytes_kept(const packed& found, std::size_t packed_size) {
    if constexpr (requires { traits::heap_bytes(found); }) {
      return traits::heap_bytes(found);
    } else if constexpr (std::is_trivially_destructible_v<T>) {
      return 0;
    } else {
      return (ability_of<packed>() == ability::view ? packed_size : 0) +
             (sizeof(packed) > sizeof(T) ? sizeof(packed) : 0);
    }
  }
};

template <class T>
struct naming_codec : unnamed_codec<T> {
  static constexpr std::uint32_t id = pack_traits<T>::id;

  template <class Sink>
  static std::byte* write(Sink out, std::byte* at, const T& from) {
    if (enrolment_of<T>().clashes) throw_error(pack_errc::type_clash);
    if (Sink::described) at = out.put_count(out.put_tag(at, pack_type::named), id);
    return unnamed_codec<T>::write(out.nested(), at, from);
  }

  template <class Source>
  static position read(Source in, position at, T& to) {
    const enrolment enrolled = enrolment_of<T>();
    if (enrolled.clashes) return in->fail(pack_errc::type_clash);
    if (Source::described && !in.has_tag(at, pack_type::named)) {
      return in->mismatch(at, enrolled.code);
    }
    std::uint64_t found = id;
    position body = in.open(at, pack_type::named);
    if (body && Source::described) body = in->get_count(body, found);
    if (!body) return nullptr;
    if (found != id) return in->mismatch(at, enrolled.code);
    return unnamed_codec<T>::read(in.nested(), body, to);
  }
};

}  // namespace weft::serial
