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
cancel_ride | ride_id | string | Cancel a taxi ride. | rd_40917 | Cancel my ride. \
| The driver is 25 minutes late, so forget it. | 택시를 취소해 줘.
open_locker | pickup_code | string | Open a parcel locker. | 8H3K70 | Open my locker. \
| I'm at the lockers on level 2. Open mine. | 보관함을 열어 주세요.
renew_permit | permit_number | integer | Renew a permit. | 558210 | Renew my permit. \
| Renew it for 12 more months. | My fishing permit runs out in June. Renew it.
delete_backup | backupId | string | Delete a backup, for good. | bk-7f21c | Delete the backup. \
| Delete the oldest backup. | Free up 40 GB by deleting that backup.
approve_expense | report | integer | Approve an expense report, given its id. | 31877 \
| Approve the report. | Approve the $84 one for the train. | 경비 보고서를 승인해 줘.
repair_status | ticket_ref | string | Get the status of a repair. | RP-2210 | Is my repair done? \
| I left my laptop 6 days ago. Any news? | Où en est ma réparation ?
block_sim | sim_serial | string | Block a SIM card. | 89441100 | Block my SIM. \
| Somebody took my phone, so block it at once. | 유심을 정지해 주세요.
close_position | position_id | string | Sell a trading position. | P66-104 | Close my position. \
| Sell it, as it is down 8%. | Close the one that I opened on Friday.
resend_ticket | booking_reference | string | Send a ticket again. | ZL9Q4T | Resend my ticket. \
| I never got my 4 concert tickets. | 표를 다시 보내 주세요.
meter_reading | meter_no | string | Get a meter's last reading. | M770412 | Get my meter reading. \
| What did the gas meter in flat 7 show? | Show the reading from last month.""",
    "held-out": """\
withdraw_bid | bid_id | string | Withdraw an auction bid. | B-90442 | Withdraw my bid. \
| I bid $300 on that lamp by accident. Undo it. | 입찰을 취소해 주세요.
extend_rental | contract_no | string | Extend a car rental by a day. | CR55120 | Extend my rental. \
| I need the blue van for 1 more day. | 렌터카를 하루 연장해 줘.
purge_queue | queueId | string | Delete all of a queue's messages. | q-3fa90 | Purge the queue. \
| The slow queue has 900 stuck messages. Empty it. | Purge whichever queue is fullest.
case_progress | case_number | integer | Get a visa case's progress. | 4418207 | Check my case. \
| I applied 5 weeks ago. What is happening? | 비자 신청이 어떻게 됐나요?
activate_gift | gift_code | string | Activate a gift card. | GC7T2LM | Activate my gift card. \
| I got a $50 card for my birthday. Activate it. | Attiva la mia carta regalo.
report_lost | tag_serial | string | Report a lost bag. | LH204551 | Report my bag as lost. \
| My black suitcase never came on belt 4. | 제 가방이 없어졌어요.
dispute_charge | charge_ref | string | Dispute a card charge. | ch_51Kx9 | Dispute the charge. \
| I don't recognise the coffee shop charge. Dispute it. | Dispute yesterday's $18 one.
remove_member | member | integer | Remove a member, given their id. | 77215 | Remove the member. \
| Remove the person who joined last. | Remove the 2 inactive members.
reship | shipment_id | string | Send a shipment again. | SH-6620-1 | Send it again. \
| The box arrived crushed, so ship another. | 상품을 다시 보내 주세요.
unpublish | post_id | string | Take a blog post offline. | p8842a | Unpublish my post. \
| Take down my post about gardening. | Hide the latest post right away.""",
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
