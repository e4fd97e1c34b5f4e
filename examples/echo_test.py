"""Stops echo_server with a real signal while clients keep it busy. Takes the two programs' paths."""

import contextlib
import signal
import subprocess
import sys
import unittest

SERVER, CLIENT = sys.argv[1:3]


def next_line(program: subprocess.Popen[str]) -> str:
    assert program.stdout is not None
    return program.stdout.readline().strip()


class EchoTest(unittest.TestCase):
    def setUp(self) -> None:
        self.running = self.enterContext(contextlib.ExitStack())

    def start(self, *command: str) -> subprocess.Popen[str]:
        program = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.running.enter_context(program)
        self.running.callback(program.kill)
        return program

    def busy_clients(self, address: str, count: int) -> list[subprocess.Popen[str]]:
        clients = [self.start(CLIENT, address) for _ in range(count)]
        for each in clients:
            self.assertEqual(next_line(each), "the server answers")
        return clients

    def final_count(self, program: subprocess.Popen[str]) -> int:
        line = next_line(program)
        self.assertEqual(program.wait(60), 0, line)
        return int(line.split()[0])

    def test_every_answer_arrives_before_the_server_exits(self) -> None:
        for local in ("tcp://127.0.0.1:0", "udp://127.0.0.1:0", "shm://"):
            with self.subTest(local):
                server = self.start(SERVER, local)
                clients = self.busy_clients(next_line(server), 4)
                server.send_signal(signal.SIGTERM)
                self.assertEqual(self.final_count(server), sum(map(self.final_count, clients)))

    def test_a_killed_client_is_reported_and_the_others_go_on(self) -> None:
        server = self.start(SERVER, "shm://")
        address = next_line(server)
        self.busy_clients(address, 1)[0].kill()
        self.assertIn("the peer was lost", next_line(server))
        (survivor,) = self.busy_clients(address, 1)
        server.send_signal(signal.SIGINT)
        self.assertGreater(self.final_count(server), self.final_count(survivor))

    def test_a_client_tells_a_killed_server_from_a_stopped_one(self) -> None:
        server = self.start(SERVER, "shm://")
        (client,) = self.busy_clients(next_line(server), 1)
        server.kill()
        self.assertIn("the peer was lost", next_line(client))
        self.assertEqual(client.wait(60), 1)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
