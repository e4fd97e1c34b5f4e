// How a receive finds its message, for one peer or for any. How a message finds its receive is in
// `inbound`.
#pragma once

#include "mailbox.hpp"

namespace weft::detail {

/// Returns a receive that lost its message to its place among the others.
void put_back(receive_operation& receive);

/// Returns claimed messages to their places, or to the receives that have been waiting for them.
void put_back(memory::intrusive_list<mail, mail>& claimed);

/// Throws a claimed message away.
void discard(waiting_message& claimed);

}  // namespace weft::detail
