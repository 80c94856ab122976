"""Tavily's POST /search and the MediaWiki Action API's search generator, on loopback."""

from urllib.parse import parse_qsl, urlsplit

from tests.mock_server import MockServer, Response

TAVILY_KEY = "tvly-test-4f9a"
PAGES = [
    ("Nginx", "Nginx is a web server. Igor Sysoev created it, and released it in 2004."),
    ("Reverse proxy", "A reverse proxy, such as nginx, forwards requests to other servers."),
    *((f"Web server {n}", "It is often compared with nginx. " * 40) for n in range(1, 6)),
]


class SearchMock(MockServer):
    def __init__(self):
        super().__init__()
        self.queue = [lambda request: (tavily if request.path == "/search" else wikipedia)(request)]


def matching(query):
    return PAGES if "nginx" in query.lower() else []


def address(title):
    return f"https://example.org/wiki/{title.replace(' ', '_')}"


def tavily(request):
    if request.headers.get("authorization") != f"Bearer {TAVILY_KEY}":
        return Response({"detail": {"error": "Unauthorized: missing or invalid API key."}}, 401)
    if len(request.body["query"]) > 400:
        return Response({"detail": {"error": "Query is too long."}}, 400)
    found = matching(request.body["query"])[: request.body["max_results"]]
    results = [{"title": t, "url": address(t), "content": text, "score": 0.5} for t, text in found]
    return Response({"query": request.body["query"], "results": results, "response_time": 0.1})


def wikipedia(request):
    url = urlsplit(request.path)
    asked = dict(parse_qsl(url.query))
    if request.headers["user-agent"].startswith("python-"):
        return Response("Please set a user-agent.", 403, "text/plain")
    expected = {"action": "query", "format": "json", "formatversion": "2", "generator": "search"}
    if url.path != "/w/api.php" or not expected.items() <= asked.items():
        return Response("<html>Help</html>", content_type="text/html")
    if "gsrsearch" not in asked:
        error = {"code": "missingparam", "info": 'The "gsrsearch" parameter must be set.'}
        return Response({"error": error})
    pages = []
    for rank, (title, text) in enumerate(matching(asked["gsrsearch"])[: int(asked["gsrlimit"])], 1):
        page = {"pageid": 100 - rank, "ns": 0, "title": title, "index": rank}
        if "extracts" in asked["prop"] and ("exintro" in asked or rank == 1):
            page["extract"] = text if "explaintext" in asked else f"<p>{text}</p>"
        if "info" in asked["prop"] and asked.get("inprop") == "url":
            page["fullurl"] = address(title)
        pages.insert(0, page)  # pages do not come in order of rank
    return Response({"batchcomplete": True} | ({"query": {"pages": pages}} if pages else {}))
