#pragma once

#include <memory>

namespace weft::compare {

template <auto Release>
struct released_by {
  void operator()(auto* handle) const noexcept { Release(handle); }
};

/// A C library's handle, with the function that ends it.
template <class Object, auto Release>
using owned = std::unique_ptr<Object, released_by<Release>>;

}  // namespace weft::compare
