"""Sandboxes that wait for a submission. They are made the same way with and without a GPU."""

import psutil
import pytest

from grader.devices.virtual.arena import HostArena
from grader.judge.rejection import Rejection
from grader.judge.sessions.sandbox import SandboxSession
from grader.messages import Attach, DeviceChoice, GpuProperties, Load, Ready
from grader.problems import Catalog
from grader.results import Mode, Verdict
from grader.sandbox.policy import MAX_SCRATCH_FILES, Isolation
from grader.sandbox.warm import WarmSandboxes
from tests.e2e.server import PATIENCE_SECONDS, wait_until
from tests.grader.dishonest.test_dishonest import HONEST, PROBLEM

DEVICE = DeviceChoice(kind="virtual")


class CountingServer:
    def __init__(self, server):
        self.sandboxes = []
        self._server = server

    def spawn(self, policy):
        self.sandboxes.append(self._server.spawn(policy))
        return self.sandboxes[-1]


@pytest.fixture
def server(grader):
    server = CountingServer(grader._machine.server)
    yield server
    for sandbox in server.sandboxes:
        sandbox.stop()


@pytest.fixture
def policy(grader):
    return grader._machine.policy_for("runner", PROBLEM)


def load(sandbox, source):
    with HostArena(4096) as arena:
        attach = Attach(arena_bytes=arena.size, gpu_memory_bytes=0)
        with SandboxSession(sandbox, arena, attach, PATIENCE_SECONDS, None) as session:
            request = Load(source=f"{source}\ndef solve(): pass", parameters=(), torch_uses=())
            return session.ask(request, Ready, 20)


def test_a_warm_sandbox_serves_once(server, policy):
    warm = WarmSandboxes(server)
    warm.order([policy], DEVICE)
    warm.order([policy], DEVICE)
    warm.wait_until_open()
    (sandbox,) = server.sandboxes

    assert warm.take(policy, DEVICE) is sandbox
    assert warm.take(policy, DEVICE) is not sandbox
    assert load(sandbox, "") == Ready()


def test_each_order_adds_one_up_to_the_stock(server, policy):
    warm, counts = WarmSandboxes(server), []
    for stock in (2, 2, 2, 1):
        warm.order([policy], DEVICE, stock)
        counts.append(len(server.sandboxes))

    assert counts == [1, 2, 2, 2]
    assert [warm.take(policy, DEVICE) for _ in range(2)] == server.sandboxes


def test_a_warm_sandbox_is_not_given_to_a_job_with_another_policy_or_device(server, policy):
    warm = WarmSandboxes(server)
    warm.order([policy], DEVICE)

    stricter = policy.model_copy(update={"hidden": (*policy.hidden, PROBLEM.folder.parent)})
    assert warm.take(stricter, DEVICE) is not server.sandboxes[0]
    older = DEVICE.model_copy(update={"properties": DEVICE.properties.model_copy(update={"capability": 80})})
    assert warm.take(policy, older) is not server.sandboxes[0]
    assert warm.take(policy, DEVICE) is server.sandboxes[0]


def test_an_order_for_another_device_leaves_the_stock_alone(server, policy):
    warm = WarmSandboxes(server)
    warm.order([policy], DEVICE)
    warm.order([policy], DeviceChoice(kind="virtual", properties=GpuProperties(capability=80)))

    assert warm.take(policy, DEVICE) is server.sandboxes[0]


@pytest.mark.parametrize("ending", ["replaced", "closed"])
def test_an_unwanted_one_is_ended(server, policy, ending):
    warm = WarmSandboxes(server)
    warm.order([policy], DEVICE)

    if ending == "replaced":
        warm.order([policy.model_copy(update={"memory_bytes": 1 << 30})], DEVICE)
    else:
        warm.close()

    assert server.sandboxes[0]._exit is not None


def test_a_warm_sandbox_that_has_died_is_replaced(grader, server, policy):
    fork_server = psutil.Process(grader._machine.server._process.pid)
    grader._machine.chores.finish()
    others = set(fork_server.children())
    warm = WarmSandboxes(server)
    warm.order([policy], DEVICE)
    warm.wait_until_open()

    (keeper,) = set(fork_server.children()) - others
    keeper.children()[0].kill()
    wait_until(lambda: not keeper.is_running(), "the keeper had ended")

    assert load(warm.take(policy, DEVICE), "") == Ready()


def test_the_keeper_watches_a_warm_sandbox_once_it_is_taken(server, policy):
    only_the_keeper = policy.model_copy(update={"isolation": Isolation.SAME_USER, "cgroups": ()})
    source = f"for name in range({MAX_SCRATCH_FILES + 1}): open(str(name), 'w').close()\nwhile True: pass"

    with pytest.raises(Rejection, match="wrote more than"):
        load(WarmSandboxes(server).take(only_the_keeper, DEVICE), source)


def test_one_warm_sandbox_suits_every_built_in_problem_and_another_folder_is_hidden_too(grader):
    machine = grader._machine

    assert len({machine.policy_for("runner", problem) for problem in Catalog().problems()}) == 1
    assert PROBLEM.folder.resolve() in machine.policy_for("runner", PROBLEM).hidden


def test_a_grading_uses_the_warm_sandboxes_that_the_last_one_left(grader):
    machine = grader._machine
    grader.grade(PROBLEM, HONEST, Mode.RUN)
    machine.chores.finish()
    waiting = [sandbox._sandbox for sandbox in machine.warm._sandboxes]

    assert grader.grade(PROBLEM, HONEST).verdict is Verdict.ACCEPTED
    machine.chores.finish()
    assert [sandbox._exit is not None for sandbox in waiting] == [True, True]
