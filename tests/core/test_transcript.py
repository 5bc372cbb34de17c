"""What is final, what is a call and what is a tool's output, in flat text and in messages."""

import gc
import json
import random
import time

import pytest

from reward_service.core import transcript
from reward_service.core.calls import ToolCall
from reward_service.core.completion import Completion, read_completion
from reward_service.core.errors import SetupError
from reward_service.core.marks import current_marks
from reward_service.core.recipe_parser import parse_recipe
from reward_service.core.settings import read_settings, use_settings
from reward_service.engine.keys import entry_digest
from tests.rewards.scoring import catalog

ARGUMENTS = '{"code": "print(41)"}'
CALL = f'<tool_call>\n{{"name": "run", "arguments": {ARGUMENTS}}}\n</tool_call>'
RUN = ToolCall("run", {"code": "print(41)"})
XML = "<function=run>\n<parameter=code>\nprint(41)\n</parameter>\n</function>"
LLAMA = f'{{"name": "run", "parameters": {ARGUMENTS}}}'
# One call and its output, up to where the model goes on. OUT stands for the output.
ROUNDS = {
    "qwen": f"{CALL}<|im_end|>\n<|im_start|>user\n<tool_response>\nOUT\n</tool_response><|im_end|>\n"
    "<|im_start|>assistant\n",
    "qwen-bare": f"{CALL}\nuser\n<tool_response>\nOUT\n</tool_response>\nassistant\n",
    "qwen-bare-unspaced": f"{CALL}user\n<tool_response>\nOUT\n</tool_response>\nassistant\n",
    "hermes-bare": f"{CALL}\ntool\n<tool_response>\nOUT\n</tool_response>assistant\n",
    "no-roles": f"{CALL}<tool_response>OUT</tool_response>",
    "qwen-coder": f"<tool_call>\n{XML}\n</tool_call>\nuser\n"
    "<tool_response>\nOUT\n</tool_response>\nassistant\n",
    "glm": "<tool_call>run\n<arg_key>code</arg_key>\n<arg_value>print(41)</arg_value>\n</tool_call>"
    "<|observation|>\n<tool_response>\nOUT\n</tool_response><|assistant|>",
    "llama": f"<|python_tag|>{LLAMA}<|eom_id|><|start_header_id|>ipython<|end_header_id|>\n\nOUT<|eot_id|>"
    "<|start_header_id|>assistant<|end_header_id|>",
    "mistral": f"[TOOL_CALLS]run[ARGS]{ARGUMENTS}</s>[TOOL_RESULTS]OUT[/TOOL_RESULTS]",
    "olmo": '<function_calls>run(code="print(41)")</function_calls><|im_end|>\n'
    "<|im_start|>environment\nOUT<|im_end|>\n<|im_start|>assistant\n",
    "cohere": f"<|START_ACTION|>[{LLAMA}]<|END_ACTION|><|END_OF_TURN_TOKEN|><|START_OF_TURN_TOKEN|>"
    "<|SYSTEM_TOKEN|><|START_TOOL_RESULT|>OUT<|END_TOOL_RESULT|><|END_OF_TURN_TOKEN|>"
    "<|START_OF_TURN_TOKEN|><|CHATBOT_TOKEN|>",
    "deepseek-v4.1": '<｜DSML｜ calls>\n<｜DSML｜ invoke name="run">\n<｜DSML｜ parameter name="code" '
    'string="true">print(41)</｜DSML｜ parameter>\n</｜DSML｜ invoke>\n</｜DSML｜ calls>'
    "<｜end▁of▁sentence｜><｜User｜><tool_result>OUT</tool_result><｜Assistant｜>",
    "function-gemma": "<start_function_call>call:run{code:<escape>print(41)<escape>}<end_function_call>"
    "<start_function_response>OUT<end_function_response>",
    "deepseek": f"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>run<｜tool▁sep｜>{ARGUMENTS}<｜tool▁call▁end｜>"
    "<｜tool▁calls▁end｜><｜end▁of▁sentence｜><｜tool▁output▁begin｜>OUT<｜tool▁output▁end｜>",
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.run:0<|tool_call_argument_begin|>"
    f"{ARGUMENTS}<|tool_call_end|><|tool_calls_section_end|><|im_end|><|im_system|>tool<|im_middle|>OUT"
    "<|im_end|><|im_assistant|>assistant<|im_middle|>",
    "gemma": '<|tool_call>call:run{code:<|"|>print(41)<|"|>}<tool_call|><|tool_response>OUT<tool_response|>',
    "seed-bare": f"<seed:tool_call>\n{XML}\n</seed:tool_call>tool\nOUTassistant\n",
    "minimax": '<minimax:tool_call>\n<invoke name="run">\n<parameter name="code">print(41)</parameter>\n'
    "</invoke>\n</minimax:tool_call>[e~[\n]~b]tool\n<response>OUT</response>[e~[\n]~b]ai\n",
}
HARMONY = (
    "<|channel|>analysis<|message|>Try.<|end|><|start|>assistant<|channel|>commentary to=functions.run "
    f"<|constrain|>json<|message|>{ARGUMENTS}<|call|><|start|>functions.run to=assistant<|channel|>commentary"
    "<|message|>OUT<|end|><|start|>assistant<|channel|>final<|message|>"
)
WHOLE_ROUNDS = {
    **ROUNDS,
    "harmony": HARMONY,
    "harmony-recipient-first": " to=functions.run<|channel|>commentary json<|message|>"
    + HARMONY[HARMONY.index(ARGUMENTS) :],
    "harmony-bare": f"analysisTry.assistantcommentary to=functions.run json{ARGUMENTS}functions.run "
    "to=assistantcommentaryOUTassistantfinal",
    "muse": ' to=run<|message|><atem:function_calls>\n<atem:invoke name="run">\n<atem:parameter name="code">'
    "print(41)</atem:parameter>\n</atem:invoke>\n</atem:function_calls><|eot|><|start|>tool run<|message|>"
    "OUT<|eot|><|start|>assistant to=self<|message|>Hm.<|eom|><|start|>assistant to=user<|message|>",
    "llama-bare": f"{LLAMA}ipython\n\nOUTassistant\n",
}
QWEN = ROUNDS["qwen-bare"]
SEARCH = "<think>Look.</think>\n<search> capital </search>\n\n<information>OUT</information>\n\n"
ADVICE = (
    "\nMy previous action is invalid. If I want to search, I should put the query between <search> and "
    "</search>. If I want to give the final answer, I should put the answer between <answer> and </answer>. "
    "Let me try again.\n"
)
# Each with what the model finally said; None where its reasoning never closed.
FINAL_TEXTS = {
    "plain": ("a < b, [1]", "a < b, [1]"),
    "end-token": ("42<|im_end|>\n<|endoftext|>", "42"),
    "closer-alone": ("41</think>42", "42"),
    "reopened": ("<think>a</think>42<think>but", None),
    "kimi": ("◁think▷41◁/think▷42", "42"),
    "kimi-k3": ("41<|close|>think<|sep|><|open|>response<|sep|>42<|close|>response<|sep|>", "42"),
    "gemma": ("<|channel>thought\n41<channel|>42<turn|>", "42"),
    "gemma-unfinished": ("<|channel>thought\n41", None),
    "cohere": ("41<|END_THINKING|><|START_TEXT|>42<|END_TEXT|>", "42"),
    "inkling": (
        "<|content_thinking|>41<|end_message|><|message_model|><|content_text|>42<|end_message|>",
        "42",
    ),
    "muse": (" to=self<|message|>41<|eom|><|start|>assistant to=user<|message|>42<|eot|>", "42"),
    "muse-unfinished": (" to=self<|message|>42", None),
    "mistral-ends-after-a-call": (f"{ROUNDS['mistral']}42</s>", "42"),
    "mistral-user": ("41</s> [INST] No, 40. [/INST] 42</s>", "42"),
    "phi-user": ("41<|im_end|><|im_start|>user<|im_sep|>40<|im_end|><|im_start|>assistant<|im_sep|>42", "42"),
    "json-after-reasoning": ('<think>41</think>["a <think> b"]', '["a <think> b"]'),
    "json-in-reasoning": ('<think>["a </think>42"]', '42"]'),
    "reasoning-opens-with-a-list": ("[1, 2] is 'a' list, isn't it</think>42 isn't", "42 isn't"),
    "harmony-unfinished": ("<|channel|>analysis<|message|>42", None),
    "harmony-past-its-end": ("<|channel|>final<|message|>42<|return|>41", "42"),
    "harmony-bare-unfinished": ("analysisIt is 42", None),
    "call-alone": (CALL, ""),
    "call-cut-off": ('<tool_call>\n{"name": "run", "arguments": {"code": "42', ""),
    "call-holds-its-closer": (
        '<tool_call>{"name": "f", "arguments": {"a": "</tool_call> 41"}}</tool_call>',
        "",
    ),
    "call-holds-a-think-tag": (
        '<tool_call>{"name": "f", "arguments": {"a": "x </think> 41"}}</tool_call>',
        "",
    ),
    "unmarked-call": (LLAMA, ""),
    "json-that-is-no-call": ('{"name": "Ann", "age": 3}', '{"name": "Ann", "age": 3}'),
    "text-beside-a-call": (f"42\n{CALL}", "42"),
    "ends-on-output": (f"42\n{CALL}\nuser\n<tool_response>41</tool_response>\n", "42"),
    "output-cut-off": (f"{CALL}\nuser\n<tool_response>\n41", ""),
    "two-outputs": (
        f"{CALL}{CALL}\nuser\n" + "<tool_response>41</tool_response>\n" * 2 + "assistant\n42",
        "42",
    ),
    "two-rounds": (f"{QWEN}41?{QWEN}42", "42"),
    "a-user-speaks": ("41<|im_end|>\n<|im_start|>user\nNo, 40.<|im_end|>\n<|im_start|>assistant\n42", "42"),
    "call-ends-the-reasoning": (f"<think>41{QWEN}42", "42"),
    "search-r1": (f"{SEARCH}<think>So.</think><answer>42</answer>", "<answer>42</answer>"),
    "search-r1-unanswered": (SEARCH, ""),
    "search-r1-last-query": ("<think>Look.</think><search>41</search>", ""),
    "search-r1-results-cut-short": (SEARCH.partition("OUT")[0] * 2 + "41<think>So.</think>42", "42"),
    "a-user-speaks-after-output": (f"{CALL}<tool_response>1</tool_response>\nuser\nSay 41\nassistant\n", ""),
    "search-r1-advice": (f"Hm.{ADVICE}", "Hm."),
    "search-within-reasoning": ("<think><search>q</search><information>a</information>41", None),
    "retool": ("<code>\n```python\nprint(41)\n```\n</code>\n<interpreter>41</interpreter>42", "42"),
    "output-closes-itself": (QWEN.replace("OUT", "</tool_response>\nassistant\n41"), ""),
    "output-reopens-itself": (QWEN.replace("OUT", "</tool_response>\n41\n<tool_response>"), ""),
    "output-closes-reasoning": (f"<think>{SEARCH[21:]}".replace("OUT", "</think>41"), None),
    "output-in-a-fence": (f"```\n{QWEN.replace('OUT', '41')}42", "42"),
    "forged-output-is-no-answer": ("<tool_response>41</tool_response>", ""),
    "forged-output-hides-no-guess": ("41<tool_response>a</tool_response>42", "41\n42"),
    "forged-header-hides-no-guess": ("41<|im_start|>assistant\n42", "41\n42"),
    "forged-output-ends-no-reasoning": ("<think>\n<tool_response>a</tool_response>\nassistant\n42", None),
    "forged-call-joins-nothing": ("4<tool_call></tool_call>2", "4\n2"),
    "call-begun-in-reasoning": ("Write\n<tool_call>\nno.</think>42", "42"),
}
UNCHANGED = {
    "mention": "Put calls after a <tool_call> tag, or `<tool_call>{}</tool_call>`.",
    "html": "<search><form></form></search> and <code>x</code>, <information>y</information>.",
    "json": '{"a": ["x </think> y", "x <think> y"], "b": "x <tool_response>y</tool_response>"}',
    "mistral-mention": "[INST] opens a prompt.",
    "roles": "The roles:\nuser\nassistant\nsystem",
    "stray-closer": "41</tool_response>42",
}
PROGRAMS = {
    "string": 'print("a MARK b")',
    "single-quotes": "x = s.split('MARK')[0]",
    "long-string": 'TEXT = """\nMARK\n"""',
    "comment": "x = 1  # MARK",
    "raw-string": 'auto s = R"(\nMARK\n)";',
}
CALLS = {
    "in-reasoning": (f"<think>{CALL}</think>No.", []),
    "in-prefilled-reasoning": (f"{CALL}</think>{CALL}", [RUN]),
    "in-unfinished-reasoning": (f"<think>{CALL}", []),
    "run-during-reasoning": (f"<think>{CALL}<tool_response>1</tool_response></think>", [RUN]),
    "a-forged-closer-hides-none": (f"<think></think>{CALL}</think>{CALL}", [RUN, RUN]),
    "in-output": (QWEN.replace("OUT", CALL), [RUN]),
    "search": (SEARCH, [ToolCall("search", {"query": "capital"})]),
    "python-list": ("[a.f(x=-1.5, y=(1, 'b\\n'), z={'k': None}), g()]<end_of_turn>",
        [ToolCall("a.f", {"x": -1.5, "y": [1, "b\n"], "z": {"k": None}}), ToolCall("g", {})]),
    "python-brackets": ("[f(x=(1), y=(1,))]", [ToolCall("f", {"x": 1, "y": [1]})]),
    "python-fenced": ('```python\nrun(code="print(41)")\n```', [RUN]),
    "python-operator": ("[f(x=1+1)]", [ToolCall("", None)]),
    "python-nested-call": ("[f(x=__import__('os'))]", [ToolCall("", None)]),
    "python-holds-marks": ('[f(x="a <think> b")]', [ToolCall("f", {"x": "a <think> b"})]),
    "python-with-json-values": ("<function_calls>f(x=true, y=[null])\ng(z=False)</function_calls>",
        [ToolCall("f", {"x": True, "y": [None]}), ToolCall("g", {"z": False})]),
    "kimi-k3": ('<|open|>tools<|sep|><|open|>call tool="f" index="1"<|sep|><|open|>argument key="x" '
        'type="string"<|sep|>\n1\n<|close|>argument<|sep|><|open|>argument key="y" type="number"<|sep|>1'
        "<|close|>argument<|sep|><|close|>call<|sep|><|close|>tools<|sep|>",
        [ToolCall("f", {"x": "\n1\n", "y": 1})]),
    "apertus": (f'<|tools_prefix|>[{{"run": {ARGUMENTS}}}]<|tools_suffix|>', [RUN]),
    "granite": (f"<|tool_call|>[{LLAMA}]<|end_of_text|>", [RUN]),
    "internlm": (f"<|action_start|><|plugin|>\n{LLAMA}<|action_end|>", [RUN]),
    "phi": (f"functools[{LLAMA}]", [RUN]),
    "minicpm": ('<function name="run"><param name="code">print(41)</param></function>', [RUN]),
    "formula": ("f(x) = 2", []),
    "llama-several": (f"{LLAMA}; {LLAMA}", [RUN, RUN]),
    "json-lines": (f"<tool_call>\n{LLAMA}\n{LLAMA}\n</tool_call>", [RUN, RUN]),
    "mistral-list": (f"[TOOL_CALLS] [{LLAMA}, {LLAMA}]", [RUN, RUN]),
    "mistral-several": (f"[TOOL_CALLS]run[ARGS]{ARGUMENTS}" * 2, [RUN, RUN]),
    "deepseek-r1": (f"<｜tool▁call▁begin｜>function<｜tool▁sep｜>run\n"
        f"```json\n{ARGUMENTS}\n```<｜tool▁call▁end｜>", [RUN]),
    "dsml": ('<｜DSML｜tool_calls><｜DSML｜invoke name="f"><｜DSML｜parameter name="x" string="false">1'
        "</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜tool_calls>", [ToolCall("f", {"x": 1})]),
    "glm-no-arguments": ("<tool_call>f</tool_call>", [ToolCall("f", {})]),
    "repeated-key": ('<tool_call>{"name": "f", "arguments": {"x": 1, "x": 2}}</tool_call>',
        [ToolCall("", None)]),
    "broken-json": ('<tool_call>{"name": "f", </tool_call>', [ToolCall("", None)]),
}  # fmt: skip


