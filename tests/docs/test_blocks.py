"""Every fenced block of the manual is checked here. Those that start commands also run in tests/install."""

import ast
import json
import re
from importlib import import_module
from pathlib import Path
from unittest.mock import create_autospec

import pytest
import yaml

import reward_client
from reward_service.core.catalog import current_catalog
from reward_service.core.recipe_parser import parse_recipe
from reward_service.core.settings import read_settings, use_settings
from tests.docs.commands import check_command, commands_of, output_of, runs_from_wheels
from tests.docs.manual import BLOCKS, DOCUMENTED_URL, REPOSITORY, shows
from tests.sandbox.remote.standins.piston import RAISED_CAPS
from tests.trainers.test_verl import managed

RIGHT = "So.\n</think>\n\\boxed{2}"


def part_of(actual, shown):
    """Return the response without the keys that the page leaves out."""
    if isinstance(actual, dict) and isinstance(shown, dict):
        return {key: part_of(actual.get(key), value) for key, value in shown.items()}
    if isinstance(actual, list) and isinstance(shown, list) and len(actual) == len(shown):
        return list(map(part_of, actual, shown))
    return pytest.approx(actual) if isinstance(actual, float) else actual


def send(body, block, server):
    assert block.output, "Show the response in a `json output` block."
    response, shown = server.http.post("/score", content=body), json.loads(block.output)
    assert response.is_success, response.text
    assert part_of(response.json(), shown) == shown


def check_request(block, server):
    send(block.code, block, server)


def check_shell(block, server):
    assert not output_of(block) or runs_from_wheels(block), "Nothing would check this output."
    for words in commands_of(block):
        if words[0] == "curl":
            assert words[1:-1] == ["-s", f"{DOCUMENTED_URL}/score", "-d"]
            send(words[-1], block, server)
        else:
            check_command(words)


def check_program(block, server):
    ast.parse(block.code)
    assert block.output, "Show what it prints in a `text output` block, for tests/install to compare."


def check_file_is_used(block, server):
    later = [other for other in BLOCKS if other.page == block.page and other.line > block.line]
    running = [other.code for other in filter(runs_from_wheels, later)]
    assert Path(block.path).parts[0] in "".join(running), "No example that runs uses this file."


def check_quote(block, server):
    assert shows(f"...{block.code}...", (REPOSITORY / block.path).read_text())


def check_recipe(block, server):
    with use_settings(read_settings(judge_url=server.url, judge_model="never asked")):
        parse_recipe(yaml.safe_load(block.code)["rewards"], current_catalog(), "rewards")


def check_trl(block, server):
    """Run it with a stand-in trainer, which calls each function as TRL does. tests/training has TRL."""

    def trainer(reward_funcs, **_):
        batch = {"prompts": ["1+1?<think>\n"] * 2, "completions": [RIGHT, "\\boxed{2}"], "answer": ["2"] * 2}
        scores = [function(**batch, completion_ids=[[1]] * 2) for function in reward_funcs]
        return [sum(filter(None, row)) for row in zip(*scores, strict=True)]

    names = {"GRPOTrainer": trainer, "model": None, "dataset": None}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REWARD_URL", server.url)
        exec(block.code, names)
    assert names["trainer"] == [1, 0]


def at_server(text, server):
    return text.replace("http://x:TOKEN@host:8790", server.url)


def check_verl(block, server):
    config = yaml.safe_load(at_server(block.code, server))["reward"]["custom_reward_function"]
    assert callable(getattr(import_module(config["path"].removeprefix("pkg://")), config["name"]))
    assert reward_client.compute_score("gsm8k", RIGHT, "2", {}, **config["reward_kwargs"])["score"] == 1


def check_verl_manager(block, server):
    config = yaml.safe_load(at_server(block.code, server))["reward"]
    manager = config["reward_manager"]
    assert getattr(
        import_module(manager["module"]["path"].removeprefix("pkg://")), manager["name"]
    ).run_single
    assert managed(**config["reward_kwargs"], prefill="<think>\n", written=RIGHT)["reward_score"] == 1


def check_adapter_urls(block, server):
    openrlhf, slime = re.findall("'(http.*)'", at_server(block.code, server))
    body = {"query": [f"1+1?{RIGHT}"], "prompts": ["1+1?"], "labels": ["2"]}
    assert server.http.post(openrlhf, json=body).json()["rewards"] == 1
    assert server.http.post(slime, json={"prompt": "1+1?", "response": RIGHT, "label": "2"}).json() == 1


def check_sdk(block, server):
    """Run it on the provider's SDK. Stand-ins with the same signatures replace the calls that go out."""
    from e2b import Template
    from morphcloud.api import Snapshot, SnapshotAPI

    snapshot = create_autospec(Snapshot, instance=True)
    build, create = (
        create_autospec(Template.build),
        create_autospec(SnapshotAPI.create, return_value=snapshot),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MORPH_API_KEY", "stand-in")
        patch.setattr(Template, "build", build)
        patch.setattr(SnapshotAPI, "create", create)
        exec(block.code, {})
    assert build.called or snapshot.setup.called


def check_piston_caps(block, server):
    assert block.code.split() == [f"PISTON_{name.upper()}={cap}" for name, cap in RAISED_CAPS.items()]


def check_query(block, server):
    server.score(["accuracy"], [{"answer": "1", "completions": ["1"]}])
    assert all(server.metric(name) for name in re.findall(r"reward_\w+", block.code))


def check_ray_relabelling(block, server):
    """tests/deploy finds this series and this label among Ray's metrics."""
    name, instance = yaml.safe_load(block.code)["metric_relabel_configs"]
    assert re.fullmatch(name["regex"], "ray_reward_groups_total")[1] == "reward_groups_total"
    assert (instance["source_labels"], instance["target_label"]) == (["WorkerId"], "instance")


CHECKS = {
    "json": check_request,
    "sh": check_shell,
    "console": check_shell,
    "python": check_program,
    "python file": check_file_is_used,
    "yaml file": check_file_is_used,
    "python from": check_quote,
    "yaml": check_recipe,
    "python trl": check_trl,
    "yaml verl": check_verl,
    "yaml verl-manager": check_verl_manager,
    "text adapters": check_adapter_urls,
    "python sdk": check_sdk,
    "ini piston": check_piston_caps,
    "promql": check_query,
    "yaml ray": check_ray_relabelling,
}


@pytest.mark.parametrize("block", BLOCKS, ids=str)
def test_a_block_holds(block, server):
    assert block.kind in CHECKS, f"Nothing checks a block of this kind. The kinds are: {', '.join(CHECKS)}."
    assert not block.output or block.kind in ("json", "sh", "python"), "Nothing would check this output."
    CHECKS[block.kind](block, server)
