#include "plugin.hpp"

namespace {

struct plugin_own {
  int number = 0;
};

}  // namespace

template <>
struct weft::pack_traits<plugin_own> {
  static constexpr std::string_view name = "plugin.own";
  static constexpr std::uint32_t id = 401;
};

void run_plugin(weft::sample::plugin_report& report) {
  report.own_type = weft::register_type<plugin_own>();
  report.shared_type = weft::register_type<weft::sample::boxed<unsigned long>>();
  if (report.own_type) return;
  plugin_own own{5};
  report.packed.pack(1, own);
  report.mismatch = report.packed.unpack(own);
}
