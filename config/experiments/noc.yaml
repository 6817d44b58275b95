# The spiking chip's network and mappers, which the target `snn` measures; docs/papers/noc.md explains them.
seed: 0
device: xc7z045
# Virtual channels that a port brings to its router's pool, how many of them it keeps, and packets in each.
pool: {channels: 2, reserve: 1, depth: 4}
# The seconds that the integer programme may take, and the partitions that a remapping may move.
time_limit: 60
moves: 16

quick:
  # Chip sizes of the curves. The largest gives the metrics, and must hold the recorded network.
  cores: [16]
  # Beside the shared pool and the private channels: fifo, plain, deep.
  others: [plain]
  # Of each synthetic pattern.
  packets_a_core: 300
  soaks:
    - {cores: 16, crossing: false, packets: 50000}
  # Sizes of pool to prove. A mesh's routers have from three to six ports.
  proved_ports: [2]
  synthesise: {cores: 4, variants: [shared]}

paper:
  cores: [16, 64]
  others: [fifo, plain, deep]
  packets_a_core: 1000
  soaks:
    - {cores: 16, crossing: false, packets: 10000000}
    - {cores: 16, crossing: true, packets: 200000}
    - {cores: 64, crossing: false, packets: 200000}
  proved_ports: [4, 5, 6]
  synthesise: {cores: 16, variants: [shared, private, plain]}
