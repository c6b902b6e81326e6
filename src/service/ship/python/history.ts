// Python for the trims that count no tokens. They mirror the files of their names in core/policies.
import { CLAUDE_MODELS } from '../../../core/providers/catalogue';
import { bindsThinking, type Model } from '../../../core/providers/model';

function modelsWhere(name: string, test: (model: Model) => boolean): string {
  const ids = CLAUDE_MODELS.filter((facts) => test(facts as Model)).flatMap(({ id, aliases }) => [id, ...aliases]);
  return `${name} = ${JSON.stringify([...new Set(ids.map((id) => id.replace(/-(\d{8}|latest)$/, '')))].join(' '))}.split()`;
}

export const HISTORY_DEFINITIONS: Readonly<Record<string, string>> = {
  _DROP_THINKING: modelsWhere('_DROP_THINKING', ({ keepsThinking }) => !keepsThinking),
  _BIND_THINKING: modelsWhere('_BIND_THINKING', bindsThinking),

  _is_one_of: String.raw`def _is_one_of(body, models):
    name = re.search(r"claude(-[a-z]+|-\d(?!\d))+", re.sub(r"-(latest|fast|v\d).*", "", body["model"]))
    return bool(name) and name[0] in models`,

  _turn_starts: `def _turn_starts(messages):
    """A turn is a user message with all that answers it. In a tool loop, each call with its results is one too."""
    starts, unanswered, running = [], False, set()
    for at, message in enumerate(messages):
        blocks, before = message["content"], messages[at - 1]
        calls = any(block.get("type") == "tool_use" for block in blocks)
        own_ids = [block.get("id") for block in blocks]
        answers = any("tool_use_id" in block and block["tool_use_id"] not in own_ids for block in blocks)
        after_turn = before["role"] != "user" or any(block.get("type") == "tool_result" for block in before["content"])
        opens = calls if message["role"] == "assistant" else message["role"] == "user" and after_turn
        if at == 0 or (opens and not answers and not unanswered and not running):
            starts.append(at)
        unanswered = message["role"] == "assistant" and (unanswered or calls)
        for result in (block for block in blocks if block.get("type") == "tool_result"):
            (running.add if result.get("status") == "running" else running.discard)(result.get("tool_use_id"))
    return starts`,

  _sliding_window: `def _sliding_window(body, turns, pin, step):
    messages = body["messages"]
    starts = _turn_starts(messages)
    dropped = (len(starts) - pin - turns) // step * step
    if dropped <= 0:
        return
    if any(message["role"] == "system" and message["content"] for message in messages):
        raise ValueError("This window cannot cut a history that holds system messages. The JavaScript library can.")
    tail = messages[starts[pin + dropped]:]
    # These models reject thinking that was written with another history before it.
    if _is_one_of(body, _BIND_THINKING):
        for message in tail:
            message["content"] = [block for block in message["content"] if block.get("type") not in ("thinking", "redacted_thinking")]
        tail = [message for message in tail if message["content"] or message["role"] != "assistant"]
    body["messages"] = messages[: starts[pin]] + tail`,

  _server_edit: `def _server_edit(body, edit, betas):
    """With this step, the request is for client.beta.messages."""
    others = [each for each in (body.get("context_management") or {}).get("edits", []) if each["type"] != edit["type"]]
    body["context_management"] = {"edits": others + [edit]}
    body["betas"] = list(dict.fromkeys([*body.get("betas", []), *betas]))`,
};
