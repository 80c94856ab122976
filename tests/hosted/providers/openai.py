"""OpenAI's two APIs, and the servers that copy the older one."""

import json
import re
from itertools import pairwise

from langchain_core.messages import ToolMessage, convert_to_messages

from tests.hosted.providers.base import Provider, assistant, halves, named_events, require, text_of
from tests.mock_server import Response, delta, events


def read_message(sent):
    text = text_of(sent.get("content"))
    if sent["role"] == "assistant":
        calls = [(call["id"], call["function"]) for call in sent.get("tool_calls") or []]
        return assistant(text, [(i, f["name"], json.loads(f["arguments"])) for i, f in calls])
    return convert_to_messages([sent | {"content": text}])[0]


def read_schema(wanted):
    if not wanted:
        return None
    schema = wanted["schema"]
    if wanted.get("strict"):
        require(schema.get("additionalProperties") is False, "'additionalProperties' is required.")
        require(set(schema["required"]) == set(schema["properties"]), "Every key is 'required'.")
    return wanted["name"], schema


class Completions(Provider):
    def check(self, body):
        pass

    def extras(self, calls):
        """Changes the calls as this server does, and gives the message's own extra fields."""
        return {}

    def answer(self, request, body):
        require(request.path.endswith("/v1/chat/completions"), f"Unknown path {request.path}")
        require(body.get("stream") or "stream_options" not in body, "stream_options needs stream.")
        require(body.get("tools") or not body.get("tool_choice"), "tool_choice needs tools.")
        self.check(body)
        tools = [
            (t["function"]["name"], t["function"]["parameters"]) for t in body.get("tools", [])
        ]
        schema = read_schema((body.get("response_format") or {}).get("json_schema"))
        messages = [read_message(sent) for sent in body["messages"]]
        text, asked = self.reply(messages, tools, schema, body.get("stop"))
        calls = [
            {
                "id": id,
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(args)},
            }
            for id, name, args in asked
        ]
        extras = self.extras(calls)
        finish = "tool_calls" if calls else "stop"
        usage = {"prompt_tokens": 11, "completion_tokens": 7, "total_tokens": 18}
        if not body.get("stream"):
            message = {"role": "assistant", "content": text or None, "tool_calls": calls or None}
            choice = {"index": 0, "message": message | extras, "finish_reason": finish}
            return Response({"id": "reply", "model": "mock", "choices": [choice], "usage": usage})
        pieces = [delta(**extras), *(delta(content=half) for half in halves(text))]
        for index, call in enumerate(calls):
            head, tail = halves(call["function"]["arguments"])
            opening = call | {"function": call["function"] | {"arguments": head}}
            for fragment in (opening, {"function": {"arguments": tail}}):
                pieces.append(delta(tool_calls=[{"index": index} | fragment]))
        return events(*pieces, delta(finish), *self.usage_chunks(body, usage))

    def usage_chunks(self, body, usage):
        wanted = body.get("stream_options", {}).get("include_usage")
        return [delta() | {"choices": [], "usage": usage}] if wanted else []


