// Python for the policies that place markers. Each mirrors the file of its name in core/policies.

/** Python definitions by name. One that mentions another's name brings it along. */
export const MARKER_DEFINITIONS: Readonly<Record<string, string>> = {
  _blocks: `def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content`,

  _all_blocks: `def _all_blocks(body):
    return body["tools"] + body["system"] + [block for message in body["messages"] for block in message["content"]]`,

  _marker: `def _marker(ttl):
    return {"type": "ephemeral", "ttl": "1h"} if ttl == "1h" else {"type": "ephemeral"}`,

  _can_mark: `def _can_mark(block):
    unmarkable = ("thinking", "redacted_thinking", "fallback", "mcp_tool_listing")
    return block.get("type") not in unmarkable and not block.get("defer_loading") and block.get("text") != ""`,

  _mark_last: `def _mark_last(blocks, marker):
    for block in reversed(blocks):
        if _can_mark(block):
            block.setdefault("cache_control", marker)
            return True
    return False`,

  _lasting: `def _lasting(messages):
    return [block for message in messages if message.get("clear_at") != "next_user_message" for block in message["content"]]`,

  _repeated: `def _repeated(body):
    """The blocks of the messages that the next request will repeat."""
    blocks = _lasting(body["messages"])
    return blocks[: next((at for at, block in enumerate(blocks) if block is body.get("_moved")), None)]`,

  _lifetime: `def _lifetime(body, ttl):
    for holder in [body, *_all_blocks(body)]:
        marker = holder.get("cache_control")
        if ttl == "off":
            holder.pop("cache_control", None)
        elif marker and (holder is body or marker.get("ttl", "5m") != ttl):
            holder["cache_control"] = _marker(ttl)`,

  _breakpoints: `def _breakpoints(body, tools=None, shared=None, system=None, opening=None, previous=None, last=None,
                 shared_blocks=1, opening_blocks=1):
    for holder in [body, *_all_blocks(body)]:
        holder.pop("cache_control", None)
    head, messages = body["tools"] + body["system"], body["messages"]
    for ttl, end in (tools, len(body["tools"])), (shared, len(body["tools"]) + shared_blocks), (system, len(head)):
        if ttl:
            _mark_last(head[:end], _marker(ttl))
    blocks = _all_blocks(body)[len(head):]
    if opening:
        place = blocks[opening_blocks - 1 : opening_blocks]
        _mark_last([block for block in _lasting(messages) if block is not body.get("_moved") and any(block is each for each in place)], _marker(opening))
    if previous:
        roles = "".join(message["role"][0] for message in messages)
        sent = messages[: len(roles.rstrip("us").rstrip("a"))]
        if not opening or sum(len(message["content"]) for message in sent) >= opening_blocks:
            _mark_last(_lasting(sent), _marker(previous))
    if last:
        _mark_last(_repeated(body), _marker(last))`,

  _sorted_keys: `def _sorted_keys(value):
    if isinstance(value, dict):
        return {key: _sorted_keys(value[key]) for key in sorted(value)}
    return [_sorted_keys(item) for item in value] if isinstance(value, list) else value`,

  _stable_tools: `def _stable_tools(body, sort_keys):
    markers = [tool.pop("cache_control", None) for tool in body["tools"] if not tool.get("defer_loading")]
    body["tools"].sort(key=lambda tool: tool.get("name") or tool.get("mcp_server_name") or tool.get("type") or "")
    for tool in body["tools"]:
        if sort_keys and "input_schema" in tool:
            tool["input_schema"] = _sorted_keys(tool["input_schema"])
        marker = None if tool.get("defer_loading") else markers.pop(0)
        if marker:
            tool["cache_control"] = marker`,
};
