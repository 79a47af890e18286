"""X-series servos behind a pseudo-terminal, speaking Protocol 2.0 over a bad cable."""

import os
import random
import select
import struct
import threading
import time
import tty

HEADER = b"\xff\xff\xfd\x00"
SYNC_READ, SYNC_WRITE, STATUS = 0x82, 0x83, 0x55
MODE, TORQUE, ERROR, WATCHDOG, GOAL, POSITION = 11, 64, 70, 98, 116, 132
DRIVE, HOMING, HIGHEST, LOWEST, PWM, CURRENT = 10, 20, 48, 52, 100, 102
FULL_STRENGTH = {PWM: 885, CURRENT: 1193}
TRIPPED, TURN = 0xFF, 4096


def crc(data):
    """CRC-16/BUYPASS."""
    total = 0
    for byte in data:
        total ^= byte << 8
        for _ in range(8):
            total = (total << 1 ^ 0x8005 if total & 0x8000 else total << 1) & 0xFFFF
    return struct.pack("<H", total)


class Servo:
    """Powered on: no torque, a stale goal, and a watchdog that an earlier program left tripped.

    As in ROBOTIS's manual, its position counts turns until a reset, and mode 3 takes only goals
    within the limits. `path` has where its shaft was, which no reset changes.
    """

    def __init__(self, position):
        self.table = {MODE: 3, TORQUE: 0, ERROR: 0, WATCHDOG: TRIPPED, GOAL: 0, POSITION: position}
        self.table |= {DRIVE: 0, HOMING: 0, LOWEST: 0, HIGHEST: TURN - 1} | FULL_STRENGTH
        self.path, self.switches, self.modes = [position], [], {3, 4, 5}
        self._forgotten = 0

    def guide(self, shaft):
        self.table[POSITION], self.path = shaft - self._forgotten, [shaft]

    def cut_power(self):
        self.table |= {TORQUE: 0} | FULL_STRENGTH
        self._forget_turns()

    def write(self, address, value):
        table = self.table
        if self._refuses(address, value):
            return
        if address == TORQUE and value != table[TORQUE]:
            self.switches.append(value)
            if value and table[MODE] == 3:
                self._forget_turns()
        if address == MODE:
            table |= FULL_STRENGTH
            self._forget_turns()
        table[address] = value
        if table[TORQUE]:
            table[POSITION] = table[GOAL]
            self.path.append(table[GOAL] + self._forgotten)

    def _refuses(self, address, value):
        table = self.table
        if address == GOAL:
            outside = table[MODE] == 3 and not table[LOWEST] <= value <= table[HIGHEST]
            return outside or table[WATCHDOG] == TRIPPED
        return address == MODE and (table[TORQUE] or value not in self.modes)

    def _forget_turns(self):
        turns, self.table[POSITION] = divmod(self.table[POSITION], TURN)
        self._forgotten += turns * TURN


class ServoBus:
    """`trouble` is the share of packets that are dropped, delayed or corrupted."""

    def __init__(self, link, positions, trouble=0.0):
        self.servos = {11 + i: Servo(position) for i, position in enumerate(positions)}
        self.link, self.trouble, self.troubles = link, trouble, set()
        self._random = random.Random(0)
        self.plug()

    def plug(self):
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        self.link.symlink_to(os.ttyname(self._slave))
        self._plugged = True
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def unplug(self):
        self._plugged = False
        self._thread.join()
        self.link.unlink()
        os.close(self._master)
        os.close(self._slave)

    def _serve(self):
        pending = b""
        while self._plugged:
            if select.select([self._master], [], [], 0.01)[0]:
                pending += os.read(self._master, 4096)
            while len(pending) >= 7 and len(pending) >= (end := self._length(pending)):
                packet, pending = self._disturb(pending[:end]), pending[end:]
                self._receive(packet)

    def _length(self, packet):
        return 7 + packet[5] + 256 * packet[6]

    def _receive(self, packet):
        if packet.startswith(HEADER) and crc(packet[:-2]) == packet[-2:]:
            self._obey(packet[7], packet[8:-2].replace(b"\xff\xff\xfd\xfd", b"\xff\xff\xfd"))

    def _obey(self, instruction, parameters):
        (address, size), rest = struct.unpack_from("<HH", parameters), parameters[4:]
        if instruction == SYNC_WRITE:
            for i in range(0, len(rest), size + 1):
                value = int.from_bytes(rest[i + 1 : i + 1 + size], "little", signed=size == 4)
                if rest[i] in self.servos:
                    self.servos[rest[i]].write(address, value)
        elif instruction == SYNC_READ:
            answers = b""
            for number in filter(self.servos.__contains__, rest):
                data = self.servos[number].table[address].to_bytes(size, "little", signed=size == 4)
                body = bytes([STATUS, 0]) + data.replace(b"\xff\xff\xfd", b"\xff\xff\xfd\xfd")
                packet = HEADER + struct.pack("<BH", number, len(body) + 2) + body
                answers += packet + crc(packet)
            os.write(self._master, self._disturb(answers))

    def _disturb(self, data):
        if not data or self._random.random() >= self.trouble:
            return data
        self.troubles.add(kind := self._random.choice(["drop", "delay", "corrupt"]))
        if kind == "delay":
            time.sleep(0.045)
            return data
        place = self._random.randrange(len(data))
        return (
            b""
            if kind == "drop"
            else data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :]
        )