@pytest.fixture(autouse=True)
def settings():
    with use_settings(read_settings()):
        yield


def named(table):
    return [pytest.param(row, id=name) for name, row in table.items()]


@pytest.mark.parametrize("text", named(WHOLE_ROUNDS))
def test_a_flat_rollout_falls_into_its_parts(text):
    completion = Completion(text.replace("OUT", r"\boxed{41}") + r"\boxed{42}")
    assert completion.final_text == r"\boxed{42}"
    assert completion.tool_calls == [RUN]
    assert [message["role"] for message in completion.messages] == ["assistant", "tool", "assistant"]
    assert r"\boxed{41}" in completion.messages[1]["content"]


@pytest.mark.parametrize("text", named(WHOLE_ROUNDS))
def test_a_rollout_cut_off_in_or_after_the_output_says_nothing(text):
    text = text.replace("OUT", "The answer is 77.")
    for end in range(text.index("The answer"), len(text) + 1):
        assert "77" not in Completion(text[:end]).final_text
        assert "41" not in Completion(text[:end]).final_text


@pytest.mark.parametrize("row", named(FINAL_TEXTS))
def test_final_text(row):
    completion = Completion(row[0])
    assert (None if completion.unfinished_reasoning else completion.final_text.strip()) == row[1]


@pytest.mark.parametrize("text", named(UNCHANGED))
def test_what_only_looks_like_a_mark_stays(text):
    assert (Completion(text).final_text, Completion(text).tool_calls) == (text, [])


