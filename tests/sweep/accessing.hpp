// One-sided access: the server lends memory, and a client reads and writes it.
#pragma once

#include "scene.hpp"

namespace weft::sweep {

void lend_and_access(scene& at, client& borrower);
void revoke_loan(scene& at, client& borrower);
void release_region(scene& at, client& borrower);

}  // namespace weft::sweep
