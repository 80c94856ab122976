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
    "held-out": """\
void_cheque | cheque_no | integer | Void a cheque. | 100482 | Void my cheque. \
| Void the $120 cheque to the plumber. | 수표를 취소해 주세요.
stop_print | job_id | string | Stop a print job. | pj-7718 | Stop my print job. \
| It is printing 500 copies! Stop it. | Stop the job on the third floor printer.
release_hold | hold_ref | string | Release a library hold. | H48-201 | Release my hold. \
| I no longer want the atlas that I reserved. | 예약한 책을 취소할게요.
upgrade_seat | ticketId | string | Upgrade a train seat. | TK930B1 | Upgrade my seat. \
| Upgrade me on the 8:15 to Lyon. | I'm in seat 42. Can I move to first class?
apply_promo | promo_code | string | Apply a promotion. | SAVE7Q2 | Apply my promo. \
| Apply the 10% student offer. | 할인 코드를 적용해 줘.
retire_sensor | sensor | integer | Retire a sensor, by its id. | 60233 | Retire the sensor. \
| Retire the broken one in greenhouse 3. | Retire the sensor that keeps reading 0.
warranty | product_serial | string | Check a warranty. | SN55K019 | Check my warranty. \
| Is my 4 year old fridge still covered? | ¿Sigue vigente mi garantía?
end_lease | lease_number | string | End a lease. | LS-20931 | End my lease. \
| I am moving out on 30 April. End it. | 임대 계약을 끝내고 싶어요.
merge_change | change_id | string | Merge a code change. | c9f41e2 | Merge my change. \
| Merge the login fix. | Merge the one with 2 approvals.
refund_donation | donation_id | string | Refund a donation. | DN-7740 | Refund my donation. \
| I gave twice by mistake. Refund the second. | Give me back last week's 25 euros.""",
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
