#include "access_server.hpp"

namespace weft::detail {
namespace {

using access_result = outcome_frame::result;

// Each extent of a request may span many of a grant's, so their product needs a bound of its own.
constexpr std::size_t most_parts_held = 16 * extents::most;

buffer_list all_of(const std::pmr::vector<part>& parts) noexcept {
  buffer_list all{parts};
  for (const part& each : parts) all.size += each.size();
  return all;
}

}  // namespace

class access_server::served : public access_under_way {
 public:
  served(access_server& server, grant_record& used, std::pmr::vector<part> memory) noexcept
      : server_{server}, grant_{used}, parts_{std::move(memory)} {
    grant_.under_way.push_back(*this);
    ++server_.under_way_;
    server_.parts_held_ += parts_.size();
  }

  void cut_off() final { server_.disconnect_(); }

  [[nodiscard]] buffer_list bytes() const noexcept { return all_of(parts_); }

 protected:
  ~served() = default;

  [[nodiscard]] bool dropped() const noexcept {
    return grant_.state == grant_record::phase::dropped;
  }

  // Destroys `self`.
  template <class Self>
  static void end(Self& self, access_result how) {
    access_server& server = self.server_;
    grant_record& used = self.grant_;
    server.writer_.control(outcome_frame{self.id, how});
    --server.under_way_;
    server.parts_held_ -= self.parts_.size();
    server.engine_.blocks.destroy(self);
    server.grants_.on_access_ended(used);
  }

  access_server& server_;

 private:
  grant_record& grant_;
  std::pmr::vector<part> parts_;
};

// Its outcome follows once the link has let go of the memory. Only then is it sure that the
// application had not taken the memory back before the last byte was read.
class access_server::served_read final : public served, public outgoing_transfer {
 public:
  served_read(access_server& server, grant_record& used, std::pmr::vector<part> memory,
              std::uint64_t transfer_id)
      : served{server, used, std::move(memory)},
        outgoing_transfer{transfer_id, bytes(), server.engine_.blocks} {}

  void on_end(std::error_code error) override {
    end(*this, error       ? access_result::closing
               : dropped() ? access_result::revoked
                           : access_result::done);
  }
  void forestall() override {
    if (accepted()) return;
    server_.outgoing_.withdraw(*this);
    end(*this, access_result::revoked);
  }
};

class access_server::served_write final : public served, public incoming_transfer {
 public:
  served_write(access_server& server, grant_record& used, std::pmr::vector<part> memory,
               std::uint64_t transfer_id)
      : served{server, used, std::move(memory)},
        incoming_transfer{transfer_id, server.engine_.blocks} {}

  void on_end(std::error_code error) override {
    end(*this, error ? access_result::closing : access_result::done);
  }
  void forestall() override {}
};

verdict access_server::on_extents(const extents_frame& frame, std::span<const std::byte>& rest) {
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

verdict access_server::on_request(const request_frame& frame) {
  const bool known = frame.direction == access::read || frame.direction == access::write;
  if (!known || under_way_ >= most_accesses_under_way) return verdict::violation;
  const std::size_t before = under_way_;
  const access_result result = serve(frame);
  if (under_way_ == before) writer_.control(outcome_frame{frame.id, result});
  named_.clear();
  return verdict::taken;
}

outcome_frame::result access_server::serve(const request_frame& frame) {
  if (closed_) return access_result::closing;
  if (frame.engine_life != engine_.env.identity) return access_result::other_life;
  grant_record* used = grants_.find(frame.grant_id);
  if (used == nullptr) return access_result::revoked;
  if (used->peer_number != peer_number_) return access_result::other_peer;
  if (used->rights != frame.direction && used->rights != access::read_write) {
    return access_result::wrong_access;
  }

  std::pmr::vector<part> parts{&engine_.blocks};
  parts.reserve(named_.size());
  for (const extent& each : named_) {
    if (!used->resolve(each, parts)) return access_result::out_of_bounds;
    if (parts_held_ + parts.size() > most_parts_held) return access_result::too_many_parts;
  }
  if (parts.empty()) return access_result::done;

  if (frame.direction == access::read) {
    outgoing_.offer(engine_.blocks.make<served_read>(*this, *used, std::move(parts), frame.id));
  } else {
    auto& write = engine_.blocks.make<served_write>(*this, *used, std::move(parts), frame.id);
    incoming_.accept(write, cursor{write.bytes()});
  }
  return access_result::done;
}

}  // namespace weft::detail