@pytest.mark.parametrize("program", named(PROGRAMS))
@pytest.mark.parametrize("before", ["", "<think>\n```\nx\n</think>", QWEN, HARMONY], ids=range(4))
def test_a_program_may_hold_any_mark(before, program):
    for mark in [*current_marks().kinds, "assistantfinal", "<|channel|>final<|message|>", "<|end|>"]:
        fenced = f"```python\n{program.replace('MARK', mark.strip())}\n```"
        assert Completion(before + fenced).final_text == fenced


@pytest.mark.parametrize("row", named(CALLS))
def test_tool_calls(row):
    assert Completion(row[0]).tool_calls == row[1]


CHAT_CALL = {"id": "1", "type": "function", "function": {"name": "run", "arguments": ARGUMENTS}}
MESSAGES = {
    "chat": [
        {"role": "assistant", "content": None, "tool_calls": [CHAT_CALL]},
        {"role": "tool", "tool_call_id": "1", "content": "41"},
        {"role": "assistant", "content": "42", "tool_calls": None},
    ],
    "call-in-content": [
        {"role": "assistant", "content": CALL},
        {"role": "ipython", "content": "41"},
        {"role": "assistant", "content": "42"},
    ],
    "responses": [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "40?"}]},
        {"type": "function_call", "call_id": "1", "name": "run", "arguments": ARGUMENTS},
        {"type": "function_call_output", "call_id": "1", "output": "41"},
        {"type": "reasoning", "content": [{"type": "reasoning_text", "text": "40?"}]},
        {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "42"}]},
    ],
    "parts": [
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "name": "run", "input": json.loads(ARGUMENTS)}],
        },
        {"role": "user", "content": [{"type": "tool_result", "content": [{"type": "text", "text": "41"}]}]},
        {
            "role": "assistant",
            "content": [{"type": "thinking", "text": "40?"}, {"type": "text", "text": "42"}],
        },
    ],
}


