#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <istream>
#include <sstream>

#include "trial.hpp"

namespace weft::benchmark {

// NOLINTBEGIN(misc-use-anonymous-namespace): argument-dependent lookup would not find them there.
static void serialize(auto& archive, reading& it) {
  archive(it.id, it.time, it.sensor, it.level, it.error, it.valid);
}
static void serialize(auto& archive, address& it) {
  archive(it.name, it.street, it.city, it.postcode);
}
static void serialize(auto& archive, line& it) {
  archive(it.article, it.description, it.quantity, it.price);
}
static void serialize(auto& archive, order& it) {
  archive(it.id, it.customer, it.lines, it.labels);
}
// NOLINTEND(misc-use-anonymous-namespace)

namespace {

/// The stream and both archives last across messages, which is cereal at its fastest.
template <class Message>
class with_cereal {
 public:
  std::size_t pack(const Message& message) {
    bytes_.rewind();
    out_(message);
    return bytes_.written();
  }

  void unpack(Message& message) { in_(message); }

  [[nodiscard]] Message unpack_new() {
    Message message;
    unpack(message);
    return message;
  }

 private:
  /// Rewinds without the cost of a seek.
  struct rewinding_buffer : std::stringbuf {
    void rewind() {
      setp(pbase(), epptr());
      setg(eback(), eback(), egptr());
    }
    [[nodiscard]] std::size_t written() const { return static_cast<std::size_t>(pptr() - pbase()); }
  };

  rewinding_buffer bytes_;
  std::iostream stream_{&bytes_};
  cereal::BinaryOutputArchive out_{stream_};
  cereal::BinaryInputArchive in_{stream_};
};

}  // namespace

template <class Message>
trial cereal_trial(const std::vector<Message>& messages) {
  return make_trial<with_cereal<Message>>("cereal", messages);
}

template trial cereal_trial(const std::vector<reading>&);
template trial cereal_trial(const std::vector<order>&);
template trial cereal_trial(const std::vector<samples>&);

}  // namespace weft::benchmark
