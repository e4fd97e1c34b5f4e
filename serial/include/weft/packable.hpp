#pragma once

#include <type_traits>

#include <weft/serial/codec.hpp>
#include <weft/serial/composite_codecs.hpp>
#include <weft/serial/scalar_codecs.hpp>
#include <weft/serial/sequence_codecs.hpp>
#include <weft/serial/user_codecs.hpp>

namespace weft {

/// A type that can be packed, with everything inside it.
template <class T>
concept packable = serial::ability_of<std::remove_cvref_t<T>>() >= serial::ability::pack;

/// A type that can also be unpacked, perhaps with views into the bytes.
template <class T>
concept unpackable = packable<T> && serial::ability_of<T>() >= serial::ability::view;

/// A type that can be unpacked and holds no views, so that it may outlive the bytes.
template <class T>
concept self_contained = unpackable<T> && serial::ability_of<T>() == serial::ability::own;

}  // namespace weft
