// Python for move-volatile and split-question. It mirrors those, take-text.ts and volatile-patterns.ts in core/policies.
import { LEAST_DOCUMENT_CHARACTERS } from '../../../core/policies/split-question';
import { LEADING_STAMP } from '../../../core/policies/volatile-patterns';
import { CALENDAR_VALUE } from '../../../core/templates/values';

export const TEXT_DEFINITIONS: Readonly<Record<string, string>> = {
  _sentences: String.raw`def _sentences(text):
    """Where each sentence or line starts and ends. The full stop of an initial or a title ends none."""
    end = r"\n|(?<=[.!?])(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Ms|Dr|St)\.)(?<!\bMrs\.)(?<!\bProf\.) (?= *[A-Z<\[])"
    offset = 0
    for piece in re.split(end, text, flags=re.ASCII):
        start, rest = offset + len(piece) - len(piece.lstrip()), piece.strip()
        if stamp := re.match(r"${LEADING_STAMP.source}", rest, re.ASCII):
            yield start, start + stamp.end()
            rest = rest[stamp.end():].lstrip()
        if rest:
            yield offset + len(piece.rstrip()) - len(rest), offset + len(piece.rstrip())
        offset += len(piece) + 1`,

  _opens_with: `def _opens_with(text, label):
    """In a label, {} stands for a number, a day or a month."""
    values = r"${CALENDAR_VALUE.source}"
    return (re.sub(values, "{}", text, flags=re.ASCII) if "{}" in label else text).startswith(label)`,

  _split_question: String.raw`def _split_question(body, question, after, before):
    """Ends the first message with its question, in a block of its own."""
    message, is_first = body["messages"][0], question == "first"
    blocks = message["content"] if message["role"] == "user" else []
    block = blocks[0 if is_first else -1] if blocks else {}
    whole = block.get("text")
    if not whole:
        return
    if is_first and len(blocks) > 1:
        found = [each["type"] in ("document", "image") or len(each.get("text", "")) >= ${LEAST_DOCUMENT_CHARACTERS} for each in blocks]
        if any(found) and not found[0]:
            markers = [each.pop("cache_control", None) for each in blocks]
            blocks[:] = [{**each, "cache_control": marker} if marker else each for each, marker in zip(blocks[1:] + [block], markers)]
        return
    if before or after:
        cut = whole.rfind(before or after) + len(after) if (before or after) in whole else -1
    else:
        cut = ([match.start() for match in re.finditer(r"\r?\n[ \t\r]*\n", whole.rstrip())] or [-1])[0 if is_first else -1]
    document, asked = (whole[cut:], whole[:cut]) if is_first else (whole[:cut], whole[cut:])
    if cut > 0 and len(document.strip()) >= ${LEAST_DOCUMENT_CHARACTERS} and asked.strip():
        blocks[-1:] = [{**block, "text": document}, {**block, "text": asked}]
        blocks[-2].pop("cache_control", None)`,

  _passages: String.raw`def _passages(texts, patterns):
    """[index of the text, start, end, pattern] for each run of sentences that one pattern finds."""
    found = [[at, start, end, next((p for p in patterns if "label" in p and _opens_with(text[start:end], p["label"])), None)]
             for at, text in enumerate(texts) for start, end in _sentences(text)]
    rest = [each for each in found if not each[3]]
    whole = "\n".join(texts[at][start:end] for at, start, end, _ in rest)
    for pattern in (p for p in patterns if "after" in p and p["after"] in whole):
        low = whole.index(pattern["after"]) + len(pattern["after"])
        high, offset = whole.find(pattern["before"], low) if pattern["before"] else len(whole), 0
        for each in rest:
            if not each[3] and low <= offset <= high - (each[2] - each[1]):
                each[3] = pattern
            offset += each[2] - each[1] + 1
    runs = [list(run) for (_, pattern), run in itertools.groupby(found, lambda each: (each[0], each[3])) if pattern]
    return [[run[0][0], run[0][1], run[-1][2], run[0][3]] for run in runs]`,

  _without: String.raw`def _without(text, passages):
    for _, start, end, _ in reversed(passages):
        before, after, opening = text[:start], text[end:], text[:start].rstrip(" \t")
        if opening and not opening.endswith("\n"):
            text = opening + after
        else:
            line_end = re.match(r"[ \t\r]*(\n|\Z)", after)
            text = opening + after[line_end.end():] if line_end else before + after.lstrip()
    return text.strip()`,

  _take: `def _take(body, blocks, place, patterns):
    """Cuts what the patterns find out of the blocks, and returns it as (pattern, text)."""
    field = "description" if place == "tools" else "text"
    texts = [block.get(field) or "" for block in blocks]
    texts = ["" if text.startswith("x-anthropic-billing-header") else text for text in texts]
    passages = _passages(texts, [pattern for pattern in patterns if pattern["place"] == place])
    kept, taken, loose_marker = [], [], None
    for at, block in enumerate(blocks):
        own = [passage for passage in passages if passage[0] == at]
        about = f"About the tool {block.get('name', '')}: " if place == "tools" else ""
        taken += [(pattern, about + texts[at][start:end]) for _, start, end, pattern in own]
        text = _without(texts[at], own)
        if not own or text or place == "tools":
            kept.append({**block, field: text} if own else block)
        elif "cache_control" in block and not _mark_last(kept, block["cache_control"]):
            loose_marker = block["cache_control"]
    if not kept and place in ("first", "last"):
        return []
    blocks[:] = kept
    if loose_marker and place == "system":
        _mark_last(body["tools"], loose_marker)
    return taken`,

  _move_volatile: String.raw`def _move_volatile(body, per_call, per_conversation):
    messages = body["messages"]
    last = max((at for at, message in enumerate(messages) if message["role"] == "user"), default=None)
    patterns = per_conversation if last is None else per_call + per_conversation
    places = {"tools": body["tools"], "system": body["system"]}
    if last is not None:
        places.update(first=messages[0]["content"] if messages[0]["role"] == "user" else [], last=messages[last]["content"])
    taken = [each for place, blocks in places.items() for each in _take(body, blocks, place, patterns)]
    late, early = ("\n".join(text for pattern, text in taken if any(pattern is each for each in group))
                   for group in (per_call, per_conversation))
    if early:
        body["system"].append({"type": "text", "text": early})
    if not late:
        return
    own, moved = messages[last]["content"], {"type": "text", "text": late}
    spoilt = [block for message in messages[last + 1:] for block in message["content"]]
    thinks = any(block.get("type") in ("thinking", "redacted_thinking") for block in _all_blocks(body))
    # To these models, text beside tool results starts a new turn, and they would drop the thinking of this one.
    if thinks and own and all(block["type"] == "tool_result" for block in own) and _is_one_of(body, _DROP_THINKING):
        own[-1]["content"] = [part for part in _blocks(own[-1].get("content") or []) if part.get("text") != ""] + [moved]
        spoilt.insert(0, own[-1])
    else:
        own.append(moved)
    body["_moved"] = own[-1]
    markers = [marker for holder in [body, *spoilt] if (marker := holder.pop("cache_control", None))]
    if markers:
        _mark_last(_repeated(body), _marker(markers[-1].get("ttl")))`,
};
