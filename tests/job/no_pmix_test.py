"""A build without PMIx."""

import unittest

from mpirun import RANK, enter_private_network, lines, mpirun, skip_unless_installed
from running import run


class NoPmixTest(unittest.TestCase):
    def test_with_no_launcher_it_is_a_job_of_one(self) -> None:
        self.assertEqual(lines(run([RANK])), ["0 of 1: self"])

    def test_under_a_launcher_every_rank_says_what_is_missing(self) -> None:
        said = lines(mpirun([RANK], [RANK]))
        self.assertEqual(len(said), 2)
        for line in said:
            self.assertRegex(line, "^pmix_missing: .*built without PMIx")


if __name__ == "__main__":
    skip_unless_installed()
    enter_private_network()
    unittest.main()
