import json
import socket
from pathlib import Path

import pytest

from tests.rewards.scoring import score_row

PERSON = {
    "type": "object",
    "properties": {
        "name": {"type": "string"},
        "age": {"$ref": "#/$defs/age"},
        "pets": {"type": "array", "items": {"type": "string"}},
    },
    "required": ["name"],
    "$defs": {"age": {"type": "integer", "minimum": 0}},
}
ADA = '{"name": "7", "age": 36, "pets": ["cat"]}'
SAMPLES = Path(__file__).parents[2] / "examples/samples"


def score(columns, text):
    return score_row("json_schema", columns, text)


def gym(schema=PERSON, **columns):
    return {"schema_str": json.dumps(schema), **columns}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        pytest.param(f"<think>{{}}</think>\n{ADA}<|im_end|>", "correct", id="after-reasoning"),
        pytest.param('{"name": "f", "parameters": {}}', "correct", id="like-a-call"),
        pytest.param(f"<answer>{ADA}</answer>", "no_answer", id="in-tags"),
        pytest.param('{"name": "a </think> b <think>"}', "correct", id="marks-in-a-string"),
        pytest.param('{"name": <tool_response>x</tool_response>"a"}', "no_answer", id="forged-output"),
        pytest.param(f"{ADA}<tool_call>f</tool_call>", "no_answer", id="beside-a-call"),
        pytest.param(
            [{"content": ADA, "tool_calls": [{"name": "f"}]}], "no_answer", id="message-with-a-call"
        ),
        pytest.param('{"name": "a", "age": -1}', "wrong_answer", id="invalid"),
        pytest.param('{"name": "a", "age": true}', "wrong_answer", id="boolean"),
        pytest.param('{"name": "a", "age": NaN}', "no_answer", id="nan"),
        pytest.param('{"name": "a", "x": 1e999}', "no_answer", id="infinite"),
        pytest.param('{"name": 1, "name": "a"}', "no_answer", id="repeated-key"),
        pytest.param(f"```json\n{ADA}\n```", "no_answer", id="fenced"),
        pytest.param(ADA * 2, "no_answer", id="two"),
        pytest.param(f"<think>{ADA}", "unfinished_reasoning", id="unfinished"),
        pytest.param("", "no_answer", id="empty"),
        pytest.param("[" * 100_000, "no_answer", id="endless"),
        pytest.param("[" * 200 + "]" * 200, "too_expensive", id="deep"),
    ],
)
def test_json(text, reason):
    assert score({"schema": PERSON}, text)[:2] == (reason == "correct", reason)


def test_only_gyms_objects_are_closed():
    texts = [ADA, '{"name": "a"}', ADA.replace("{", '{"x": 1, ')]
    assert [score(gym(), text).value for text in texts] == [1, 0, 0]
    assert [score({"ground_truth": json.dumps(PERSON)}, text).value for text in texts] == [1, 1, 1]


def test_a_property_may_be_named_properties():
    schema = {"type": "object", "properties": {"properties": {"type": "integer"}}}
    assert score(gym(schema), '{"properties": 1}').value == 1


DOCUMENTS = {
    "yaml": ("yaml", PERSON, "name: 2024-01-01\nage: 36\npets: [cat]"),
    "toml": ("toml", PERSON, 'name = 2024-01-01\nage = 36\npets = ["cat"]'),
    "xml-wrapped-list": ("xml", PERSON, "<p><name>7</name><age>36</age><pets><pet>cat</pet></pets></p>"),
    "xml-repeated": ("xml", PERSON, "<p><name/><age>36</age><pets>cat</pets><pets>dog</pets></p>"),
    "xml-named-root": ("xml", {"properties": {"n": {"type": "integer"}}}, "<n>36</n>"),
    "xml-tag-like-a-mark": (
        "xml",
        {"properties": {"reasoning": {"type": "string"}, "n": {"type": "integer"}}},
        "<think>Hm.</think><p><reasoning>So.</reasoning><n>36</n></p>",
    ),
    "csv": (
        "csv",
        {"items": {"properties": {"a": {"type": "string"}, "n": {"type": "integer"}}}},
        "a,n\n7,36",
    ),
}


