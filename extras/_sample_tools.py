"""Two tools for text_react.py. Their data is invented; they take English or Korean names."""

from unicodedata import normalize

from langchain_core.tools import ToolException, tool

WEATHER = {
    ("seoul", "서울"): "sunny, 22 C",
    ("busan", "부산"): "cloudy, 19 C",
    ("new york", "뉴욕"): "rainy, 15 C",
}
SCHEDULE = {
    ("today", "오늘"): "10:00 team meeting, 14:00 code review",
    ("tomorrow", "내일"): "09:00 load test",
    ("the day after tomorrow", "day after tomorrow", "모레", "내일 모레"): "15:00 release",
}


@tool
def weather(city: str) -> str:
    """Look up the weather. The input is only a city's name, such as Busan."""
    return _look_up(WEATHER, city)


@tool
def schedule(day: str) -> str:
    """Look up the user's schedule. The input is today, tomorrow or the day after tomorrow."""
    return _look_up(SCHEDULE, day)


weather.handle_tool_error = schedule.handle_tool_error = True  # the error's text is the result


def _look_up(table: dict, name: str) -> str:
    for names, value in table.items():
        if normalize("NFC", name).strip(" .").lower() in names:
            return value
    raise ToolException(
        f"Error: no data for {name!r}. Use one of: {', '.join(n[0] for n in table)}"
    )