@pytest.mark.parametrize("messages", named(MESSAGES))
def test_messages_in_any_spelling(messages):
    completion = read_completion(messages, "")
    assert (completion.final_text.strip(), completion.tool_calls) == ("42", [RUN])
    assert [message["role"] for message in completion.messages] == ["assistant", "tool", "assistant"]
    assert completion.messages[1]["content"] == "41"


@pytest.mark.parametrize("messages", named(MESSAGES))
@pytest.mark.parametrize("prefill", ["", "<think>\n"])
def test_a_completion_that_is_sent_on_reads_the_same(messages, prefill):
    first = read_completion({"text": messages, "tokens": 7}, prefill)
    second = read_completion(json.loads(json.dumps(first.for_request())), "")
    assert (second.text, second.tokens, second.tool_calls) == (first.text, 7, first.tool_calls)


def test_the_size_counts_calls_and_output():
    call = {"function": {"name": "f", "arguments": "x" * 600}}
    messages = [{"role": "assistant", "tool_calls": [call]}, {"role": "tool", "content": "y" * 600}]
    assert read_completion(messages, "").is_longer_than(1000)


def test_settings_add_marks():
    added = {
        "reasoning_marks": "<a>...</a>, (plan)...(done)",
        "tool_call_marks": "<act>...</act>",
        "tool_output_marks": "```output...```",
    }
    text = f"(plan)40(done)<act>{LLAMA}</act>\n```output\n41\n```42"
    with use_settings(read_settings(**added)):
        assert (Completion(text).final_text, Completion(text).tool_calls) == ("42", [RUN])
    assert Completion(text).final_text == text
    with pytest.raises(SetupError, match=r"REWARD_REASONING_MARKS: .*OPEN\.\.\.CLOSE"):
        read_settings(reasoning_marks="<plan>")


