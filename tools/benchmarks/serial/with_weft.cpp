#include <system_error>

#include <weft/pack_buffer.hpp>

#include "trial.hpp"

namespace weft::benchmark {
namespace {

template <class Message, pack_mode Mode>
class with_weft {
 public:
  std::size_t pack(const Message& message) {
    buffer_.clear();
    buffer_.pack(message);
    return buffer_.bytes_used();
  }

  void unpack(Message& message) const {
    if (const auto error = weft::unpack(buffer_.bytes(), message)) throw std::system_error{error};
  }

  [[nodiscard]] Message unpack_new() const {
    std::error_code error;
    auto message = unpack_as<Message>(buffer_.bytes(), error);
    if (error) throw std::system_error{error};
    return message;
  }

 private:
  pack_buffer buffer_{Mode};
};

}  // namespace

template <class Message>
trial weft_trial(const std::vector<Message>& messages, bool compact) {
  return compact ? make_trial<with_weft<Message, pack_mode::compact>>("weft compact", messages)
                 : make_trial<with_weft<Message, pack_mode::described>>("weft described", messages);
}

template trial weft_trial(const std::vector<reading>&, bool);
template trial weft_trial(const std::vector<order>&, bool);
template trial weft_trial(const std::vector<samples>&, bool);

}  // namespace weft::benchmark
