#include "lender.hpp"

#include <weft/error.hpp>

#include "core.hpp"

namespace weft::detail {
namespace {

using access_result = outcome_frame::result;

// Each extent of a request may span many of a grant's, so their product needs a bound of its own.
constexpr std::size_t most_parts_held = 16 * extents::most;

buffer_list list_of(const std::pmr::vector<part>& parts) noexcept {
  buffer_list all{parts};
  for (const part& each : parts) all.size += each.size();
  return all;
}

}  // namespace

class lender::served : public access_under_way {
 public:
  served(lender& home, loan& used, std::pmr::vector<part> memory) noexcept
      : home_{home}, loan_{used}, parts_{std::move(memory)} {
    loan_.under_way.push_back(*this);
    ++home_.under_way_;
    home_.parts_held_ += parts_.size();
  }

  void cut_off() final {
    connection& peer = home_.home_;
    peer.drop(errc::peer_lost);
    peer.end_turn();
    if (peer.has_session()) peer.abort();  // It could not be read to its end.
  }

 protected:
  ~served() = default;

  [[nodiscard]] connection& peer() const noexcept { return home_.home_; }
  [[nodiscard]] buffer_list bytes() const noexcept { return list_of(parts_); }
  [[nodiscard]] bool dropped() const noexcept { return loan_.state == loan::phase::dropped; }

  // Destroys `self`.
  template <class Self>
  static void end(Self& self, access_result how) {
    core& engine = self.peer().engine();
    loan& used = self.loan_;
    self.peer().writer.control(outcome_frame{self.id, how});
    --self.home_.under_way_;
    self.home_.parts_held_ -= self.parts_.size();
    engine.blocks.destroy(self);
    engine.lent.on_access_ended(used);
  }

 private:
  lender& home_;
  loan& loan_;
  std::pmr::vector<part> parts_;
};

// Its outcome follows once the link has let go of the memory. Only then is it sure that the
// application had not taken the memory back before the last byte was read.
class lender::served_read final : public served, public outgoing_transfer {
 public:
  served_read(lender& home, loan& used, std::pmr::vector<part> memory, std::uint64_t transfer_id)
      : served{home, used, std::move(memory)},
        outgoing_transfer{transfer_id, bytes(), peer().engine().blocks} {}

  void on_end(std::error_code error) override {
    end(*this, error       ? access_result::closing
               : dropped() ? access_result::revoked
                           : access_result::done);
  }
  void forestall() override {
    if (accepted()) return;
    peer().transfers_out.withdraw(*this);
    end(*this, access_result::revoked);
  }
};

class lender::served_write final : public served, public incoming_transfer {
 public:
  served_write(lender& home, loan& used, std::pmr::vector<part> memory, std::uint64_t transfer_id)
      : served{home, used, std::move(memory)},
        incoming_transfer{transfer_id, cursor{bytes()}, peer().engine().blocks} {}

  void on_end(std::error_code error) override {
    end(*this, error ? access_result::closing : access_result::done);
  }
  void forestall() override {}
};

verdict lender::on_extents(const extents_frame& frame, std::span<const std::byte>& rest) {
  if (named_.size() + frame.count > extents::most) return verdict::violation;
  if (named_.capacity() - named_.size() < frame.count) {
    named_.reserve((2 * named_.size()) + frame.count);  // So that it is taken whole or not at all.
  }
  for (unsigned left = frame.count; left > 0; --left) {
    const auto next = serial::take<wire_extent>(rest);
    if (!next) return verdict::violation;
    named_.push_back({next->offset, next->size});
  }
  return verdict::taken;
}

verdict lender::on_request(const request_frame& frame) {
  const bool known = frame.direction == access::read || frame.direction == access::write;
  if (!known || under_way_ >= most_accesses_under_way) return verdict::violation;
  const std::size_t before = under_way_;
  const access_result result = serve(frame);
  if (under_way_ == before) home_.writer.control(outcome_frame{frame.id, result});
  named_.clear();
  return verdict::taken;
}

outcome_frame::result lender::serve(const request_frame& frame) {
  core& engine = home_.engine();
  if (closed_) return access_result::closing;
  if (frame.engine_life != engine.shared.identity) return access_result::other_life;
  loan* used = engine.lent.find(frame.grant_id);
  if (used == nullptr) return access_result::revoked;
  if (used->borrower != home_.serial_number) return access_result::other_peer;
  if (used->rights != frame.direction && used->rights != access::read_write) {
    return access_result::wrong_access;
  }

  std::pmr::vector<part> parts{&engine.blocks};
  parts.reserve(named_.size());
  for (const extent& each : named_) {
    if (!used->resolve(each, parts)) return access_result::out_of_bounds;
    if (parts_held_ + parts.size() > most_parts_held) return access_result::too_many_parts;
  }
  if (parts.empty()) return access_result::done;

  if (frame.direction == access::read) {
    home_.transfers_out.offer(
        engine.blocks.make<served_read>(*this, *used, std::move(parts), frame.id));
  } else {
    home_.transfers_in.accept(
        engine.blocks.make<served_write>(*this, *used, std::move(parts), frame.id),
        home_.direct_access());
  }
  return access_result::done;
}

}  // namespace weft::detail
