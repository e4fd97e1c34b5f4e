#pragma once

#include <cstdint>

namespace weft::detail {

/// How the two sides of a connection agree to end it. It does no I/O.
///
/// Either side closes with a `closing` frame. From then on each sends `fin` once it has nothing
/// more to send, and the session ends when both have. The frames may cross, so a side can hear
/// `closing`, or be closed itself, even after a `fin`.
class closing {
 public:
  enum class frame : std::uint8_t { none, closing, fin };
  /// How much this side has left to send.
  enum class load : std::uint8_t {
    requests,  ///< Accesses that the peer would refuse once it has heard `closing`.
    messages,
    nothing,
  };

  /// False if this side had closed already.
  bool close() noexcept {
    if (ours_ != notice::none) return false;
    ours_ = notice::owed;
    return true;
  }
  void on_closing() noexcept { theirs_ = notice::given; }
  /// False if neither side had given notice.
  [[nodiscard]] bool on_fin() noexcept {
    if (ours_ != notice::given && theirs_ != notice::given) return false;
    fins_ = fin_sent() ? fins::both : fins::theirs;
    return true;
  }

  /// The next frame to send, which then counts as sent.
  [[nodiscard]] frame poll(load left) noexcept {
    if (ours_ == notice::owed && left != load::requests) {
      ours_ = notice::given;
      return frame::closing;
    }
    if (!begun() || left != load::nothing || fin_sent()) return frame::none;
    fins_ = fin_received() ? fins::both : fins::ours;
    return frame::fin;
  }

  [[nodiscard]] bool closed_here() const noexcept { return ours_ != notice::none; }
  [[nodiscard]] bool closed_there() const noexcept { return theirs_ != notice::none; }
  [[nodiscard]] bool begun() const noexcept { return closed_here() || closed_there(); }
  [[nodiscard]] bool fin_sent() const noexcept { return fins_ == fins::ours || agreed(); }
  [[nodiscard]] bool fin_received() const noexcept { return fins_ == fins::theirs || agreed(); }
  [[nodiscard]] bool agreed() const noexcept { return fins_ == fins::both; }

 private:
  enum class notice : std::uint8_t { none, owed, given };
  enum class fins : std::uint8_t { none, ours, theirs, both };

  notice ours_ = notice::none;
  notice theirs_ = notice::none;
  fins fins_ = fins::none;
};

}  // namespace weft::detail
