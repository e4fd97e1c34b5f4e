// Each of these puts an object of the TCP provider under the strict provider's rules.
#pragma once

#include <rdma/fi_endpoint.h>

namespace weft::strict {

/// With all that is later opened on it.
void watch(fid_domain& domain, fid_fabric& fabric);
/// An endpoint or a shared receive context.
void watch(fid_ep& endpoint, const fid_domain& domain);
void watch(fid_cq& queue);

}  // namespace weft::strict
