"""The real pynvml, answering from `$GPUS`: a JSON list of cards, or one of NVML's error codes.

A card may have name, used and total (GiB), load, processes, mode, slices and denied.
"""

import json
import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path
from types import SimpleNamespace

_elsewhere = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
_spec = PathFinder.find_spec("pynvml", _elsewhere)
nvml = sys.modules["pynvml"] = module_from_spec(_spec)
_spec.loader.exec_module(nvml)
CARDS = json.loads(os.environ["GPUS"])


def refuse(code=nvml.NVML_ERROR_NOT_SUPPORTED):
    raise nvml.NVMLError(code)


def card_at(index):
    if CARDS[index].get("denied"):
        refuse(nvml.NVML_ERROR_NO_PERMISSION)
    return CARDS[index] | {"uuid": f"GPU-{index}abc"}


def slice_at(card, place):
    if place >= len(card["slices"]):
        refuse(nvml.NVML_ERROR_NOT_FOUND)
    return card["slices"][place] | {"uuid": f"MIG-{card['uuid'][4]}{place}"}


def memory(card, version=None):
    return SimpleNamespace(
        used=int(card.get("used", 0) * 2**30), total=card.get("total", 80) * 2**30
    )


def processes(card):
    return [SimpleNamespace(pid=1, usedGpuMemory=None)] * card.get("processes", 0)


for name, answer in {
    "Init": lambda: refuse(CARDS) if isinstance(CARDS, int) else None,
    "Shutdown": lambda: None,
    "DeviceGetCount": lambda: len(CARDS),
    "DeviceGetHandleByIndex": card_at,
    "DeviceGetUUID": lambda card: card["uuid"],
    "DeviceGetName": lambda card: card.get("name", "H100"),
    "DeviceGetMemoryInfo": memory,
    "DeviceGetUtilizationRates": lambda card: SimpleNamespace(gpu=card.get("load", 0)),
    "DeviceGetComputeRunningProcesses": processes,
    "DeviceGetComputeMode": lambda card: card.get("mode", 0),
    "DeviceGetMigMode": lambda card: [1, 1] if "slices" in card else refuse(),
    "DeviceGetMaxMigDeviceCount": lambda card: 7,
    "DeviceGetMigDeviceHandleByIndex": slice_at,
    "DeviceGetPowerUsage": lambda card: refuse(),
    "DeviceGetTemperature": lambda card, sensor: refuse(),
}.items():
    assert hasattr(nvml, f"nvml{name}")
    setattr(nvml, f"nvml{name}", answer)
