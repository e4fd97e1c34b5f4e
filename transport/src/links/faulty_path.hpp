#pragma once

#include <map>
#include <memory>
#include <vector>

#include <weft/transport/environment.hpp>

#include "link.hpp"

namespace weft::transport {

/// What the faulty paths of one link share.
struct fault_source {
  explicit fault_source(environment& of_engine) noexcept
      : env{of_engine}, random{of_engine.injected.seed} {}

  environment& env;
  random_source random;
  instant bottleneck_free;
};

/// A path that suffers its engine's `faults`.
class faulty_path final : public path {
 public:
  /// On a lossless link nobody repeats a handshake, so what is injected there is spared.
  faulty_path(std::unique_ptr<path> sound, fault_source& source, bool lossless) noexcept
      : sound_{std::move(sound)}, source_{source}, spares_injected_{lossless} {}

  bool send(memory::fragment& outgoing) noexcept override;
  void inject(std::span<const std::byte> packet) noexcept override;
  void flush() noexcept override { sound_->flush(); }
  void hold(bool held) noexcept override { sound_->hold(held); }
  void receive_body(std::span<std::byte> space, const body_mark& mark) noexcept override {
    sound_->receive_body(space, mark);
  }
  void sever() noexcept override { sound_->sever(); }
  [[nodiscard]] std::size_t packet_limit() const noexcept override {
    return sound_->packet_limit();
  }
  [[nodiscard]] return_address local_name() const override { return sound_->local_name(); }

 private:
  bool happens(double chance) noexcept;
  bool intercept(std::span<const std::byte> packet) noexcept;
  void release_due();

  std::unique_ptr<path> sound_;
  fault_source& source_;
  bool spares_injected_;
  instant partition_end_;
  std::multimap<instant, std::vector<std::byte>> held_;
  timer releaser_ = timer::calling<&faulty_path::release_due>(this);
};

}  // namespace weft::transport
