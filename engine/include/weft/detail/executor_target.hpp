#pragma once

#include <typeinfo>

#include <asio/any_io_executor.hpp>

namespace weft::detail {

/// The `Executor` that `erased` holds, or null. Asio 1.22's own `target` does not check the type.
template <class Executor>
[[nodiscard]] const Executor* executor_target(const asio::any_io_executor& erased) noexcept {
#ifdef ASIO_NO_TYPEID
  // Asio then tells a type by the address of a variable, which it gives only to a derived class.
  struct derived : asio::any_io_executor {
    static const void* wanted() noexcept { return target_type_ex<Executor>(); }
  };
  const bool matches = erased.target_type() == derived::wanted();
#else
  const bool matches = erased.target_type() == typeid(Executor);
#endif
  return matches ? erased.target<Executor>() : nullptr;
}

}  // namespace weft::detail
