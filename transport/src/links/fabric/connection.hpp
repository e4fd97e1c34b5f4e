#pragma once

#include <system_error>

#include "endpoint.hpp"
#include "links/path_news.hpp"
#include "posix/socket_address.hpp"

namespace weft::transport::fabric {

class shared_receives;

/// A path on FI_EP_MSG. Its first failure is its last: it sends no more, and is reported broken.
///
/// On a link that takes bodies it posts its own receives, one at a time, so that it decides where
/// each message lands. The provider leaves the next in the socket meanwhile. Its hook is for
/// waiting to post one.
class connection final : public path, public memory::list_hook<>, endpoint_owner {
 public:
  /// What the connections of one link have in common.
  struct services {
    completion_queue& completions;
    fid& events;
    shared_receives* receives;  ///< Null if each posts its own.
    path_news news{};
    memory::intrusive_list<connection> without_a_receive{};
  };

  /// Throws `std::system_error`.
  connection(services& link, fi_info& info, path_token token);
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  ~connection() override;

  /// Each is called once, and throws `std::system_error`.
  void connect(const socket_address& remote);
  void accept();

  [[nodiscard]] path_token token() const noexcept { return token_; }

  void on_connected() noexcept { hold(held_); }
  /// It is reported at the end of this poll, by the failure that led to it if one is known by then.
  void on_shut_down(std::error_code why) noexcept { news_.broken(failure_ ? failure_ : why); }
  /// It leaves the list of those without a receive, unless it has to try again.
  void post_receive() noexcept;

  bool send(memory::fragment& outgoing) noexcept override;
  void inject(std::span<const std::byte> packet) noexcept override;
  void hold(bool held) noexcept override;
  void receive_body(std::span<std::byte> space, const body_mark& mark) noexcept override;
  void sever() noexcept override;

 private:
  void on_failed(const memory::fragment& carried, std::error_code why) noexcept override;
  void on_received(memory::fragment& filled, std::size_t size,
                   link_events& events) noexcept override;

  void fail(std::error_code why, duration grace) noexcept;
  void report_failure() noexcept { news_.broken(failure_); }

  services& link_;
  domain& device_;
  path_token token_;
  memory::fragment body_;  // Outlives the endpoint that it is posted to.
  body_mark expected_mark_{};
  endpoint end_;

  bool held_ = false;
  bool receiving_ = false;  // It has a receive posted, or is never to post another.
  std::error_code failure_;
  path_news::item news_;
  timer grace_ = timer::calling<&connection::report_failure>(this);
};

}  // namespace weft::transport::fabric
