#pragma once

#include <weft/memory/registration.hpp>

namespace weft::memory {

struct counting_device final : registrar {
  registration register_memory(std::span<const std::byte> /*bytes*/, access /*wanted*/,
                               std::error_code& error) override {
    if (refuses) {
      error = std::make_error_code(std::errc::not_enough_memory);
      return {};
    }
    ++registered;
    return {.handle = {this, [](void* self) { --static_cast<counting_device*>(self)->registered; }},
            .descriptor = this,
            .remote = {}};
  }

  int registered = 0;
  bool refuses = false;
};

}  // namespace weft::memory
