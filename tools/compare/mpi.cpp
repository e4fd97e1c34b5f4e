// Open MPI's point-to-point messages. mpirun's options pick the transport. No result needs a check,
// since MPI's default is to end the job on any error.
#include <mpi.h>

#include <array>

#include "common/pinning.hpp"
#include "workload.hpp"

namespace weft::compare::with_mpi {
namespace {

class mpi_link {
 public:
  mpi_link() {
    MPI_Init(nullptr, nullptr);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other_ = 1 - rank;
  }
  mpi_link(const mpi_link&) = delete;
  mpi_link& operator=(const mpi_link&) = delete;
  // Finalising waits for the other process, which after a failure may never come.
  ~mpi_link() {
    if (std::uncaught_exceptions() == 0) MPI_Finalize();
  }

  [[nodiscard]] bool client() const noexcept { return other_ == 1; }

  void send(const std::byte* data, std::size_t size) const {
    MPI_Send(data, static_cast<int>(size), MPI_BYTE, other_, 0, MPI_COMM_WORLD);
  }
  void receive(std::byte* data, std::size_t size) const {
    MPI_Recv(data, static_cast<int>(size), MPI_BYTE, other_, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }

  void send_window(const std::byte* data, std::size_t size, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      MPI_Isend(data + i * size, static_cast<int>(size), MPI_BYTE, other_, 0, MPI_COMM_WORLD,
                &requests_[i]);
    }
    MPI_Waitall(static_cast<int>(count), requests_.data(), MPI_STATUSES_IGNORE);
  }
  void receive_window(std::byte* data, std::size_t size, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      MPI_Irecv(data + i * size, static_cast<int>(size), MPI_BYTE, other_, 0, MPI_COMM_WORLD,
                &requests_[i]);
    }
    MPI_Waitall(static_cast<int>(count), requests_.data(), MPI_STATUSES_IGNORE);
  }

 private:
  int other_ = 0;
  std::array<MPI_Request, tool::widest_window> requests_{};
};

void take_part(const workload& work) {
  mpi_link link;
  tool::pin_to_core(link.client() ? 0 : 1);
  run(link, link.client(), work,
      fmt::format("Open MPI {}.{}", OMPI_MAJOR_VERSION, OMPI_MINOR_VERSION));
}

}  // namespace
}  // namespace weft::compare::with_mpi

int main(int count, char** arguments) {
  return weft::compare::run_program(count, arguments, weft::compare::with_mpi::take_part);
}
