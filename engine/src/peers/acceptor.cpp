#include "acceptor.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace weft::detail {

acceptor::acceptor(runtime& engine, peer_table& peers, transport::hub& networks,
                   const transport::address& local)
    : engine_{engine}, peers_{peers}, port_{networks.listen(local, *this)} {}

acceptor::~acceptor() {
  for (operation& pending : accepts_) engine_.complete(pending, aborted());
}

void acceptor::start(accept_operation& accept) {
  if (unaccepted_.empty()) return accepts_.push_back(accept);
  accept.connected = std::move(unaccepted_.front());
  unaccepted_.pop_front();
  engine_.complete(accept);
}

bool acceptor::has_room() { return peers_.make_room_for_a_peer(); }

void acceptor::accept(std::unique_ptr<transport::session> dialled) {
  std::list<lease_ptr> place(1);  // First, since nothing may fail once the peer exists.
  place.front() = peers_.adopt(std::move(dialled), nullptr).hold();
  unaccepted_.splice(unaccepted_.end(), place);
  engine_.env.log([this] {
    return fmt::format("peer {} connected, to {}", unaccepted_.back()->leased->number(),
                       bound().to_string());
  });
  if (operation* pending = accepts_.pop_front()) start(static_cast<accept_operation&>(*pending));

  if (unaccepted_.size() < prune_at_) return;
  std::erase_if(unaccepted_, [](const lease_ptr& each) {
    return !each->leased->has_session() && each->leased->unread_bytes() == 0;
  });
  prune_at_ = std::max(most_kept, 2 * unaccepted_.size());
}

}  // namespace weft::detail
