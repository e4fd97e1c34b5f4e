#include "pmix.hpp"

#include <dlfcn.h>
#include <pmix.h>

#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <optional>

#include <fmt/format.h>

#include "join_error.hpp"

namespace weft::detail::pmix {
namespace {

template <class Function>
Function* symbol(void* loaded, const char* name) {
  void* found = loaded != nullptr ? dlsym(loaded, name) : nullptr;
  if (found != nullptr) return reinterpret_cast<Function*>(found);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this error per thread
  const std::string why = dlerror();
  throw std::system_error{
      join_error(join_errc::pmix_missing,
                 "a launcher started this process, but PMIx cannot be loaded: " + why)};
}

struct library {
  void* loaded = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);  // Its plug-ins need its symbols.
  decltype(&PMIx_Init) init = symbol<decltype(PMIx_Init)>(loaded, "PMIx_Init");
  decltype(&PMIx_Finalize) finalize = symbol<decltype(PMIx_Finalize)>(loaded, "PMIx_Finalize");
  decltype(&PMIx_Put) put = symbol<decltype(PMIx_Put)>(loaded, "PMIx_Put");
  decltype(&PMIx_Commit) commit = symbol<decltype(PMIx_Commit)>(loaded, "PMIx_Commit");
  decltype(&PMIx_Fence_nb) fence = symbol<decltype(PMIx_Fence_nb)>(loaded, "PMIx_Fence_nb");
  decltype(&PMIx_Get) get = symbol<decltype(PMIx_Get)>(loaded, "PMIx_Get");
  decltype(&PMIx_Error_string) describe =
      symbol<decltype(PMIx_Error_string)>(loaded, "PMIx_Error_string");
};

// PMIx's macros for these two jobs call into the library, which is not linked.
pmix_info_t directive(std::string_view key) {
  pmix_info_t info{};
  key.copy(info.key, PMIX_MAX_KEYLEN);
  info.value.type = PMIX_BOOL;
  info.value.data.flag = true;
  return info;
}

struct free_value {
  void operator()(pmix_value_t* value) const noexcept {
    // NOLINTBEGIN(*-no-malloc)
    if (value->type == PMIX_STRING) std::free(value->data.string);
    std::free(value);
    // NOLINTEND(*-no-malloc)
  }
};

class client {
 public:
  client() { must(api_.init(&self_, nullptr, 0), "PMIx_Init"); }
  client(const client&) = delete;
  client& operator=(const client&) = delete;

  // PMIx counts its users, so an MPI library in the same process is not disturbed.
  void finalize() const noexcept { api_.finalize(nullptr, 0); }

  gathered all_gather(std::string text, const std::stop_token& leaving) {
    const auto size = value_of(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, PMIX_UINT32);
    if (!size || size->data.uint32 <= self_.rank) {
      throw std::system_error{
          join_error(join_errc::launcher_failed, "the launcher does not give the job's size")};
    }

    const std::string key = fmt::format("weft.{}", rounds_++);
    pmix_value_t mine{};
    mine.type = PMIX_STRING;
    mine.data.string = text.data();
    must(api_.put(PMIX_GLOBAL, key.c_str(), &mine), "PMIx_Put");
    must(api_.commit(), "PMIx_Commit");
    fence(leaving);

    gathered result{.own_rank = self_.rank, .texts = {}};
    for (pmix_rank_t rank = 0; rank < size->data.uint32; ++rank) {
      const auto theirs = value_of(rank, key.c_str(), PMIX_STRING);
      if (!theirs || theirs->data.string == nullptr) {
        throw std::system_error{join_error(
            join_errc::rank_failed, fmt::format("rank {} has ended, or is not joining", rank))};
      }
      result.texts.emplace_back(theirs->data.string);
    }
    return result;
  }

 private:
  void must(pmix_status_t status, const char* call) const {
    if (status == PMIX_SUCCESS) return;
    throw std::system_error{
        join_error(join_errc::launcher_failed,
                   fmt::format("{} failed with {}; the launcher or a rank has ended, or cannot be "
                               "reached from here",
                               call, api_.describe(status)))};
  }

  // Null if it is not there. It never waits for a rank that may be dead.
  std::unique_ptr<pmix_value_t, free_value> value_of(pmix_rank_t rank, const char* key,
                                                     pmix_data_type_t type) const {
    pmix_proc_t owner = self_;
    owner.rank = rank;
    const pmix_info_t at_once = directive(PMIX_IMMEDIATE);
    pmix_value_t* found = nullptr;
    if (api_.get(&owner, key, &at_once, 1, &found) != PMIX_SUCCESS) return nullptr;
    std::unique_ptr<pmix_value_t, free_value> value{found};
    return value && value->type == type ? std::move(value) : nullptr;
  }

  // The blocking fence could not be left when the process exits.
  void fence(const std::stop_token& leaving) {
    const pmix_status_t started = api_.fence(nullptr, 0, &collect_, 1, on_fenced, this);
    if (started == PMIX_OPERATION_SUCCEEDED) return;
    must(started, "PMIx_Fence");
    std::unique_lock lock{mutex_};
    changed_.wait(lock, leaving, [this] { return fenced_.has_value(); });
    must(std::exchange(fenced_, std::nullopt).value_or(PMIX_ERR_TIMEOUT), "PMIx_Fence");
  }

  static void on_fenced(pmix_status_t status, void* waiting) {
    auto& self = *static_cast<client*>(waiting);
    const std::scoped_lock lock{self.mutex_};
    self.fenced_ = status;
    self.changed_.notify_all();
  }

  const library api_{};
  const pmix_info_t collect_ = directive(PMIX_COLLECT_DATA);
  pmix_proc_t self_{};
  unsigned rounds_ = 0;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::optional<pmix_status_t> fenced_;
};

// Never destroyed, since another user may keep PMIx running, and a fence that was left may yet end.
client* the_client = nullptr;

}  // namespace

gathered all_gather(const std::string& text, std::stop_token leaving) {
  if (the_client == nullptr) the_client = new client;
  return the_client->all_gather(text, leaving);
}

void finalize() noexcept {
  if (the_client != nullptr) the_client->finalize();
}

}  // namespace weft::detail::pmix
