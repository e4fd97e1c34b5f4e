// UCX's tagged messaging, single-threaded and busy-polled. `UCX_TLS` picks the transport.
#include <ucp/api/ucp.h>

#include "owned.hpp"
#include "process_pair.hpp"
#include "workload.hpp"

namespace weft::compare::with_ucx {
namespace {

void must(ucs_status_t status, const char* call) {
  if (status != UCS_OK) [[unlikely]] {
    throw std::runtime_error{fmt::format("{}: {}", call, ucs_status_string(status))};
  }
}

class ucx_link {
 public:
  explicit ucx_link(const process_pair& pair) {
    const ucp_params_t features{.field_mask = UCP_PARAM_FIELD_FEATURES,
                                .features = UCP_FEATURE_TAG};
    ucp_context_h context = nullptr;
    must(ucp_init(&features, nullptr, &context), "ucp_init");
    context_.reset(context);

    const ucp_worker_params_t threads{.field_mask = UCP_WORKER_PARAM_FIELD_THREAD_MODE,
                                      .thread_mode = UCS_THREAD_MODE_SINGLE};
    ucp_worker_h worker = nullptr;
    must(ucp_worker_create(context, &threads, &worker), "ucp_worker_create");
    worker_.reset(worker);

    const std::string theirs = pair.trade(address());
    const ucp_ep_params_t remote{.field_mask = UCP_EP_PARAM_FIELD_REMOTE_ADDRESS,
                                 .address = reinterpret_cast<const ucp_address_t*>(theirs.data())};
    must(ucp_ep_create(worker, &remote, &endpoint_), "ucp_ep_create");
  }

  void send(const std::byte* data, std::size_t size) { wait(start_send(data, size)); }
  void receive(std::byte* data, std::size_t size) { wait(start_receive(data, size)); }

  void send_window(const std::byte* data, std::size_t size, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) requests_[i] = start_send(data + i * size, size);
    for (std::size_t i = 0; i < count; ++i) wait(requests_[i]);
  }
  void receive_window(std::byte* data, std::size_t size, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) requests_[i] = start_receive(data + i * size, size);
    for (std::size_t i = 0; i < count; ++i) wait(requests_[i]);
  }

 private:
  static constexpr ucp_tag_t tag = 1;

  [[nodiscard]] std::string address() const {
    ucp_address_t* bytes = nullptr;
    std::size_t size = 0;
    must(ucp_worker_get_address(worker_.get(), &bytes, &size), "ucp_worker_get_address");
    std::string copy{reinterpret_cast<const char*>(bytes), size};
    ucp_worker_release_address(worker_.get(), bytes);
    return copy;
  }

  void* start_send(const std::byte* data, std::size_t size) {
    return ucp_tag_send_nbx(endpoint_, data, size, tag, &plain_);
  }
  void* start_receive(std::byte* data, std::size_t size) {
    return ucp_tag_recv_nbx(worker_.get(), data, size, tag, ~ucp_tag_t{0}, &plain_);
  }

  void wait(void* request) {
    if (request == nullptr) return;
    if (UCS_PTR_IS_ERR(request)) must(UCS_PTR_STATUS(request), "starting a transfer");
    ucs_status_t status = UCS_OK;
    while ((status = ucp_request_check_status(request)) == UCS_INPROGRESS) {
      ucp_worker_progress(worker_.get());
    }
    ucp_request_free(request);
    must(status, "a transfer");
  }

  owned<ucp_context, ucp_cleanup> context_;
  owned<ucp_worker, ucp_worker_destroy> worker_;
  ucp_ep_h endpoint_ = nullptr;  // The worker destroys it.
  ucp_request_param_t plain_{};
  std::array<void*, tool::widest_window> requests_{};
};

std::string library() {
  unsigned major = 0;
  unsigned minor = 0;
  unsigned release = 0;
  ucp_get_version(&major, &minor, &release);
  return fmt::format("UCX {}.{}", major, minor);
}

void take_part(const workload& work) {
  const process_pair pair;
  ucx_link link{pair};
  run(link, pair.client(), work, library());
  pair.meet();
  pair.join();
}

}  // namespace
}  // namespace weft::compare::with_ucx

int main(int count, char** arguments) {
  return weft::compare::run_program(count, arguments, weft::compare::with_ucx::take_part);
}