class Groq(Completions):
    def check(self, body):
        known = {"role", "content", "name", "tool_calls", "tool_call_id", "reasoning"}
        for message in body["messages"]:
            require(message.keys() <= known, f"property {message.keys() - known} is unsupported")
        wants_json = body.get("response_format")
        require(not (wants_json and body.get("tools")), "json mode cannot be combined with tools")
        # The free tier counts the longest allowed reply against its tokens per minute.
        require(len(json.dumps(body)) // 4 + (body.get("max_tokens") or 0) < 8000, "Too large")

    def usage_chunks(self, body, usage):
        return [delta() | {"x_groq": {"usage": usage}}]


class Gateway(Completions):
    """The rules of DeepSeek's thinking mode and of Gemini's OpenAI endpoint, together."""

    def check(self, body):
        require("response_format" not in body, "This response_format type is unavailable now")
        require(body.get("tool_choice", "auto") == "auto", "This tool_choice is not supported")
        for message in reversed(body["messages"]):
            if message["role"] == "user":
                break
            if calls := message.get("tool_calls"):
                notes = message.get("reasoning_content")
                require(notes in self.signatures, "The reasoning_content must be passed back.")
                signature = calls[0].get("extra_content", {}).get("google", {})
                require(signature.get("thought_signature") in self.signatures, "No signature.")

    def extras(self, calls):
        for call in calls[:1]:
            call["extra_content"] = {"google": {"thought_signature": self.sign()}}
        return {"reasoning_content": self.sign()}


class OpenAI(Completions):
    def check(self, body):
        model = body["model"]
        require("max_tokens" not in body, "Use 'max_completion_tokens' instead.")
        if model.startswith("gpt-5"):
            require(body.get("temperature", 1) == 1, "Unsupported value: 'temperature'")
            require("stop" not in body, "Unsupported parameter: 'stop' is not supported.")
        if "messages" in body and re.match(r"gpt-(5\.6|6)", model):
            require("tools" not in body, "To use function tools, use /v1/responses")

    def answer(self, request, body):
        if request.path != "/v1/responses":
            return super().answer(request, body)
        self.check(body)
        messages = []
        for item in body["input"]:
            if item.get("type") == "function_call":
                if messages[-1].type != "ai":
                    messages.append(assistant("", []))
                call = (item["call_id"], item["name"], json.loads(item["arguments"]))
                messages[-1].tool_calls += assistant("", [call]).tool_calls
            elif item.get("type") == "function_call_output":
                messages.append(ToolMessage(text_of(item["output"]), tool_call_id=item["call_id"]))
            elif item.get("type") != "reasoning":
                messages.append(read_message({"role": item["role"], "content": item["content"]}))
        ids = [item.get("id", "") for item in body["input"]]
        for id in filter(re.compile("fc_").match, ids):
            require(f"rs_{id[3:35]}" in ids, f"'{id}' came without its required 'reasoning' item.")
        for id, following in pairwise([*ids, ""]):
            paired = not id.startswith("rs_") or id[3:] in following
            require(paired, f"'{id}' came without its required following item.")
        tools = [(tool["name"], tool["parameters"]) for tool in body.get("tools", [])]
        text, calls = self.reply(messages, tools, read_schema(body.get("text", {}).get("format")))
        return self.respond(body, text, calls)

    def respond(self, body, text, calls):
        mark = self.sign()
        output = [{"type": "reasoning", "id": f"rs_{mark}", "summary": []}]
        if text:
            part = {"type": "output_text", "text": text, "annotations": []}
            output += [
                {"type": "message", "id": f"msg_{mark}", "role": "assistant", "content": [part]}
            ]
        for id, name, args in calls:
            written = args if isinstance(args, str) else json.dumps(args)
            call = {"call_id": id, "name": name, "arguments": written}
            output += [{"type": "function_call", "id": f"fc_{mark}{id}", **call}]
        usage = {"input_tokens": 11, "output_tokens": 7, "total_tokens": 18}
        whole = {
            "id": f"resp_{mark}",
            "object": "response",
            "created_at": 1,
            "model": body["model"],
        }
        whole |= {"status": "completed", "output": output, "usage": usage, "text": body.get("text")}
        if not body.get("stream"):
            return Response(whole)
        opened = whole | {"status": "in_progress", "output": [], "usage": None}
        items = [{"type": "response.created", "response": opened}]
        for index, item in enumerate(output):
            at = {"output_index": index, "item_id": item["id"], "content_index": 0}
            empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
            items.append({"type": "response.output_item.added", "item": item | empty, **at})
            kind = "output_text" if "content" in item else "function_call_arguments"
            for half in halves(item.get("arguments", text)) if empty else []:
                items.append({"type": f"response.{kind}.delta", "delta": half, **at})
            if "content" in item:
                items.append({"type": "response.output_text.done", "text": text, **at})
            items.append({"type": "response.output_item.done", "item": item, **at})
        return named_events([*items, {"type": "response.completed", "response": whole}])
