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
    "held-out": """\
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
