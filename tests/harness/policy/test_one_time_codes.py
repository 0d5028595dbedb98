import base64

import pytest

from harness.policy.one_time_codes import Seed


def key(length):
    return base64.b32encode((b"1234567890" * 7)[:length]).decode()


@pytest.mark.parametrize(
    ("seed", "time", "code"),
    [  # RFC 6238, appendix B
        (f"otpauth://totp/a?secret={key(20)}&digits=8", 59, "94287082"),
        (f"otpauth://totp/a?secret={key(32)}&digits=8&algorithm=SHA256", 1111111109, "68084774"),
        (f"otpauth://totp/a?secret={key(64)}&digits=8&algorithm=SHA512", 20000000000, "47863826"),
        ("gezd gnbv gy3t qojq gezd gnbv gy3t qojq", 1111111109, "081804"),
    ],
)
def test_codes_are_the_standards(seed, time, code):
    assert Seed.parse(seed).code(time) == code


@pytest.mark.parametrize(
    "seed", ["189", "é", "otpauth://totp/a", "otpauth://totp/a?secret=GEZDGNBV&period=0"]
)
def test_what_is_no_seed_is_refused(seed):
    with pytest.raises(ValueError):
        Seed.parse(seed)
