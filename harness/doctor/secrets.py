"""Whether each secret can be read. No row shows a value."""

from harness.common.concealment import UNMISTAKABLE_CHARS
from harness.common.errors import HarnessError
from harness.common.tasks import together
from harness.doctor.exam import Exam
from harness.doctor.rows import Fix, Row
from harness.policy.secret_values import usable_value
from harness.policy.secrets import scripts_are_on


async def check_secrets(exam: Exam) -> list[Row]:
    return await together(_check(exam, name) for name in exam.config.secrets)


async def _check(exam: Exam, name: str) -> Row:
    secret, check = exam.config.secrets[name], f"secret {name}"
    try:
        value = await usable_value(exam.settings(), name)
    except HarnessError as error:
        advice = f"Correct its source, or secrets.{name} in {exam.config_path}."
        return Row(check, "fail", str(error), Fix(advice))
    if secret.scripts:
        return Row(
            check,
            "warn",
            scripts_are_on(name),
            Fix("Remove that setting, unless you are debugging the secret's sites."),
        )
    if secret.origins and len(value) < UNMISTAKABLE_CHARS:
        found = "It can be read, but is so short that an agent could guess it."
        return Row(check, "warn", found, Fix("Give it a long, random value."))
    return Row(check, "ok", f"It can be read. Its origins: {', '.join(secret.origins) or 'none'}.")
