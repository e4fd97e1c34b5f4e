#include "wait_set.hpp"

#include <rdma/fi_domain.h>

namespace weft::transport::fabric {

wait_set::wait_set(const fi_info& provider, descriptor_set& wakers) : wakers_{wakers} {
  fabric_ = open_object<fid_fabric>("fi_fabric", [&](fid_fabric** out) {
    return library::get().open_fabric(provider.fabric_attr, out, nullptr);
  });
  fi_wait_attr attributes{.wait_obj = FI_WAIT_FD, .flags = 0};
  set_ = open_object<fid_wait>(
      "fi_wait_open", [&](fid_wait** out) { return fi_wait_open(fabric(), &attributes, out); });
  must(fi_control(&set_->fid, FI_GETWAIT, &descriptor_), "FI_GETWAIT");
  wakers_.add(descriptor_);
}

bool wait_set::prepare_to_sleep() const noexcept {
  clear_errno();
  return fi_wait(set_.get(), 0) != 0;
}

}  // namespace weft::transport::fabric
