"""The made-up tools of the agent tasks. Each set is a function, so that a task starts afresh."""

import re
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import Literal

from langchain_core.tools import BaseTool, tool

from step5_react_agent import add, divide, multiply


def look_up(table: dict, key: str, hint: str) -> str:
    for name, value in table.items():
        if name.lower() == key.lower().strip():
            return str(value)
    raise ValueError(f"{key!r} not found. {hint}")


def best_passages(passages: dict[str, str], query: str) -> str:
    words = {word[:5] for word in re.findall(r"\w{3,}", query.lower())}
    ranked = sorted(passages, key=lambda name: -sum(w in passages[name].lower() for w in words))
    return "\n\n".join(f"[{name}]\n{passages[name]}" for name in ranked[:2])


def fails_once() -> Iterator[Exception | None]:
    yield TimeoutError("the service did not respond, try again")
    yield from cycle([None])


# The tuning half


def arithmetic() -> list[BaseTool]:
    return [add, multiply, divide]


def shop() -> list[BaseTool]:
    @tool
    def get_price(product: str) -> str:
        """Get a product's price in dollars."""
        prices = {"kettle": 34, "toaster": 27, "blender": 58, "electric whisk": 19}
        return look_up(prices, product, f"Products: {', '.join(prices)}.")

    @tool
    def get_order(order_id: int) -> dict:
        """Get an order's product, quantity and status."""
        return {
            1001: {"product": "toaster", "quantity": 3, "status": "shipped"},
            1002: {"product": "blender", "quantity": 2, "status": "cancelled"},
        }[order_id]

    return [get_price, get_order, multiply]


def travel() -> list[BaseTool]:
    outage = fails_once()

    @tool
    def get_weather(city: str) -> str:
        """Get the current weather in a city."""
        weather = {"Oslo": "-3 C, snow", "Lima": "22 C, cloudy", "Seoul": "9 C, rain"}
        return look_up(weather, city, "Give the city's English name only.")

    @tool
    def get_schedule(day: Literal["today", "tomorrow"]) -> str:
        """List the user's appointments on a day."""
        return {"today": "14:00 dentist", "tomorrow": "09:30 flight to Lima"}[day]

    @tool
    def exchange_rate(base: str, target: str) -> float:
        """Get the exchange rate between two currencies, given as codes such as USD."""
        if error := next(outage):
            raise error
        return {("USD", "KRW"): 1387.0, ("EUR", "USD"): 1.13}[base, target]

    return [get_weather, get_schedule, exchange_rate]


def company() -> list[BaseTool]:
    @tool
    def search_policies(query: str) -> str:
        """Search the company's policy documents."""
        passages = {
            "leave.md": "Staff get 27 days of paid leave a year. Up to 6 unused days carry over.",
            "travel.md": "Hotels are repaid up to 145 euros a night. Book trains in second class.",
            "it.md": "Laptops are replaced every 40 months. Report a lost laptop to extension 512.",
            "office.md": "The office opens at 7:15. Bicycles go in the basement. Dogs are welcome.",
        }
        return best_passages(passages, query)

    return [search_policies]


def dice() -> list[BaseTool]:
    rolls = cycle([4, 6, 2, 5, 3])

    @tool
    def roll_die() -> int:
        """Roll a six-sided die."""
        return next(rolls)

    return [roll_die]


# The held-out half: other tools


def measures() -> list[BaseTool]:
    @tool
    def rectangle_area(width: float, height: float) -> float:
        """Compute the area of a rectangle."""
        return width * height

    @tool
    def square_root(number: float) -> float:
        """Compute the square root of a number."""
        return number**0.5

    @tool
    def percent_of(percent: float, amount: float) -> float:
        """Compute a percentage of an amount."""
        return percent * amount / 100

    @tool
    def miles_to_km(miles: float) -> float:
        """Convert miles to kilometres."""
        return round(miles * 1.609, 1)

    return [rectangle_area, square_root, percent_of, miles_to_km]


def staff() -> list[BaseTool]:
    hint = "Use a full name: Ada Moss, Ben Okoro or Cho Yuna."

    @tool
    def get_manager(employee: str) -> str:
        """Get the name of an employee's manager."""
        return look_up({"Ada Moss": "Ben Okoro", "Ben Okoro": "Cho Yuna"}, employee, hint)

    @tool
    def get_phone(employee: str) -> str:
        """Get an employee's phone extension."""
        return look_up({"Ada Moss": 4417, "Ben Okoro": 2093, "Cho Yuna": 7755}, employee, hint)

    @tool
    def years_of_service(employee: str) -> str:
        """Get how many years an employee has worked here."""
        return look_up({"Ada Moss": 12, "Ben Okoro": 7, "Cho Yuna": 16}, employee, hint)

    return [get_manager, get_phone, years_of_service]


def servers() -> list[BaseTool]:
    outage = fails_once()
    states = iter(["queued", "running"])

    @tool
    def cpu_load(host: str) -> str:
        """Get a server's CPU load in percent."""
        loads = {"web-1": 38, "web-2": 81, "db-main": 64}
        return look_up(loads, host, f"Known hosts: {', '.join(loads)}.")

    @tool
    def count_errors(service: str, hours: int = 1) -> int:
        """Count the errors that a service logged in the last hours."""
        if error := next(outage):
            raise error
        return 17 * hours

    @tool
    def backup_status() -> str:
        """Get the state of tonight's backup."""
        return next(states, "finished, 312 files")

    return [cpu_load, count_errors, backup_status]


def museum() -> list[BaseTool]:
    @tool
    def search_guide(query: str) -> str:
        """Search the visitor guide of the Harlow Museum."""
        passages = {
            "tickets.txt": "Adult tickets cost 13 pounds. Children under 9 enter free.",
            "hours.txt": "The museum is closed on Tuesdays. Last entry is at 16:20.",
            "history.txt": "The museum was founded in 1911 by the botanist Edith Varley.",
            "rooms.txt": "The fossil collection is in room 23. Room 8 shows clocks and watches.",
        }
        return best_passages(passages, query)

    return [search_guide]


def cards() -> list[BaseTool]:
    deck = cycle([7, 3, 9, 8, 2])

    @tool
    def draw_card() -> int:
        """Draw a card and return its value."""
        return next(deck)

    return [draw_card]


TOOL_SETS: dict[str, Callable[[], list[BaseTool]]] = {
    tools.__name__: tools
    for tools in (arithmetic, shop, travel, company, dice, measures, staff, servers, museum, cards)
}
