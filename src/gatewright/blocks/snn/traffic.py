"""Who sends to whom: a partition's routes, and the graph and trace that the mappers and the network take."""

import numpy as np
from numpy.typing import NDArray

from gatewright.blocks.noc.graph import HOST, Flow, Graph, SpikeTrace
from gatewright.blocks.snn.isa import LANES
from gatewright.blocks.snn.model import Activity
from gatewright.blocks.snn.partition import Partition


def listeners(partition: Partition) -> NDArray[np.bool_]:
    """[page, part]: who takes a page's spikes. The last column, index HOST, is the host's."""
    listens = np.zeros((partition.pages, len(partition.parts) + 1), bool)
    for index, part in enumerate(partition.parts):
        listens[part.wiring.pages, index] = True
    listens[partition.ids[-1] // LANES, HOST] = True
    return listens


def spike_trace(partition: Partition, activity: Activity, ticks: int) -> SpikeTrace:
    """Every packet of a run with `ticks` ticks to a sample, in the order of time."""
    count = partition.pages * LANES
    sender, turn, rates = np.full(count, HOST), np.arange(count) / partition.ids[0].size, np.zeros(count)
    for index, part in enumerate(partition.parts):
        size = len(part.wiring.neurons)
        sender[part.first_id : part.first_id + size] = index
        turn[part.first_id : part.first_id + size] = np.arange(size) / size
    flows: dict[tuple[int, tuple[int, ...]], int] = {}
    flow_of_page = np.full(partition.pages, -1)
    for page, listens in enumerate(listeners(partition)):
        targets = tuple(np.flatnonzero(listens[:HOST]).tolist())
        if listens[HOST]:
            targets += (HOST,)
        if targets:
            flow_of_page[page] = flows.setdefault((int(sender[page * LANES]), targets), len(flows))
    flow, time = [], []
    for depth, (values, ids) in enumerate(zip(activity.values, partition.ids, strict=True)):
        sample, step, neuron = np.nonzero(values)
        rates[ids] = np.bincount(neuron, minlength=len(ids))
        flow.append(flow_of_page[ids[neuron] // LANES])
        time.append(sample * ticks + step + depth + turn[ids[neuron]])
    steps = activity.values[0].shape[0] * activity.values[0].shape[1]
    work = tuple(steps * part.wiring.cycles(rates[part.wiring.ids] / steps) for part in partition.parts)
    graph = Graph(len(partition.parts), tuple(Flow(*key) for key in flows), work)
    every_flow, every_time = np.concatenate(flow), np.concatenate(time)
    order = np.argsort(every_time, kind="stable")
    order = order[every_flow[order] >= 0]
    measured = SpikeTrace(graph, every_flow[order], every_time[order])
    return SpikeTrace(measured.measured_graph(), measured.flow, measured.time)
