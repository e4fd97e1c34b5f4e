// protobuf packs its own generated classes. Copying to and from the plain structs is not timed.
#include <messages.pb.h>

#include "trial.hpp"

namespace weft::benchmark {
namespace {

wire::Reading generated_from(const reading& from) {
  wire::Reading to;
  to.set_id(from.id);
  to.set_time(from.time);
  to.set_sensor(from.sensor);
  to.set_level(from.level);
  to.set_error(from.error);
  to.set_valid(from.valid);
  return to;
}

wire::Order generated_from(const order& from) {
  wire::Order to;
  to.set_id(from.id);
  wire::Address& customer = *to.mutable_customer();
  customer.set_name(from.customer.name);
  customer.set_street(from.customer.street);
  customer.set_city(from.customer.city);
  customer.set_postcode(from.customer.postcode);
  for (const line& item : from.lines) {
    wire::Line& added = *to.add_lines();
    added.set_article(item.article);
    added.set_description(item.description);
    added.set_quantity(item.quantity);
    added.set_price(item.price);
  }
  for (const std::string& label : from.labels) to.add_labels(label);
  return to;
}

wire::Samples generated_from(const samples& from) {
  wire::Samples to;
  to.mutable_values()->Add(from.begin(), from.end());
  return to;
}

template <class Generated>
class with_protobuf {
 public:
  std::size_t pack(const Generated& message) {
    size_ = message.ByteSizeLong();
    if (size_ > bytes_.size()) bytes_.resize(size_);
    message.SerializeWithCachedSizesToArray(bytes_.data());
    return size_;
  }

  void unpack(Generated& message) const {
    if (!message.ParseFromArray(bytes_.data(), static_cast<int>(size_))) {
      throw std::runtime_error{"protobuf refused its own bytes"};
    }
  }

  [[nodiscard]] Generated unpack_new() const {
    Generated message;
    unpack(message);
    return message;
  }

 private:
  std::vector<std::uint8_t> bytes_;
  std::size_t size_ = 0;
};

}  // namespace

template <class Message>
trial protobuf_trial(const std::vector<Message>& messages) {
  using generated = decltype(generated_from(messages.front()));
  std::vector<generated> all;
  all.reserve(messages.size());
  for (const Message& message : messages) all.push_back(generated_from(message));
  return make_trial<with_protobuf<generated>>("protobuf", all, [](const auto& a, const auto& b) {
    return a.SerializeAsString() == b.SerializeAsString();
  });
}

template trial protobuf_trial(const std::vector<reading>&);
template trial protobuf_trial(const std::vector<order>&);
template trial protobuf_trial(const std::vector<samples>&);

}  // namespace weft::benchmark