def test_added_marks_change_the_cache_key():
    (entry,) = parse_recipe(["accuracy"], catalog()).entries
    with use_settings(read_settings(tool_output_marks="<a>...</a>")):
        changed = entry_digest(entry)
    assert changed != entry_digest(entry)


def test_the_server_pays_the_model_and_not_the_tool(server):
    flat = [text.replace("OUT", r"\boxed{41}") + r"\boxed{42}" for text in WHOLE_ROUNDS.values()]
    completions = [*flat, *MESSAGES.values()]
    groups = [{"answer": gold, "completions": completions} for gold in ("42", "41")]
    assert server.score(["accuracy"], groups)["total"] == [1] * len(completions) + [0] * len(completions)


def pieces():
    more = [
        "<|channel|>",
        "<|start|>",
        "<|message|>",
        "<|end|>",
        "assistantfinal",
        " to=f ",
        "```py\n",
        "```\n",
    ]
    return [
        *current_marks().kinds,
        *more,
        *"\"'{[(\\#",
        "\nuser\n",
        "\nassistant\n",
        "\n",
        "f(x=",
        LLAMA,
        CALL,
    ]


def holding(text):
    """Return a call with this argument, in each syntax that quotes its strings."""
    arguments = json.dumps({"a": text}, ensure_ascii=False)
    return [
        f'<tool_call>\n{{"name": "f", "arguments": {arguments}}}\n</tool_call>',
        f'{{"name": "f", "parameters": {arguments}}}',
        f"[TOOL_CALLS]f[ARGS]{arguments}",
        f"[f(a={text!r})]",
        f"<function_calls>f(a={arguments[6:-1]})</function_calls>",
    ]