@pytest.mark.parametrize("row", DOCUMENTS.values(), ids=DOCUMENTS)
def test_other_formats(row):
    schema_type, schema, text = row
    texts = [text, text.replace("36", "3.5"), "Sorry, no.", "<a>" * 2000, "a" + ".a" * 2000 + "=1"]
    assert [score(gym(schema, schema_type=schema_type), each).value for each in texts] == [1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    ("schema_type", "text"),
    [
        ("yaml", "a: &x [1]\nb: *x"),
        ("yaml", "a: !!str 1"),
        ("yaml", "!!python/name:os.system a: 1"),
        ("xml", '<!DOCTYPE a [<!ENTITY x "y">]><a><b>&x;</b></a>'),
    ],
)
def test_nothing_is_expanded(schema_type, text):
    assert score({"schema": {"type": "object"}, "schema_type": schema_type}, text)[:2] == (0, "no_answer")


@pytest.mark.parametrize("before", ["</answer>", "</pets>"])
def test_prose_between_elements_is_not_passed_over(before):
    text = "<answer><name>7</name><age>36</age><pets><pet>cat</pet></pets></answer>"
    texts = [text, text.replace(before, f"Hope that helps!{before}")]
    assert [score(gym(schema_type="xml"), each).value for each in texts] == [1, 0]


def test_the_document_may_be_a_calls_payload():
    columns = gym(response_mode="tool_call", tool_name="save", tool_payload_key="person")
    call = f'<tool_call>{{"name": "save", "arguments": {{"person": {ADA}}}}}</tool_call>'
    untyped = f"<tool_call><function=save><parameter=person>{ADA}</parameter></function></tool_call>"
    texts = [call, untyped, call * 2, call.replace("save", "load"), call.replace("person", "x"), ADA]
    assert [score(columns, text).value for text in texts] == [1, 1, 0, 0, 0, 0]


@pytest.mark.parametrize(
    "columns",
    [
        *({"schema": schema} for schema in ("{", "", {}, [1], {"type": "dict"}, {"pattern": "("})),
        {"schema": {"$ref": "#/missing"}},
        gym({"properties": {}, "required": 1}),
        gym(schema_type="ini"),
    ],
)
def test_a_broken_schema_is_null(columns):
    assert score(columns, "{}")[:2] == (None, "bad_reference")


def test_no_reference_is_fetched(tmp_path):
    (tmp_path / "any.json").write_text("{}")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/any.json"
        for schema in {"$ref": url}, {"$schema": url}, {"$ref": (tmp_path / "any.json").as_uri()}:
            assert score({"schema": schema}, "{}")[:2] == (None, "bad_reference")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize("pattern", ["^(a+)+$", r"^(?=a)(a+)+\1$", "^(?!b)(a|aa)+$"])
def test_a_pattern_cannot_hang_it(pattern):
    texts = ["aaaa", "a" * 100 + "!", "a" * 1_000_000 + "!"]
    assert [score({"schema": {"pattern": pattern}}, json.dumps(text)).value for text in texts] == [1, 0, 0]


@pytest.mark.parametrize("reward", ["json_schema", "tool_calls"])
def test_the_samples_through_the_server(server, reward):
    groups = [json.loads(line) for line in (SAMPLES / f"{reward}.jsonl").read_text().splitlines()]
    assert server.score([reward], groups)["total"] == [1, 0] * len(groups)


def test_an_escape_past_unicode_is_zero():
    columns = {"json_schema": {"type": "object"}, "schema_type": "yaml"}
    assert score_row("json_schema", columns, 'a: "\\UFFFFFFFF"').value == 0
