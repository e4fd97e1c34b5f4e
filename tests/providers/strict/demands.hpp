// What the strict provider demands, and what it does to a caller who falls short.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft::strict {

/// Each flag is set by its name in WEFT_STRICT_MODES, a list with commas.
struct demands {
  /// Reads the variable on the first call.
  [[nodiscard]] static const demands& get();

  [[nodiscard]] int region_modes() const noexcept;
  [[nodiscard]] std::uint64_t operation_modes() const noexcept;

  bool rdm = false;    ///< It has FI_EP_RDM in place of FI_EP_MSG.
  bool named = false;  ///< Its addresses are not IP addresses.
  bool local = false;
  bool virt_addr = false;
  bool allocated = false;
  bool prov_key = false;
  bool endpoint = false;
  bool key32 = false;
  bool context2 = false;
  bool rx_cq_data = false;
  bool unordered = false;       ///< It promises no order, and swaps neighbouring completions.
  bool no_write_order = false;  ///< It promises no order between a write and a later send.
  bool no_rma = false;
  bool small = false;    ///< max_msg_size is 8 KiB.
  bool tiny = false;     ///< max_msg_size is 256 bytes.
  bool memlock = false;  ///< It refuses a region of over 8 MiB, as past the locked-memory limit.
  bool no_wait_set = false;       ///< Only its queues have descriptors, as on verbs.
  bool no_waiting_queue = false;  ///< Its completion queues have none, as on efa and shm.
};

/// Unless `holds`, prints the rule and aborts.
void require(bool holds, std::string_view rule) noexcept;

}  // namespace weft::strict