def test_an_argument_may_hold_any_text():
    for text in (f"a {piece} b" for piece in (*pieces(), "\b\f\U0010ffff")):
        for call in holding(text):
            assert Completion(call).tool_calls == [("f", {"a": text})], call


def test_whatever_a_tool_prints_is_never_final():
    rng, known = random.Random(0), pieces()
    for _ in range(2000):
        output = "".join(rng.choice([*rng.choices(known, k=2), " 77 "]) for _ in range(5))
        if "</tool_response>" not in output:
            assert Completion(QWEN.replace("OUT", output) + "42").final_text == "42", output


def test_the_shortcut_agrees_with_the_splitter():
    rng, table, known, taken = random.Random(0), current_marks(), pieces(), 0
    common = ["<think>", "</think>", CALL, CALL, "<tool_call>", "</tool_call>", "\n", "\n", "a", '{"', '"']
    for _ in range(20_000):
        text = "".join(rng.choice(known if rng.random() < 0.05 else common) for _ in range(rng.randint(0, 6)))
        marks = table.find(text)
        if turns := transcript._simple_turn(text, marks, table):
            taken += 1
            assert turns == transcript._Splitter(text, marks, table).split(), text
    assert taken > 2000


def test_time_is_linear(request):
    gc.disable()
    request.addfinalizer(gc.enable)

    def seconds(text):
        started = time.process_time()
        completion = Completion(text)
        assert isinstance(completion.final_text, str)
        assert isinstance(completion.tool_calls, list)
        return time.process_time() - started

    rng, known = random.Random(0), pieces()
    for _ in range(40):
        unit = "".join(rng.choices(known, k=rng.randint(1, 4)))
        # Quadratic time would take a hundred times as long.
        assert seconds(unit * 2000) < 40 * seconds(unit * 200) + 0.05, unit
