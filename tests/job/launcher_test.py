"""Jobs under mpirun, on one host. rank.cpp says what its arguments do."""

import json
import subprocess
import unittest

from mpirun import RANK, SHUFFLE, SURVIVING, WEFT, enter_private_network, lines, mpirun, skip_unless_installed
from running import run

PAIR = ["0 of 2: self shm", "1 of 2: shm self"]
# LeakSanitizer cannot check a forked child of a threaded process, nor name an unloaded plug-in.
NO_LEAK_CHECK = ["env", "ASAN_OPTIONS=detect_leaks=0"]


class LauncherTest(unittest.TestCase):
    def assert_prints(self, result: subprocess.CompletedProcess[str], expected: list[str]) -> None:
        self.assertEqual((result.returncode, result.stderr, lines(result)), (0, "", expected))

    def assert_lines(self, result: subprocess.CompletedProcess[str], *patterns: str) -> None:
        self.assertEqual(len(lines(result)), len(patterns), result)
        for line, pattern in zip(lines(result), patterns):
            self.assertRegex(line, pattern)

    def test_ranks_on_one_host_use_the_ring_and_leave_the_process_alone(self) -> None:
        self.assert_prints(
            mpirun(*[[*NO_LEAK_CHECK, RANK, "guest"]] * 3),
            ["0 of 3: self shm shm", "1 of 3: shm self shm", "2 of 3: shm shm self"],
        )

    def test_a_rank_without_the_ring_uses_the_transport_while_the_rest_keep_the_ring(self) -> None:
        rank = [RANK, "interface=lo", "transport=udp"]
        self.assert_prints(
            mpirun(rank, [*rank, "no_ring"], rank),
            ["0 of 3: self udp shm", "1 of 3: udp self udp", "2 of 3: shm udp self"],
        )

    def test_a_process_can_join_again(self) -> None:
        self.assert_prints(mpirun(*[[RANK, "twice"]] * 2), sorted(PAIR * 2))

    def test_mpi_can_start_before_or_after_the_join(self) -> None:
        for when in ("before", "after"):
            with self.subTest(when=when):
                rank = [*NO_LEAK_CHECK, RANK, f"mpi={when}"]
                self.assert_prints(mpirun(rank, rank), PAIR)

    def test_a_stranger_with_the_engines_secret_cannot_pose_as_a_rank(self) -> None:
        for transport in ("shm", "tcp"):
            with self.subTest(transport=transport):
                rank = [RANK, "secret=known", "interface=lo", *(["no_ring"] if transport == "tcp" else [])]
                self.assert_prints(
                    mpirun(rank, [*rank, "stranger"]),
                    [line.replace("shm", transport) for line in PAIR] + ["the stranger was refused"],
                )

    def test_ranks_must_also_share_the_engines_secret(self) -> None:
        self.assert_lines(
            mpirun([RANK, "secret=one"], [RANK, "secret=another"]),
            "^rank_failed: rank 1 failed to join: .*same secret",
            "^unreachable: rank 0 cannot be reached at .*same secret",
        )

    def test_a_wrong_interface_on_one_rank_tells_all_the_candidates(self) -> None:
        self.assert_lines(
            mpirun([RANK], [RANK, "interface=no-such0"]),
            r'^bad_option: no running interface is named "no-such0"; this host has lo \(127',
            r"^rank_failed: rank 1 failed to join: .*no-such0.* lo \(127",
        )

    def test_a_rank_with_no_budget_left_tells_the_others(self) -> None:
        self.assert_lines(
            mpirun([RANK], [RANK, "full"]),
            "^rank_failed: rank 1 failed to join: .*budget has no room",
            "^unreachable: .*budget has no room",
        )

    def test_a_rank_that_dies_before_the_exchange_fails_the_others(self) -> None:
        result = mpirun([RANK, "timeout=1"], [RANK, "die=before"], flags=SURVIVING)
        self.assert_lines(result, "^timed_out: the job was not whole after 1 s")

    def test_a_rank_that_dies_during_the_exchange_fails_the_others(self) -> None:
        result = mpirun([RANK, "timeout=1"], [RANK, "die=exchanging"], [RANK, "die=before"], flags=SURVIVING)
        self.assert_lines(result, "^(timed_out|launcher_failed|rank_failed): ")

    def test_a_rank_that_dies_after_the_exchange_fails_the_others(self) -> None:
        for dying in (0, 2):
            with self.subTest(dying=dying):
                ranks = [[RANK, "die=connecting" if rank == dying else "timeout=1"] for rank in range(3)]
                result = mpirun(*ranks, flags=SURVIVING)
                # A rank may be dialling the dead one, or one that has already given up.
                self.assert_lines(result, *["^(timed_out|launcher_failed|rank_failed|unreachable): "] * 2)

    def test_a_cancelled_join_ends_at_once_and_is_the_last(self) -> None:
        result = mpirun([RANK, "cancel", "twice"], [RANK, "die=before"], flags=SURVIVING)
        self.assert_lines(result, "^aborted: ", "^out_of_step: ")
        self.assertNotIn("finalize", result.stderr)

    def test_only_terminal_cancellation_ends_a_join(self) -> None:
        for emitted, ending in (("terminal", "^aborted$"), ("weaker", "^timed_out$")):
            with self.subTest(emitted=emitted):
                result = mpirun([RANK, f"emit={emitted}"], [RANK, "die=before"], flags=SURVIVING)
                self.assert_lines(result, ending)

    def test_the_loop_can_be_stopped_and_destroyed_during_a_join(self) -> None:
        checked = ["sh", "-c", '"$0" stop; echo "status $?"', RANK]
        self.assert_lines(mpirun(checked, [RANK, "die=before"], flags=SURVIVING), "^status 0$")

    def test_a_launcher_without_pmix_is_an_error_and_not_many_jobs_of_one(self) -> None:
        self.assert_lines(run([RANK], SLURM_STEP_NUM_TASKS="4"), "^pmix_missing: .*srun --mpi=pmix")
        self.assert_prints(run([RANK], SLURM_NTASKS="4", PMI_SIZE="1"), ["0 of 1: self"])

    def test_the_shuffle_example(self) -> None:
        self.assert_prints(mpirun(*[[SHUFFLE]] * 4), ["a job of 4 holds numbers that add up to 499500"])

    def test_alltoall_prints_each_size_once(self) -> None:
        command = [WEFT, "alltoall", "--size", "0,3,3,100K", "--seconds", "0.01", "--json"]
        for ranks, result in ((8, mpirun(*[command] * 8)), (1, run(command))):
            self.assertEqual((result.returncode, result.stderr), (0, ""))
            rows = [json.loads(line) for line in result.stdout.splitlines()]
            self.assertEqual([row["size"] for row in rows], [0, 3, 3, 102400])
            for row in rows:
                self.assertEqual((row["kind"], row["ranks"]), ("alltoall", ranks))
                self.assertGreater(row["messages"], 0)
                self.assertEqual(row["messages"] % (ranks * max(ranks - 1, 1)), 0)

    def test_alltoall_takes_a_wrong_interface_for_bad_usage(self) -> None:
        result = run([WEFT, "alltoall", "--interface", "no-such0"])
        self.assertEqual((result.returncode, result.stdout), (2, ""))
        self.assertIn("lo (127.0.0.1/8)", result.stderr)


if __name__ == "__main__":
    skip_unless_installed()
    enter_private_network()
    unittest.main()
