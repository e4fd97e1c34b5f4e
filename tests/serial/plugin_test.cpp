#include "plugin.hpp"

#include <dlfcn.h>

#include <weft/dump.hpp>

#include "pack_support.hpp"

namespace weft::sample {
namespace {

struct plugin_impostor {
  int number = 0;
};

}  // namespace
}  // namespace weft::sample

template <>
struct weft::pack_traits<weft::sample::plugin_impostor> {
  static constexpr std::string_view name = "plugin.own";
  static constexpr std::uint32_t id = 401;
};

namespace weft::sample {
namespace {

class loaded_plugin {
 public:
  explicit loaded_plugin(const char* path) : path_{path}, handle_{dlopen(path, RTLD_NOW)} {
    REQUIRE(handle_ != nullptr);
  }
  loaded_plugin(const loaded_plugin&) = delete;
  loaded_plugin& operator=(const loaded_plugin&) = delete;
  ~loaded_plugin() {
    dlclose(handle_);
    // A plug-in that stayed in memory would prove nothing.
    CHECK(dlopen(path_, RTLD_NOW | RTLD_NOLOAD) == nullptr);
  }

  [[nodiscard]] plugin_report run() const {
    plugin_report report;
    reinterpret_cast<decltype(&run_plugin)>(dlsym(handle_, "run_plugin"))(report);
    return report;
  }

 private:
  const char* path_;
  void* handle_;
};

TEST_CASE("a plug-in's types do not clash when it is loaded again, with RTTI or without") {
  CHECK(register_type<boxed<unsigned long>>() == no_error);
  for (const char* path : {WEFT_SERIAL_PLUGIN, WEFT_SERIAL_PLUGIN, WEFT_SERIAL_PLUGIN_NO_RTTI,
                           WEFT_SERIAL_PLUGIN_NO_RTTI}) {
    const plugin_report report = loaded_plugin{path}.run();
    CHECK(report.own_type == no_error);
    CHECK(report.shared_type == no_error);
  }
}

TEST_CASE("the name of a plug-in's type outlives the plug-in, and stays reserved") {
  const plugin_report report = loaded_plugin{WEFT_SERIAL_PLUGIN}.run();
  CHECK(report.mismatch.message() == "wrong type: expected plugin.own, found int32");
  std::string text;
  CHECK(dump(report.packed.bytes(), text) == no_error);
  CHECK(text == "1\nplugin.own#401((5))\n");
  CHECK(register_type<plugin_impostor>() == pack_errc::type_clash);
}

TEST_CASE("types of two anonymous namespaces clash while both are loaded") {
  const loaded_plugin first{WEFT_SERIAL_PLUGIN};
  CHECK(first.run().own_type == no_error);
  // The second round shows that a refused type let go of nothing.
  for (int round = 0; round < 2; ++round) {
    CHECK(loaded_plugin{WEFT_SERIAL_PLUGIN_NO_RTTI}.run().own_type == pack_errc::type_clash);
  }
}

}  // namespace
}  // namespace weft::sample
