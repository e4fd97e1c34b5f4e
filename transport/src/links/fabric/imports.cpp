#include "imports.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include <weft/transport/descriptor.hpp>
#include <weft/transport/own_call.hpp>
#include <weft/transport/stay_loaded.hpp>

namespace weft::transport::fabric {
namespace {

int noted(int socket) { return own_call::under_way() ? close_in_children(socket) : socket; }

int mended_socket(int domain, int type, int protocol) {
  return noted(socket(domain, type | SOCK_CLOEXEC, protocol));
}
int mended_socketpair(int domain, int type, int protocol, int* ends) {
  return socketpair(domain, type | SOCK_CLOEXEC, protocol, ends);
}
int mended_accept(int listener, sockaddr* from, socklen_t* size) {
  return noted(accept4(listener, from, size, SOCK_CLOEXEC));
}
int mended_close(int number) {
  forget_socket(number);
  return close(number);
}
int mended_epoll_create(int /*hint*/) { return epoll_create1(EPOLL_CLOEXEC); }

ssize_t shut_down_if_failed(int sender, ssize_t result) {
  if (result >= 0 || errno == EAGAIN) return result;
  const int cause = errno;
  int type = 0;
  socklen_t size = sizeof type;
  if (getsockopt(sender, SOL_SOCKET, SO_TYPE, &type, &size) == 0 && type == SOCK_STREAM) {
    shutdown(sender, SHUT_WR);
  }
  errno = cause;
  return result;
}
ssize_t mended_send(int sender, const void* bytes, std::size_t size, int flags) {
  return shut_down_if_failed(sender, send(sender, bytes, size, flags));
}
ssize_t mended_sendmsg(int sender, const msghdr* message, int flags) {
  return shut_down_if_failed(sender, sendmsg(sender, message, flags));
}

// Null if the import stays as it is.
void* replacement_for(std::string_view name) noexcept {
  const std::array<std::pair<std::string_view, void*>, 7> all{{
      {"socket", reinterpret_cast<void*>(mended_socket)},
      {"socketpair", reinterpret_cast<void*>(mended_socketpair)},
      {"accept", reinterpret_cast<void*>(mended_accept)},
      {"close", reinterpret_cast<void*>(mended_close)},
      {"epoll_create", reinterpret_cast<void*>(mended_epoll_create)},
      {"send", reinterpret_cast<void*>(mended_send)},
      {"sendmsg", reinterpret_cast<void*>(mended_sendmsg)},
  }};
  const auto* found = std::ranges::find(all, name, &decltype(all)::value_type::first);
  return found != all.end() ? found->second : nullptr;
}

/// A shared object as the dynamic linker has laid it out. See elf(5).
class loaded_object {
 public:
  explicit loaded_object(const void* inside) noexcept {
    Dl_info about{};
    dladdr1(inside, &about, reinterpret_cast<void**>(&map_), RTLD_DL_LINKMAP);
    const auto& file = *static_cast<const ElfW(Ehdr)*>(about.dli_fbase);
    segments_ = {at<const ElfW(Phdr)>(map_->l_addr + file.e_phoff), file.e_phnum};
  }

  void redirect(ElfW(Sxword) table_tag, ElfW(Sxword) size_tag) const {
    const auto* symbols = table<ElfW(Sym)>(DT_SYMTAB);
    const auto* names = table<char>(DT_STRTAB);
    const std::span relocations{table<ElfW(Rela)>(table_tag), value(size_tag) / sizeof(ElfW(Rela))};
    for (const ElfW(Rela) & each : relocations) {
      if (void* mended = replacement_for(names + symbols[ELF64_R_SYM(each.r_info)].st_name)) {
        overwrite(map_->l_addr + each.r_offset, mended);
      }
    }
  }

 private:
  template <class Object>
  static Object* at(std::uintptr_t address) noexcept {
    return reinterpret_cast<Object*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  [[nodiscard]] std::uintptr_t value(ElfW(Sxword) tag) const noexcept {
    const ElfW(Dyn)* entry = map_->l_ld;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;  // NOLINT(*-union-access)
  }

  // On some processors the dynamic linker leaves these relative.
  template <class Entry>
  [[nodiscard]] const Entry* table(ElfW(Sxword) tag) const noexcept {
    const std::uintptr_t address = value(tag);
    return at<const Entry>(address < map_->l_addr ? address + map_->l_addr : address);
  }

  // It has made read-only each page that does not reach past the end of PT_GNU_RELRO.
  void overwrite(std::uintptr_t slot, void* with) const {
    const auto page_bytes = static_cast<std::uintptr_t>(getpagesize());
    const std::uintptr_t page = slot / page_bytes * page_bytes;
    const bool read_only = std::ranges::any_of(segments_, [&](const ElfW(Phdr) & each) {
      const std::uintptr_t first = map_->l_addr + each.p_vaddr;
      return each.p_type == PT_GNU_RELRO && slot >= first &&
             page + page_bytes <= first + each.p_memsz;
    });
    if (read_only)
      checked(mprotect(at<void>(page), page_bytes, PROT_READ | PROT_WRITE), "mprotect");
    std::atomic_ref{*at<void*>(slot)}.store(with);
    if (read_only) checked(mprotect(at<void>(page), page_bytes, PROT_READ), "mprotect");
  }

  link_map* map_ = nullptr;
  std::span<const ElfW(Phdr)> segments_;
};

}  // namespace

void mend_imports(const void* inside) {
  stay_loaded();
  const loaded_object libfabric{inside};
  libfabric.redirect(DT_JMPREL, DT_PLTRELSZ);
  libfabric.redirect(DT_RELA, DT_RELASZ);
}

}  // namespace weft::transport::fabric
