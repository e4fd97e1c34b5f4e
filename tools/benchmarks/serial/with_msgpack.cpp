#include <concepts>
#include <msgpack.hpp>

#include "trial.hpp"

namespace weft::benchmark {

// What MSGPACK_DEFINE would put inside the structs.
// NOLINTBEGIN(misc-use-anonymous-namespace): argument-dependent lookup would not find them there.
static auto msgpack_fields(reading& it) {
  return msgpack::type::make_define_array(it.id, it.time, it.sensor, it.level, it.error, it.valid);
}
static auto msgpack_fields(address& it) {
  return msgpack::type::make_define_array(it.name, it.street, it.city, it.postcode);
}
static auto msgpack_fields(line& it) {
  return msgpack::type::make_define_array(it.article, it.description, it.quantity, it.price);
}
static auto msgpack_fields(order& it) {
  return msgpack::type::make_define_array(it.id, it.customer, it.lines, it.labels);
}
// NOLINTEND(misc-use-anonymous-namespace)

template <class T>
concept msgpack_struct = requires(T& it) { msgpack_fields(it); };

}  // namespace weft::benchmark

template <weft::benchmark::msgpack_struct T>
struct msgpack::adaptor::convert<T> {
  const msgpack::object& operator()(const msgpack::object& from, T& to) const {
    msgpack_fields(to).msgpack_unpack(from);
    return from;  // NOLINT(bugprone-return-const-ref-from-parameter): msgpack's own signature.
  }
};

template <weft::benchmark::msgpack_struct T>
struct msgpack::adaptor::pack<T> {
  template <class Stream>
  msgpack::packer<Stream>& operator()(msgpack::packer<Stream>& to, const T& from) const {
    msgpack_fields(const_cast<T&>(from)).msgpack_pack(to);
    return to;
  }
};

namespace weft::benchmark {
namespace {

/// Keeps its zone, and leaves strings in the buffer until they are converted.
template <class Message>
class with_msgpack {
 public:
  std::size_t pack(const Message& message) {
    bytes_.clear();
    msgpack::pack(bytes_, message);
    return bytes_.size();
  }

  void unpack(Message& message) {
    const auto by_reference = [](msgpack::type::object_type, std::size_t, void*) { return true; };
    zone_.clear();
    msgpack::unpack(zone_, bytes_.data(), bytes_.size(), by_reference).convert(message);
  }

  [[nodiscard]] Message unpack_new() {
    Message message;
    unpack(message);
    return message;
  }

 private:
  msgpack::sbuffer bytes_;
  msgpack::zone zone_;
};

}  // namespace

template <class Message>
trial msgpack_trial(const std::vector<Message>& messages) {
  return make_trial<with_msgpack<Message>>("msgpack", messages);
}

template trial msgpack_trial(const std::vector<reading>&);
template trial msgpack_trial(const std::vector<order>&);
template trial msgpack_trial(const std::vector<samples>&);

}  // namespace weft::benchmark
