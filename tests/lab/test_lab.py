"""The lab itself: were its faults without effect, the other tests would prove nothing."""

import pytest

from support.lab import drop, qpload

pytestmark = pytest.mark.faults


def test_the_wire_between_the_devices_carries_traffic_and_can_be_cut():
    with qpload("send", "rxe1", to="rxe0", seconds=2) as sender:
        assert sender.wait_for_line("status").startswith("status 0 ")
    with drop("iifname veth0"), qpload("send", "rxe1", to="rxe0", seconds=2, retries=2) as sender:
        assert sender.wait_for_line("status") == "status 12 delivered 0"
