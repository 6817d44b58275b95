"""The host's end of gw_serial_link. docs/guide/boards.md gives the protocol."""

from __future__ import annotations

import struct
from binascii import crc_hqx
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import NamedTuple

import serial

from gatewright.errors import GatewrightError

BAUD = 3_000_000
_ESCAPE = b"\xdb"
_PIECES_IN_QUEUE = 4


class Command(IntEnum):
    RESET = 1
    IDENTIFY = 2
    PING = 3
    TO_STREAM = 4
    TO_ARGUMENTS = 5
    WRITE = 6
    READ = 7
    FRAME_END = 8
    REFUSED = 9

    @property
    def on_line(self) -> bytes:
        return _ESCAPE + bytes([self])


class _Ping(NamedTuple):
    tokens: int
    """How many entries of the board's queue its answer frees."""
    checksum: int


@contextmanager
def connect(port: str, identity: int, timeout: float = 5) -> Iterator[SerialLink]:
    """Reset the board's design, and check that it is the one with this `identity`."""
    try:
        with serial.Serial(port, BAUD, timeout=timeout, write_timeout=timeout, exclusive=True) as line:
            # An FTDI chip otherwise holds short answers for 16 ms. Only Linux's USB ports have the setting.
            with suppress(ValueError, AttributeError, NotImplementedError):
                line.set_low_latency_mode(True)
            yield SerialLink(line, identity)
    except OSError as error:
        raise GatewrightError(
            f"Cannot use the serial port {port}: {error}. Check the cable, your right to the port (the group "
            "dialout on Debian) and that no other program has it open."
        ) from None


class SerialLink:
    """A design's streams and registers, over an open serial line."""

    def __init__(self, line: serial.Serial, identity: int) -> None:
        self._line = line
        self._sent_sum = self._received_sum = 0
        self._pings: deque[_Ping] = deque()
        self._reads: list[int] = []
        self._frames: list[bytes] = []
        self._frame, self._unread = bytearray(), bytearray()

        line.reset_input_buffer()
        # The zero ends an escape that an interrupted host may have left open.
        line.write(b"\0" + Command.RESET.on_line + Command.IDENTIFY.on_line)
        if not line.read_until(Command.IDENTIFY.on_line).endswith(Command.IDENTIFY.on_line):
            raise GatewrightError(
                f"No Gatewright design answers on {line.port}. Load board/ulx3s.bit, and check the port."
            )
        found, queue_bits = divmod(self._word(), 16)
        if found != identity:
            raise GatewrightError(
                f"The board on {line.port} holds another design. Load this build's bitstream."
            )
        self._queue = 1 << queue_bits

    def write_registers(self, writes: Iterable[Iterable[int]]) -> None:
        """Write each word to its AXI-Lite address, given as (address, word)."""
        for address, word in writes:
            self._send(Command.TO_ARGUMENTS, struct.pack("<II", address, word % 2**32), Command.WRITE)
        self._flush()

    def read_register(self, address: int) -> int:
        self._send(Command.TO_ARGUMENTS, struct.pack("<II", address, 0), Command.READ)
        self._flush()
        return self._reads.pop()

    def exchange(self, pieces: Iterable[bytes], frames: int) -> list[bytes]:
        """Stream the bytes of whole beats in, and return those of the next `frames` frames out."""
        size = self._queue // _PIECES_IN_QUEUE - 2
        for piece in pieces:
            for start in range(0, len(piece), size):
                self._send(Command.TO_STREAM, piece[start : start + size])
        while len(self._frames) < frames:
            self._receive()
        self._flush()
        done, self._frames = self._frames[:frames], self._frames[frames:]
        return done

    def _send(self, before: Command, data: bytes, *after: Command) -> None:
        """The line has no flow control, so wait until pings show that the board's queue has room."""
        count = len(data) + len(after) + 2
        while count + sum(ping.tokens for ping in self._pings) > self._queue:
            self._receive()
        self._sent_sum = crc_hqx(data, self._sent_sum)
        self._pings.append(_Ping(count, self._sent_sum))
        ending = b"".join(command.on_line for command in (*after, Command.PING))
        self._line.write(before.on_line + data.replace(_ESCAPE, _ESCAPE + b"\0") + ending)
        while self._line.in_waiting:  # or a long answer would overrun the host's own buffer
            self._receive()

    def _flush(self) -> None:
        """Wait until the checksums have covered every byte in both directions."""
        self._send(Command.TO_STREAM, b"")
        while self._pings:
            self._receive()

    def _receive(self) -> None:
        token = self._token()
        if isinstance(token, bytes):
            self._frame += token
            self._received_sum = crc_hqx(token, self._received_sum)
        elif token == Command.FRAME_END:
            self._frames.append(bytes(self._frame))
            self._frame.clear()
        elif token == Command.READ:
            self._reads.append(self._word())
        elif token == Command.REFUSED:
            raise GatewrightError(
                "The design refused a register access. Use whole words at aligned addresses."
            )
        elif token == Command.PING and self._pings:
            if self._word() != self._received_sum << 16 | self._pings.popleft().checksum:
                raise self._garbled()
        else:
            raise self._garbled()

    def _word(self) -> int:
        tokens = [token for _ in range(4) if isinstance(token := self._token(), bytes)]
        if len(tokens) < 4:
            raise self._garbled()
        return int.from_bytes(b"".join(tokens), "little")

    def _token(self) -> bytes | int:
        """A data byte, or the number of a command."""
        if (first := self._byte()) != _ESCAPE:
            return first
        return self._byte()[0] or _ESCAPE

    def _byte(self) -> bytes:
        if not self._unread:
            self._unread += self._line.read(max(1, self._line.in_waiting))
        if not (byte := bytes(self._unread[:1])):
            raise GatewrightError(
                f"The board on {self._line.port} fell silent for {self._line.timeout:g} s. Check the cable "
                "and run again, with a longer --timeout if one frame takes that long."
            )
        del self._unread[0]
        return byte

    def _garbled(self) -> GatewrightError:
        return GatewrightError(
            f"Bytes were lost or changed on {self._line.port}. Check the cable and run again."
        )
