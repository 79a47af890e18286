"""An SO-101's STS3215 servos behind a pseudo-terminal, as Feetech's memory table describes them."""

import json
import os
import random

import numpy as np

from servo_bus import SYNC_READ, SYNC_WRITE, ServoBus

NAMES = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
RANGES = [(750, 3350), (880, 3250), (900, 3110), (870, 3190), (0, 4095), (2030, 3480)]
LEADER_RANGES = [(700, 3320), (800, 3180), (950, 3150), (830, 3140), (0, 4095), (2040, 3250)]
TICKS = 4096 / (2 * np.pi)
LOWEST, HIGHEST, PHASE, OFFSET, MODE, OVERLOAD_TIME, OVERLOAD_PERCENT = 9, 11, 18, 31, 33, 35, 36
TORQUE, GOAL, SPEED, STRENGTH, LOCK, POSITION, LOAD, STATUS = 40, 42, 46, 48, 55, 56, 60, 65
WORDS = {LOWEST, HIGHEST, OFFSET, GOAL, SPEED, STRENGTH, POSITION, LOAD}
SIGN_BITS = {OFFSET: 11, POSITION: 15, LOAD: 10}
HOT, OVERLOADED = 4, 32


class StsServo:
    """Where the table is silent it does the worst: it keeps a stale goal, and goes there at once.

    A goal switches the torque on. `path` has where its shaft was, and `stops` bound that.
    """

    def __init__(self, position, ends, offset):
        self.stored = {LOWEST: ends[0], HIGHEST: ends[1], OFFSET: offset, PHASE: 12, MODE: 0}
        self.stored |= {OVERLOAD_TIME: 200, OVERLOAD_PERCENT: 80}
        self.table, self.path, self.switches = {POSITION: position}, [position], []
        self.stops = (0, 4095)
        self.cut_power()
        # LeRobot leaves it so.
        self.table[LOCK] = 0

    def cut_power(self):
        self.table |= self.stored | {TORQUE: 0, GOAL: 0, SPEED: 0, STRENGTH: 1000, LOCK: 1}
        self.table |= {LOAD: 0, STATUS: 0}

    def guide(self, position):
        self.table[POSITION], self.path = position, [position]

    def write(self, address, value):
        table, had_torque = self.table, self.table[TORQUE]
        table[address] = value
        if address < TORQUE and not table[LOCK]:
            self.stored[address] = value
        if address == GOAL:
            table |= {TORQUE: 1, STATUS: table[STATUS] & ~OVERLOADED}
        if table[TORQUE] != had_torque:
            self.switches.append(table[TORQUE])
        if table[TORQUE]:
            self.drive(min(max(table[GOAL], table[LOWEST]), table[HIGHEST]))

    def drive(self, goal):
        table = self.table
        table[POSITION] = position = min(max(goal, self.stops[0]), self.stops[1])
        table[LOAD] = min(max(10 * (goal - position), -table[STRENGTH]), table[STRENGTH])
        self.path.append(position)

    def read(self, start, length):
        memory = bytearray(128)
        for address, value in list(self.table.items()):
            coded = value if value >= 0 else -value | 1 << SIGN_BITS[address]
            size = 2 if address in WORDS else 1
            memory[address : address + size] = coded.to_bytes(size, "little")
        return bytes(memory[start : start + length])


class StsBus(ServoBus):
    """A calibrated arm in a `pose` of radians. Its `file` is where LeRobot would have put it."""

    def __init__(self, link, pose, folder, leader=False):
        super().__init__(link, [])
        self.ranges = LEADER_RANGES if leader else RANGES
        offsets = random.Random(leader).sample(range(-2047, 2048), 6)
        rows = zip(self.ticks(pose), self.ranges, offsets, strict=True)
        self.servos = {i: StsServo(*row) for i, row in enumerate(rows, 1)}
        self.file = folder / ("teleoperators/so_leader" if leader else "robots/so_follower")
        self.file.mkdir(parents=True, exist_ok=True)
        self.file /= f"{link.name}.json"
        keys = {"homing_offset": OFFSET, "range_min": LOWEST, "range_max": HIGHEST}
        motors = {
            name: {"id": i, "drive_mode": 0} | {key: servo.table[at] for key, at in keys.items()}
            for name, (i, servo) in zip(NAMES, self.servos.items(), strict=True)
        }
        self.file.write_text(json.dumps(motors, indent=4))

    def ticks(self, pose):
        zeros = [*np.mean(self.ranges[:5], axis=1), self.ranges[5][0] + 0.174 * TICKS]
        return np.rint(zeros + TICKS * np.array(pose)).astype(int).tolist()

    def guide(self, pose):
        for servo, ticks in zip(self.servos.values(), self.ticks(pose), strict=True):
            servo.guide(ticks % 4096)

    def column(self, address):
        return [servo.table[address] for servo in self.servos.values()]

    def _length(self, packet):
        return 4 + packet[3]

    def _receive(self, packet):
        if not packet.startswith(b"\xff\xff\xfe") or sum(packet[2:]) % 256 != 255:
            return
        instruction, address, size, rest = *packet[4:7], packet[7:-1]
        if instruction == SYNC_WRITE:
            for i in range(0, len(rest), size + 1):
                if rest[i] in self.servos:
                    value = int.from_bytes(rest[i + 1 : i + 1 + size], "little")
                    self.servos[rest[i]].write(address, value)
        elif instruction == SYNC_READ:
            answers = b""
            for number in filter(self.servos.__contains__, rest):
                servo = self.servos[number]
                body = bytes([number, size + 2, servo.table[STATUS]]) + servo.read(address, size)
                answers += b"\xff\xff" + body + bytes([~sum(body) & 0xFF])
            os.write(self._master, self._disturb(answers))
