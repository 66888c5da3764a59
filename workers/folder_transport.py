"""kombu's `filesystem://` transport, made safe for a reader and a writer that run at once.

The stock transport creates a message's file and then fills it, while its reader takes no lock. A reader that
comes in between finds no JSON, and the worker dies. Its table of exchanges has the same gap.
"""

import time
import uuid
from pathlib import Path

from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):  # type: ignore[misc]
    # Only fan-out uses the table of exchanges.
    supports_fanout = False

    def _put(self, queue: str, payload: object, **_options: object) -> None:
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}.draft"
        draft.write_text(dumps(payload), encoding="utf-8")
        draft.rename(draft.with_suffix(f".{queue}.msg"))

    def get_table(self, exchange: str) -> object:
        return self.state.exchanges[exchange]["table"]


class Transport(filesystem.Transport):  # type: ignore[misc]
    Channel = Channel
