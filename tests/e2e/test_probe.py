"""What `rdmatop probe` refuses before it needs a device. tests/connectx and tests/lab have the rest."""

import pytest

from support.programs import rdmatop


@pytest.mark.parametrize(
    "arguments, told",
    [
        (("--to", "mlx5_1", "--peer", "127.0.0.1"), "cannot be used with --peer"),
        (("--transport", "rd"), "--transport"),
        (("--tc", 256), "must be from 0 to 255"),
        (("--timeout", 21), "from 0.5 to 20"),
        (("--flows", 17), "--flows"),
        (("--like-pid", 2**31 - 1), "there is no process"),
        (("xrc-receiver",), "only the XRC check"),
        (("listen", "127.0.0.1:0"), "needs a shared token"),
        (("listen", ":0"), "has no valid host"),
        (("listen", "127.0.0.1"), "address and a port"),
    ],
)
def test_what_cannot_be_done_exits_with_2_and_the_reason(arguments, told):
    done = rdmatop("probe", *arguments, env={"RDMATOP_PROBE_TOKEN": ""}, status=2)
    assert told in done.stderr and done.stdout == ""
