"""Who takes part in a run, and on what terms."""

import random
from dataclasses import dataclass, field

import contestants
import stridewise as sw
from contestants import Contestant
from workloads import Workload

PEERS = list(contestants.peer_makers(cuda=False) | contestants.peer_makers(cuda=True))


@dataclass
class Arena:
    """Our devices, either all GPUs or none, and the peers that all of them meet."""

    devices: list[sw.Device]
    side: int
    rounds: int
    workloads: dict[str, Workload]
    seed: int | None = None
    peers: dict[str, Contestant] = field(default_factory=dict)
    missing: dict[str, str] = field(default_factory=dict)  # the reason for each absent peer

    def side_for(self, workload: str) -> int:
        """With a seed, each workload has its own odd side, within a fifth of the usual one."""
        if self.seed is None:
            return self.side
        factor = random.Random(f"{workload} {self.seed}").uniform(0.8, 1.2)
        return max(int(self.side * factor) | 1, 3)

    @property
    def gpu(self) -> bool:
        return is_gpu(self.devices[0])

    @property
    def ours(self) -> dict[str, Contestant]:
        return {device.name: contestants.ours(device.name) for device in self.devices}

    @property
    def everyone(self) -> dict[str, Contestant]:
        return self.ours | self.peers


def invite(names: list[str], gpu: bool) -> tuple[dict[str, Contestant], dict[str, str]]:
    """The peers that are there, and the reason for each that is not."""
    peers, missing = {}, {}
    for name, make in contestants.peer_makers(gpu).items():
        if name in names:
            try:
                peers[name] = make()
            except Exception as error:  # Each library has its own ways to fail.
                missing[name] = contestants.describe(error)
    return peers, missing


def is_gpu(device: sw.Device) -> bool:
    return bool(device.properties["type"] == "gpu")
