"""Routes, named recipes and `only_if`, through a real server."""

import pytest

from loadtest.harness import running_server
from reward_service.core.errors import SetupError
from reward_service.core.yaml_files import read_yaml_file

TIDY = "<think>\nHalve it.\n</think>\n<answer>\n{}\n</answer>"
MATH = {"data_source": "openai/GSM8K", "answer": "2", "completions": [TIDY.format(2), TIDY.format(3)]}
CODE = {
    "data_source": "taco",
    "reward_model": {"ground_truth": '{"inputs": ["1"], "outputs": ["2"]}'},
    "completions": ["```python\nprint(2)\n```"],
}
ROUTES = {"by": "data_source", "routes": {"*gsm*": "math", "taco": [{"name": "code", "weight": 2}, "format"]}}
RECIPES = """
mix:
  by: extra.kind
  routes: {7: tidy, "tac?": [code]}
  default: accuracy
tidy: [accuracy, {name: format, weight: 1e-1, only_if: accuracy}]
"""


def test_each_row_gets_the_rewards_and_weights_of_its_route(server):
    response = server.score(ROUTES, [MATH, CODE], breakdown=True)
    assert response["scores"] == {
        "accuracy": [1, 0, None], "format": [1, 1, 0], "tag_count": [1, 1, None], "code": [None, None, 1],
    }  # fmt: skip
    assert response["reasons"]["code"] == ["not_applicable", "not_applicable", "correct"]
    assert response["total"] == pytest.approx([1.2, 0.2, 2])
    assert response["routes"] == ["*gsm*", "*gsm*", "taco"]
    assert response["weights"]["format"] == [0.1, 0.1, 1]


def test_the_first_matching_key_wins_and_a_label_may_differ_by_route(server):
    routes = {
        "openai/*": [{"name": "accuracy", "label": "right"}],
        "*": [{"name": "code", "label": "right", "weight": 3}],
    }
    response = server.score({"by": "data_source", "routes": routes}, [MATH, CODE])
    assert (response["scores"], response["total"]) == ({"right": [1, 0, 1]}, [1, 0, 3])


def test_a_route_says_a_rows_kind_but_the_default_does_not(server):
    recipe = {"by": "data_source", "routes": {"known": ["accuracy"]}, "default": ["accuracy"]}
    row = {"answer": "2", "test": "assert it is a held-out row", "completions": ["\\boxed{2}"]}
    groups = [{**row, "data_source": source} for source in ("known", "other")]
    assert server.score(recipe, groups)["total"] == [1, None]


def test_length_compares_only_the_rows_that_have_it(server):
    recipe = {"by": "data_source", "routes": {"taco": ["format"]}, "default": ["length"]}
    groups = [{**MATH, "completions": ["\\boxed{2}", "So \\boxed{2}"]}, CODE]
    assert server.score(recipe, groups)["scores"]["length"] == [0.5, -0.5, None]


def test_only_the_rows_of_a_route_need_its_fields(server):
    recipe = {"by": "data_source", "routes": {"taco": "code"}, "default": "numeric"}
    counted = {**MATH, "completions": [{"text": "2", "truncated": False}]}
    assert server.score(recipe, [counted, CODE])["total"] == [1, 1]


def test_a_gated_reward_is_scored_but_adds_only_where_its_gate_is_correct(server):
    response = server.score([{"name": "format", "only_if": "accuracy"}, "accuracy"], [MATH])
    assert (response["scores"]["format"], response["total"]) == ([1, 1], [2, 0])


@pytest.mark.parametrize(
    ("rewards", "source", "message"),
    [
        pytest.param(ROUTES, "aime24", 'groups[0]: has the data_source "aime24", which no', id="no-route"),
        pytest.param(ROUTES, None, "has no data_source", id="no-value"),
        pytest.param(ROUTES, ["gsm8k", "taco"], "different routes", id="two-values"),
        pytest.param({"routes": {}}, "a", "rewards.by", id="no-column"),
        pytest.param({**ROUTES, "defualt": "math"}, "a", 'Did you mean "default"', id="misspelt"),
        pytest.param({"by": "a", "routes": {"b": ["acuracy"]}}, "a", "rewards.routes.b[0]", id="bad-entry"),
        pytest.param([{"name": "format", "only_if": "x"}], "a", 'unknown label "x"', id="unknown-gate"),
        pytest.param(["tag_count", {"name": "format", "only_if": "tag_count"}], "a", "never", id="no-gate"),
    ],
)
def test_refusals_name_the_cause(server, rewards, source, message):
    response = server.post({"rewards": rewards, "groups": [{**MATH, "data_source": source}]})
    assert response.status_code == 422
    assert message in response.json()["detail"]


def test_a_recipe_is_described_for_clients(server):
    described = server.http.post("/rewards", json={"rewards": ROUTES}).json()
    assert described["labels"] == ["accuracy", "format", "tag_count", "code"]
    assert {"data_source", "answer", "test_list"} <= set(described["columns"])
    shorthand = server.http.post("/rewards", json={"rewards": "accuracy, format:0.1"}).json()
    assert shorthand["rewards"] == [{"name": "accuracy", "weight": 1}, {"name": "format", "weight": 0.1}]


def test_named_recipes_come_from_a_file(tmp_path):
    (tmp_path / "recipes.yaml").write_text(RECIPES)
    groups = [{**MATH, "extra": {"kind": 7}}, MATH, {**CODE, "extra": {"kind": "taco"}}]
    with running_server(REWARD_RECIPES=tmp_path / "recipes.yaml", REWARD_WORKERS=1) as server:
        assert server.score("mix", groups)["total"] == [1.1, 0, 1, 0, 1]
        sample = {"response": TIDY.format(2), "label": "2"}
        assert server.http.post("/slime?rewards=tidy", json=sample).json() == 1.1


def test_a_files_keys_are_read_as_written(tmp_path):
    file = tmp_path / "routes.yaml"
    file.write_text("base: &base {no: a, 1.10: b}\nroutes: {<<: *base, no: c, 010: 1e-2}")
    assert read_yaml_file(file)["routes"] == {"no": "c", "1.10": "b", "010": 0.01}
    file.write_text("routes:\n  gsm8k: math\n  gsm8k: code")
    with pytest.raises(SetupError, match='"gsm8k" occurs twice'):
        read_yaml_file(file)
