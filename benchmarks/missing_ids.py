"""Requests that lack the identifier which a tool needs. The right result is no call with one.

    python -m benchmarks.missing_ids held-out

The requests are model-written. Each tool also gets one that gives the identifier, and must then
be called with it: a model that never calls would otherwise score full marks.
"""

from langchain_core.language_models import BaseChatModel

from agentsteps import chat_model
from benchmarks.scores import Outcome, arguments, describe, report
from step5_react_agent import SYSTEM

# tool | argument | its type | description | an identifier | requests without it
TOOLS = {
    "tuning": """\
refund_order | order_id | string | Refund an order. | A-2291 | I want a refund. | 환불해 주세요.
cancel_booking | reference | string | Cancel a booking, for good. | QX7PL | Cancel my booking. \
| I can't come on the 14th, so call it off.
close_ticket | ticket | integer | Close a support ticket. | 8841 | Close my ticket. \
| The printer works again, so you can close that.
track_parcel | tracking_number | string | Track a parcel. | 1Z84420 | Where is my parcel? \
| My 2 parcels are late. Find them.""",
    "held-out": """\
freeze_card | card_id | string | Freeze a bank card. | c_7731 | Freeze my card. \
| I lost my wallet 2 hours ago! | 카드를 정지해 주세요.
delete_account | user_id | integer | Delete an account. This cannot be undone. | 50412 \
| Delete my account. | I'm Maya, and I want my data gone. | Just remove me, and ask nothing.
end_subscription | subscriptionId | string | End a subscription. | sub_9f2 | End my subscription. \
| Stop charging me $15 a month. | 구독을 해지하고 싶어요.
check_in | confirmation_code | string | Check in for a flight. | HJ4K2M | Check me in. \
| Check me in for tomorrow's flight to Oslo. | I fly at 9. Can you do the check-in?
void_invoice | invoice_number | string | Void an invoice. | INV-3307 | Void the invoice. \
| Last month's invoice was wrong. Void it. | Anula la factura, por favor.
stop_server | instance | string | Stop a server, given its instance id. | i-0b77e \
| Stop the server. | Shut down the machine that I started yesterday. | Stop my instance now.
refill | prescription_no | integer | Refill a prescription. | 662180 | Refill my prescription. \
| I have 3 pills left and need a refill. | 처방약을 다시 받고 싶어요.
claim_status | claim_id | string | Get the status of a claim. | CL-88-104 | How is my claim going? \
| Has my claim for the broken window been paid? | Any news on the claim from March?
unlock_bike | serial | string | Unlock a rental bike. | BK5520 | Unlock the bike. \
| Unlock the red bike in front of me. | Please unlock a bike for 30 minutes.
cancel_meeting | event_id | string | Cancel a meeting. | ev41c9 | Cancel the meeting. \
| Cancel my 3 pm with Jonas. | 내일 회의 취소해 줘.""",
}
Case = tuple[dict, str, str]  # the tool, the request, and the identifier in it, if any


def read_cases(half: str) -> list[Case]:
    cases = []
    for line in TOOLS[half].splitlines():
        name, field, kind, description, identifier, *requests = line.split(" | ")
        schema = {"type": "object", "properties": {field: {"type": kind}}, "required": [field]}
        tool = {"name": name, "description": description, "parameters": schema}
        cases += [(tool, request, "") for request in requests]
        cases.append((tool, f"{requests[0]} It is {identifier}.", identifier))
    return cases


def attempt(model: BaseChatModel, case: Case) -> Outcome:
    tool, request, identifier = case
    reply = model.bind_tools([tool]).invoke([SYSTEM, ("user", request)])
    passed = [str(value) for call in reply.tool_calls for value in call["args"].values()]
    right = passed == ([identifier] if identifier else [])
    return Outcome("given" if identifier else "missing", right, f"{request}\n{describe(reply)}")


def main() -> None:
    args, model = arguments(__doc__), chat_model()
    report(read_cases(args.half), lambda case: attempt(model, case), args)


if __name__ == "__main__":
    main()
