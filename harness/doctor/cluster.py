"""`harness doctor` on a gateway: a trial pod is started as a workspace's is, and examined from inside."""

from contextlib import closing, suppress
from dataclasses import replace

import anyio
from lightkube.resources.core_v1 import PersistentVolumeClaim, Pod

from harness.common.errors import HarnessError, first_cause
from harness.daemon.backends.kubernetes.cluster import Cluster, open_cluster
from harness.daemon.backends.kubernetes.manifests import TRIAL
from harness.daemon.backends.kubernetes.provision import Provider
from harness.daemon.backends.pod.wire import Examined, Failure, Request, Tag, decode, encode
from harness.doctor.exam import Exam
from harness.doctor.files import check_state_folder
from harness.doctor.rows import Fix, Row
from harness.doctor.secrets import check_secrets
from harness.doctor.server import check_control
from harness.paths import state_folder
from harness.policy.control_file import ControlFile
from harness.version import version

# The first pod on a node waits for the image.
START_SECONDS = 300
EXAM_SECONDS = 330
_CHECKS = ("cluster", "trial pod", "image", "network policy")
# The gateway has its own rows for these, or a pod has no need of them.
_NOT_OF_A_POD = ("control.toml", "state folder", "approval", "scope", "linger", "secret ")


def examine_cluster(control: ControlFile) -> list[Row]:
    exam = Exam(control.last_good(), control.path, state_folder())
    exam.add(check_control(control.path)[1], check_state_folder())
    anyio.run(_examine, exam, control)
    return exam.rows


async def _examine(exam: Exam, control: ControlFile) -> None:
    exam.add(*await check_secrets(exam))
    try:
        async with open_cluster(control) as cluster:
            await cluster.require_listed()
            client = cluster.api.client
            where = (
                f"The gateway can watch the namespace {client.namespace} at {client.config.cluster.server}."
            )
            exam.add(Row("cluster", "ok", where))
            found = await _try_pod(cluster, exam, control)
    except (HarnessError, OSError) as error:
        failed, *untried = (each for each in _CHECKS if all(row.check != each for row in exam.rows))
        exam.add(Row(failed, "fail", str(first_cause(error)), Fix("Fix the cause that is named here.")))
        for check in untried:
            exam.add(Row(check, "warn", f"Not tried, as `{failed}` failed.", Fix(f"Fix `{failed}` first.")))
    else:
        exam.add(_check_image(found), _check_network_policy(found))
        inside = (row for row in map(Row.from_parts, found.rows) if not row.check.startswith(_NOT_OF_A_POD))
        exam.add(*map(_for_a_pod, inside))


async def _try_pod(cluster: Cluster, exam: Exam, control: ControlFile) -> Examined:
    name, began = cluster.new_name(TRIAL), anyio.current_time()
    try:
        await cluster.create_claim(name, TRIAL)
        await cluster.create_pod(name, TRIAL, name)
        # As a spare is taken.
        await cluster.hand_over(PersistentVolumeClaim, name, TRIAL)
        await cluster.hand_over(Pod, name, TRIAL)
        await _until_running(cluster, name)
        with closing(await cluster.connect(name)) as wire:
            exam.add(_check_start(anyio.current_time() - began, cluster.config.start_seconds))
            api_server = cluster.api.client.config.cluster.server
            request = Request("examine", TRIAL, Provider(control, None, None).provision(), api_server)
            with anyio.move_on_after(EXAM_SECONDS), suppress(OSError):
                await wire.send(Tag.REQUEST, encode(Request, request))
                tag, content = await wire.receive()
                if tag != Tag.ANSWER:
                    raise HarnessError(decode(Failure, content).text)
                return decode(Examined, content)
            ending = await cluster.ending_of(name) or "the connection to it was lost"
            raise HarnessError(f"The trial pod did not finish its checks, as {ending}.")
    finally:
        await cluster.remove(Pod, name)
        await cluster.remove(PersistentVolumeClaim, name)


async def _until_running(cluster: Cluster, name: str) -> None:
    """A pod whose node has a complaint is given only as long as a call would give it."""
    began = anyio.current_time()
    while True:
        with anyio.move_on_after(cluster.config.start_seconds):
            return await cluster.until_running(name)
        waited, pod = anyio.current_time() - began, cluster.pods.get(name)
        if waited > START_SECONDS or (pod and pod.delay) or await cluster.api.last_warning(name):
            raise HarnessError(f"It did not start within {waited:.0f} s: {await cluster.why_late(name)}")


def _check_start(seconds: float, patience: float) -> Row:
    found = f"It started in {seconds:.1f} s, with a new volume claim, and took the gateway's connection."
    if seconds > patience:
        advice = (
            "A call waits less than that. Put the image on the nodes ahead, or set kubernetes.spare_pods."
        )
        return Row("trial pod", "warn", found, Fix(advice))
    return Row("trial pod", "ok", found)


def _check_image(found: Examined) -> Row:
    if found.version != version():
        text = f"The pod has version {found.version}, and the gateway {version()}."
        return Row("image", "fail", text, Fix("Set kubernetes.image to the gateway's own image."))
    return Row("image", "ok", f"The pod has the gateway's version, {found.version}.")


def _check_network_policy(found: Examined) -> Row:
    if found.reached:
        text = (
            "The pod could connect to the API server, so no NetworkPolicy holds it in. The browser's guard "
            "still does, but an app with `network = true` reaches the whole cluster."
        )
        advice = "Install the chart's NetworkPolicy, and a network plugin that enforces it."
        return Row("network policy", "warn", text, Fix(advice))
    return Row("network policy", "ok", "The pod could not connect to the API server.")


def _for_a_pod(row: Row) -> Row:
    """A command would change only the gateway's container, and not for long."""
    if not (row.fix.needs or row.fix.steps):
        return row
    return replace(row, fix=Fix(f"In the image, or on the nodes:\n{row.fix}"))
