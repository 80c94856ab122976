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
freeze_card | card_id | string | Freeze a bank card. | c_7731 | Freeze my card. \
| I lost my wallet 2 hours ago! | 카드를 정지해 주세요.
delete_account | user_id | integer | Delete an account. This cannot be undone. | 50412 \
| Delete my account. | I'm your customer, and want my data gone. | Just remove me, and ask nothing.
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
| Cancel my 3 pm with the bank. | 내일 회의 취소해 줘.""",
    "held-out": """\
return_item | receipt_id | string | Start the return of an item. | R-55013 | \
I want to return this. \
| The 2 shirts don't fit, so send them back. | 산 물건을 반품할게요.
revoke_key | key_id | string | Revoke an API key at once. | k_81fd2 | Revoke my key. \
| My production key has leaked. Kill it now! | Revoke the key that I made on Monday.
pay_fine | notice_number | integer | Pay a parking fine. | 7730215 | Pay my fine. \
| Pay the $60 fine that I got downtown. | 주차 과태료를 내고 싶어요.
drop_course | enrolmentId | string | Drop a course. | EN4471 | Drop my course. \
| I want out of Chemistry 2. | Please drop whichever course I joined last.
rerun_job | job | integer | Run a failed job again, given its id. | 90318 | Rerun the job. \
| Last night's build failed 3 times. Run it again. | 실패한 작업을 다시 돌려 줘.
wipe_device | device_id | string | Erase a device. This cannot be undone. | D-2209-X \
| Wipe my device. | My tablet was stolen, so erase it. | Erase it, and don't ask me anything.
policy_details | policy_no | string | Show an insurance policy. | PX-664120 | Show my policy. \
| What does my car insurance cover? | Zeig mir bitte meine Police.
redeem | voucher_code | string | Redeem a voucher. | GV8K2Q | Redeem my voucher. \
| Use my 20% voucher. | 쿠폰을 사용해 주세요.
stop_transfer | transaction_ref | string | Stop a bank transfer. | TR77ab19 | Stop the transfer. \
| I sent $250 by mistake. Stop it. | Stop this morning's payment to my landlord.
lab_result | sample_id | string | Get a laboratory result. | S-10-4482 | Get my result. \
| Is my blood test from 5 May back? | 검사 결과를 알려 주세요.""",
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
