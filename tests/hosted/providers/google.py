"""The Gemini API's generateContent."""

import json

from langchain_core.messages import HumanMessage, SystemMessage, ToolMessage

from tests.hosted.providers.base import Provider, assistant, halves, require, text_of
from tests.mock_server import Response, events


class Google(Provider):
    def error(self, status, message, name="INVALID_ARGUMENT", details=()):
        error = {"code": status, "message": message, "status": name, "details": details}
        return Response({"error": error}, status)

    def rate_limit(self, seconds, period="Minute"):
        """No header says how long to wait, and even the daily limit names a few seconds."""
        quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
        details = [
            {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]},
            {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{seconds}s"},
        ]
        message = f"You exceeded your current quota, check your plan. Please retry in {seconds}s."
        return self.error(429, message, "RESOURCE_EXHAUSTED", details)

    def answer(self, request, body):
        system = body.get("systemInstruction", {}).get("parts")
        messages = [SystemMessage(text_of(system))] if system else []
        unsigned = False
        for content in body["contents"]:
            parts = content.get("parts")
            require(parts, "contents.parts must not be empty.")
            results = [p["functionResponse"] for p in parts if "functionResponse" in p]
            if content["role"] == "model":
                asked = [part for part in parts if "functionCall" in part]
                if asked:
                    require(messages[-1].type in ("human", "tool"), "A call must follow the user.")
                    accepted = {*self.signatures, "skip_thought_signature_validator"}
                    unsigned |= asked[0].get("thoughtSignature") not in accepted
                calls = [part["functionCall"] for part in asked]
                calls = [(str(n), c["name"], c.get("args", {})) for n, c in enumerate(calls)]
                messages.append(assistant(text_of(parts), calls))
            elif results:
                for number, result in enumerate(results):
                    output = result["response"].get("output", result["response"])
                    text = text_of(output) if is_text(output) else json.dumps(output)
                    messages.append(ToolMessage(text, tool_call_id=str(number)))
            else:
                unsigned = False  # only the current turn is checked
                messages.append(HumanMessage(text_of(parts)))
        require(not unsigned, "Function call is missing a thought_signature in functionCall parts.")
        require(body["contents"][-1]["role"] == "user", "The last turn must be the user's.")

        config = body.get("generationConfig", {})
        declared = [f for tool in body.get("tools", []) for f in tool["functionDeclarations"]]
        tools = [
            (f["name"], f.get("parameters") or f.get("parametersJsonSchema")) for f in declared
        ]
        schema = config.get("responseJsonSchema")
        schema = schema and (schema.get("title"), schema)
        text, calls = self.reply(messages, tools, schema, config.get("stopSequences"))

        parts = [{"text": half} for half in halves(text) if half]
        asked = [{"functionCall": {"name": name, "args": args}} for _, name, args in calls]
        for part in asked[:1]:
            part["thoughtSignature"] = self.sign()
        if "streamGenerateContent" not in request.path:
            return Response(candidate([{"text": text}] * bool(text) + asked, last=True))
        pieces = [candidate([part]) for part in parts]
        return events(*pieces, candidate(asked or [{"text": ""}], last=True), done=False)


def is_text(output):
    blocks = isinstance(output, list) and all(isinstance(b, dict) and "text" in b for b in output)
    return isinstance(output, str) or (blocks and output != [])


def candidate(parts, last=False):
    said = {"content": {"role": "model", "parts": parts}} | (
        {"finishReason": "STOP"} if last else {}
    )
    usage = {"promptTokenCount": 11, "candidatesTokenCount": 7, "totalTokenCount": 18}
    return {"candidates": [said], "usageMetadata": usage, "modelVersion": "gemini-3.8-flash"}
