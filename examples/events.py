"""Writes the walk-through's input to the current folder: 100,000 JSON events, in three shapes."""

import json
from datetime import date, timedelta
from pathlib import Path

ACTIONS = ["open", "close", "click"]


def write(name: str, *fields: str) -> None:
    with Path(name).open("w") as file:
        for number in range(100_000):
            event = {
                "action": ACTIONS[number % 3],
                "date": str(date(2025, 1, 1) + timedelta(days=number % 28)),
                "id": number,
                "device": f"device-{number % 7}",
            }
            print(json.dumps({field: event[field] for field in fields}), file=file)


if __name__ == "__main__":
    write("events.json", "action", "date", "id")
    write("without_id.json", "action", "date")
    write("with_device.json", "action", "date", "device")
