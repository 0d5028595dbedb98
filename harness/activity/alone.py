"""The supervisor of a server that has no daemon, and so writes the log itself."""

from harness.activity.log import ActivityLog
from harness.calls.redaction import Aim, CallRecord
from harness.calls.supervisor import Refusals, Supervisor


class OwnLog(Supervisor):
    def __init__(self, log: ActivityLog) -> None:
        super().__init__()
        self._log = log

    async def record_aim(self, aim: Aim) -> None:
        self._log.calls[aim.call_id].aim(aim)

    async def record(self, record: CallRecord) -> None:
        self._log.calls[record.call_id].complete(record)

    async def record_refusals(self, refusals: Refusals) -> None:
        self._log.refused(refusals)
