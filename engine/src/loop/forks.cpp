#include "forks.hpp"

#include <pthread.h>

#include <system_error>

namespace weft::detail {

birth_process::birth_process() {
  [[maybe_unused]] static const bool counting = [] {
    const int error = pthread_atfork(nullptr, nullptr, [] { ++generation; });
    if (error != 0) throw std::system_error{error, std::system_category(), "pthread_atfork"};
    return true;
  }();
}

}  // namespace weft::detail
