@0xd3a7c1f49b52e806;

interface Echo {
  echo @0 (data :Data) -> (data :Data);
}
