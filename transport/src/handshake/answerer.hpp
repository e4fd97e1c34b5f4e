#pragma once

#include <memory>
#include <optional>

#include "handshake.hpp"
#include "path_table.hpp"

namespace weft::transport {

/// The listening side of one handshake, up to the dialler's proof.
class answerer final : route {
 public:
  /// Both end the handshake, and destroy the answerer.
  class owner {
   public:
    virtual void on_proven(answerer& done, const agreement& terms) = 0;
    virtual void on_abandoned(answerer& done) = 0;

   protected:
    ~owner() = default;
  };

  answerer(path_table& paths, std::shared_ptr<port> at, path_token token, std::unique_ptr<path> way,
           owner& waiting);

  [[nodiscard]] const transcript& said() const noexcept { return said_; }
  [[nodiscard]] const std::shared_ptr<port>& arrived_at() const noexcept { return port_; }

  [[nodiscard]] std::unique_ptr<path_entry> take_path() noexcept { return std::move(path_); }
  /// Ends the handshake, in time: the path stays, to refuse again should the dialler repeat itself.
  void refuse(refusal_reason reason);

 private:
  void on_broken(std::error_code why) override;
  bool on_packet(memory::fragment& arrived, const packet& parsed) override;

  void on_hello(const packet& parsed);
  void on_proof(const packet& parsed, instant challenged_at);
  void drop_stray();
  void tick();

  path_table& paths_;
  owner& owner_;
  std::shared_ptr<port> port_;
  std::unique_ptr<path_entry> path_;
  transcript said_;
  std::optional<instant> challenged_;  // When it first was.
  std::optional<refusal_reason> refused_;
  unsigned ticks_left_ = 0;
  timer ticker_ = timer::calling<&answerer::tick>(this);
};

}  // namespace weft::transport
